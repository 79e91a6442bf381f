"""The inputs of a class: sequences of calls on it."""
