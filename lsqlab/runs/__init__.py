"""Planning and running experiments and studies; saving, loading and checking their results."""
