"""Reading tasks from benchmarks and from users' own code."""
