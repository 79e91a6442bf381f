"""Making inputs: the shapes that a task's arguments have, and the mutations that keep them."""
