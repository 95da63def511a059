"""A workbook as a source. Its layout is found as a text file's is, and its cells stay typed."""
