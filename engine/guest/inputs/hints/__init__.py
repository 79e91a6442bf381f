"""What type hints say about inputs: reading them, making values from them, and keeping shapes inside them."""
