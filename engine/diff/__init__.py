"""Comparing two versions of the same Python code."""
