"""Contest problems: the rules of their judges, and their listed calls as tests."""
