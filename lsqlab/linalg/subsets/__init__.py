"""Searching among the subsets of a design's terms, on its triangular factor alone.

Sizes throughout: G problems side by side, p terms, k coordinates in an orthonormal frame of all the terms,
and L model sizes. A term, like the response, is a vector of k coordinates, so no search depends on n.
"""
