"""Knowing a total, a mean or another statistic among the rows by its arithmetic, in any language."""
