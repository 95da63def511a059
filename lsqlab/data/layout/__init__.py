"""Finding the table in a text file or a sheet: lines to records, their shape, and the header."""
