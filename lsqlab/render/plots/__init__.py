"""One module for each experiment, whose `draw(figure, result)` makes its picture."""
