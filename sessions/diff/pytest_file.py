"""The differences as a file that plain pytest runs on the new version, as it is on disk at that time."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fuzzeval.engine.diff.model import Compared, Difference
from fuzzeval.engine.diff.programs import HANG_S
from fuzzeval.engine.files import write_text_file
from fuzzeval.engine.guest.values.literals import decode, encode
from fuzzeval.engine.safe_text import one_line
from fuzzeval.engine.targets.python import reproduction
from fuzzeval.sessions.diff.versions import Paired, project_at
from fuzzeval.sessions.outputs import FileNames, is_stream
from fuzzeval.sessions.store.session import Store

_FIRST_LINE = '"""The differences that `fuzzeval-tui diff` found. It replaces this file when it is run again.\n'
_HEAD = f'''{_FIRST_LINE}
Each test calls the code that is on disk now, and passes once that does what the old version did.
Paths are from this file's folder. There is no sandbox here.
"""

{reproduction.IMPORTS}import tokenize

import pytest
'''
_FIXTURE = """

@pytest.fixture
def behaves_as_before(tmp_path, monkeypatch):
    def run(**given):
        globals().update(USUAL_SETTINGS | given)
        here = Path(__file__).resolve().parent
        with tokenize.open(here / FILE) as module:
            globals().update(PROGRAM=module.read())
        for folder in reversed(IMPORT_FOLDERS):
            monkeypatch.syspath_prepend(here / folder)
        monkeypatch.chdir(here / IMPORT_FOLDERS[0])
        if main(str(tmp_path)):
            pytest.fail("The outcome is not that of the old version.", pytrace=False)

    return run

"""
_ALWAYS_SHOWN = ("ENTRY_POINT", "ARGS", "EXPECTED")
_NO_MORE = {"KWARGS": "{}", "EARLIER": "[]"}
_COMMENT_CHARS = 300


def earlier_file(out: str) -> Path | None:
    """`out`, if a diff wrote it. A diff reads such a file with the project's other tests, and may still replace it."""
    if not is_stream(out):
        with suppress(OSError, ValueError), open(out, encoding="utf-8") as file:
            return Path(out) if file.readline(len(_FIRST_LINE)) == _FIRST_LINE else None
    return None


def write(store: Store, results: Sequence[tuple[Paired, Compared]], out: str) -> None:
    here, names, lines = Path() if is_stream(out) else Path(out).resolve().parent, FileNames(), list[str]()
    usual: dict[str, str] = {}
    for paired, difference in ((paired, one) for paired, compared in results for one in compared.differences):
        lines += ["", "", f"def {names.for_task('test_' + paired.label.replace('.py:', '_'))}(behaves_as_before):"]
        lines += _comments(difference)
        if not difference.old.stored:
            lines.append('    pytest.skip("The old version has no outcome to expect.")')
            continue
        settings = _settings(store, paired, difference, here)
        usual = usual or {name: value for name, value in settings.items() if name not in _ALWAYS_SHOWN} | _NO_MORE
        own = (f"        {name}={value}," for name, value in settings.items() if value != usual.get(name))
        lines += ["    behaves_as_before(", *own, "    )"]
    lines += ["", "", "USUAL_SETTINGS = dict(", *(f"    {name}={value}," for name, value in usual.items()), ")"]
    with write_text_file(out, updates=earlier_file(out)) as file:
        file.write(_HEAD + "".join(f"{line}\n" for line in lines) + _FIXTURE + reproduction.runner())


def _comments(difference: Difference) -> Iterator[str]:
    for line in (*difference.call.splitlines(), f"old: {difference.old.shown}", f"new: {difference.new.shown}"):
        yield f"    # {one_line(line[:_COMMENT_CHARS])}{'…' if len(line) > _COMMENT_CHARS else ''}"


def _settings(store: Store, paired: Paired, difference: Difference, here: Path) -> dict[str, str]:
    """Those of a reproduction, but for a program and its imports that are read from the disk."""
    assert paired.pair.old
    old, project = store.task(paired.pair.old.id), project_at(Path(os.path.abspath(paired.new.path)))
    module, name = project.module, paired.new.name.removeprefix("Solution.") or old.entry_point
    task = replace(old, id=module.name, entry_point=name, module_path=module.place, files=(), reference="")
    how = store.suite_fields(old.id)[1]
    settings = reproduction.settings(task, how, "", difference.texts, difference.old.stored, "")
    folders = dict.fromkeys((module.root, project.top, project.top / "src", module.path.parent))
    del settings["PROGRAM"]
    return settings | {
        "FILE": repr(os.path.relpath(paired.new.path, here)),
        "IMPORT_FOLDERS": repr([os.path.relpath(folder, here) for folder in folders if folder.is_dir()]),
        "EARLIER": encode([(decode(text), decode(kwargs or "{}")) for text, kwargs in difference.earlier]),
        "TIMEOUT_S": repr(HANG_S),
    }
