"""Each kind of table as a Source, which gives the cells of the columns that are asked for."""
