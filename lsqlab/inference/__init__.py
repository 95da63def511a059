"""What can be said of a fit: covariances, intervals, influence, tests and checks."""
