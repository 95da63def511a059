"""Arithmetic on columns, such as `sin(2*pi*x)`. An expression is never run as Python."""
