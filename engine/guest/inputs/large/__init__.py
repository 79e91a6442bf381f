"""Planning inputs of the greatest size that a statement's rules allow, as recipes."""
