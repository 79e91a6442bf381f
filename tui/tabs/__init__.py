"""The tabs of the session screen."""
