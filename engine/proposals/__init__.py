"""Asking a teacher model for a rule or a checker, and accepting it only if the examples bear it out."""
