"""A session's suites in the formats that other tools read. Each format is a module with a `write` function."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fuzzeval.sessions.exports.output import Exported
    from fuzzeval.sessions.store import Store

_MODULES = {"fuzzeval": "suites", "evalplus": "evalplus", "pytest": "pytest_folder", "lcov": "lcov"}
FORMATS = tuple(_MODULES)


def export(store: Store, task_ids: Sequence[str], format_name: str, out: str) -> Exported:
    """Write the tasks in the given order, one at a time, as they all stood at one moment."""
    from fuzzeval.sessions.decisions.applying import applied

    module = importlib.import_module(f"{__name__}.{_MODULES[format_name]}")
    with store.db.transaction(write=False):
        exported: Exported = module.write(store, task_ids, out)
        exported.decisions = applied(store, task_ids)
    return exported
