"""From a user's table to a Dataset.

sources/ opens a table and gives its used columns as `Cells`; layout/ finds the table among a file's lines.
values/ says what the cells mean. `roles` says which columns the settings ask for, `table` accounts for the
rows, and `load` and `new_rows` put these together.
"""
