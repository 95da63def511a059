"""A Result for people: in the terminal, as a picture, as HTML. Nothing here computes."""
