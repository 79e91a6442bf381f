"""Certifying a session's samples, and selecting among new ones."""
