"""Finding the tests on which a second reference, or most programs, give another answer than the reference."""
