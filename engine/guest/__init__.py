"""Code that runs inside the jail.

It uses the standard library and relative imports only, because the jail loads it as a top-level package.
The exception is coverage.py, which `arcs` imports.
"""
