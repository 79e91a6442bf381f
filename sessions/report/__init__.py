"""A session's results as one document."""
