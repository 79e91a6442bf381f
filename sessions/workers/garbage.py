"""How often FuzzEval's own processes look for garbage."""

import gc

# At Python's default of 700 new objects, a sixth of a short command's time goes on searching modules and tests.
_NEW_OBJECTS = 20_000


def collect_seldom() -> None:
    gc.set_threshold(_NEW_OBJECTS)
