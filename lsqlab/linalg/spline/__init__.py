"""The cubic smoothing spline, as the posterior mean of an integrated Wiener process."""
