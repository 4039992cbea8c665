"""rulegen in scikit-learn: an estimator, and a way in for its fitted trees."""
