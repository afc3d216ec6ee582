"""What is read from stored trials: fronts and the choice of one configuration."""
