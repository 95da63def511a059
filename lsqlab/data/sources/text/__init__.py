"""A text file as a source. It is read once, in blocks, and only the used columns are kept.

The first and the last block are split by `rows`, which holds the rules. So is any other that is irregular.
The rest go the `quick` way, through Arrow, which must give the same result.
"""
