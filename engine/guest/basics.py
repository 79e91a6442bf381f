"""What every service needs. It imports nothing of the guest's, so that a service that loads no function stays small."""

import os
import sys
import warnings


class Unusable(Exception):
    """Raised when the task cannot be run as it stands. The message is for the user."""


def silence() -> None:
    """Discard what a reference prints or warns of: no one reads it, and pipes are slow."""
    warnings.simplefilter("ignore")
    sys.stdout = sys.stderr = open(os.devnull, "w", errors="ignore")  # noqa: SIM115 - open for the process's life
