"""Grading candidates against a task's tests: the half that runs outside the jail."""
