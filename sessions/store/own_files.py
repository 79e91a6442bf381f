"""The files that make up a session, and protecting them from outputs."""

from __future__ import annotations

import os
from pathlib import Path

from fuzzeval.engine.files import protected

DATABASE = ("session.db", "session.db-wal", "session.db-shm", "session.db-journal")
DECISIONS, SELECTOR, LOCK, LOG = "decisions.toml", "selector.json", "coordinator.lock", "session.log"
PROPOSALS, REWARD_LOCK = "teacher.toml", "reward.lock"
# A report is not among them, since it can be written again.
KEPT = (*DATABASE, DECISIONS, PROPOSALS, SELECTOR, LOCK, REWARD_LOCK, LOG)
_EDITED_BY_USERS = ("references", "checkers", "candidates")


def protect(folder: Path) -> None:
    """The folder need not exist yet."""
    protected.protect_files((os.path.realpath(folder / name) for name in KEPT), "one of the session's own files")
    for name in _EDITED_BY_USERS:
        protected.protect_folder(folder / name, f"one of the session's {name}")
