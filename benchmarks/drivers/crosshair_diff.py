"""Runs CrossHair's `diffbehavior` on old.py and new.py in the current folder. It exits with 1 on a difference."""

from __future__ import annotations

import sys

from crosshair.main import main  # type: ignore[import-not-found]

if __name__ == "__main__":
    name, seconds = sys.argv[1:]
    sys.path.insert(0, ".")
    print("started", flush=True)
    # It searches twice, guided by each side in turn, and gives each search half of the time.
    main(["diffbehavior", f"old.{name}", f"new.{name}", "--per_condition_timeout", str(2 * float(seconds))])
