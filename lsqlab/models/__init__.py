"""Least squares, ridge, Huber and the smoothing spline, and what linear smoothers have in common."""
