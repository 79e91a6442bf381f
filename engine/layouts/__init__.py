"""Finding the layout of a standard input, from the statement and the examples."""
