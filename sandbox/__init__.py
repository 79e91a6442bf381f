"""Jails for untrusted code, and the processes that run in them."""
