"""scikit-learn estimators as targets."""
