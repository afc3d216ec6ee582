"""What is worked out from stored trials: statistics, portfolios, a person's choice, and exports."""
