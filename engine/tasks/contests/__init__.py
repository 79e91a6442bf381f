"""Contest problems: the layouts of their rows, the rules of their judges, and their listed calls as tests."""
