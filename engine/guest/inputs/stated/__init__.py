"""Keeping inputs to the rules that the host has read from a statement."""
