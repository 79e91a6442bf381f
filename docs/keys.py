"""Write the table in docs/reference/keys.md from the app's bindings."""

import importlib
import pkgutil
from pathlib import Path

from fuzzeval import tui
from fuzzeval.tui.keys import key_rows

PAGE = Path(__file__).parent / "reference" / "keys.md"
HEAD = "| Where | Key | Action |\n|---|---|---|\n"
# The other places follow, in the order of their modules.
FIRST = ("Everywhere", "The start screen", "Every tab", "Run tab", "Task tab", "Inbox tab", "A finding", "Timeouts")
FIRST += ("Flaky inputs", "A dispute", "Decisions tab", "Samples tab", "Compare tab", "The grid of tasks by models")
FIRST += ("Certify tab", "Sandbox pane", "Lists", "Text panes")


def page() -> str:
    names = (
        found.name for found in pkgutil.walk_packages(tui.__path__, f"{tui.__name__}.") if "__main__" not in found.name
    )
    classes = (
        held for name in names for held in vars(importlib.import_module(name)).values() if isinstance(held, type)
    )
    owners = {vars(owner)["KEYS_TITLE"]: owner for owner in classes if "KEYS_TITLE" in vars(owner)}
    rows = (
        f"| {title} | {' '.join(f'`{key}`' for key in keys.split())} | {meaning} |\n"
        for title in dict.fromkeys((*FIRST, *owners))
        for keys, meaning in key_rows(owners[title])
    )
    return PAGE.read_text(encoding="utf-8").partition(HEAD)[0] + HEAD + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
