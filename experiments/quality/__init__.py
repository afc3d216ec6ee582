"""How good the configurations are that each configurator returns for a budget of trials."""
