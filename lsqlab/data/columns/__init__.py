"""What the cells of one column mean. Nothing is guessed: a cell is a value, missing, or an error."""
