"""The points that are fitted: the Dataset, users' files, and expressions in their columns."""
