"""Settings: the keys, how their values are read, and how flags, files and defaults combine."""
