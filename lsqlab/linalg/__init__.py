"""The algebra under the estimators: factoring, rank, shrinkage, the λ search and the spline filters."""
