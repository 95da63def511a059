"""A Result for people: in the terminal, in a paper, as a picture, as HTML. Nothing here fits or simulates."""
