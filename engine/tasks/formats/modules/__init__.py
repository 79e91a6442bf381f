"""The user's own Python code as tasks: modules, the files that they import, their tests, and notebooks."""
