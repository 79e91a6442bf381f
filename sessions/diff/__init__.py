"""The work of `diff`."""
