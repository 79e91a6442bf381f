"""LCOV: the lines and branches of each reference that its corpus reached, with the sources that it refers to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import write_text_file
from fuzzeval.engine.model.suite import Trail
from fuzzeval.engine.source.languages import SUFFIXES, language_of
from fuzzeval.sessions.outputs import Exported, FileNames, is_stream, write_text, written_beside
from fuzzeval.sessions.store.session import Store


def write(store: Store, task_ids: Iterable[str], out: str) -> Exported:
    if is_stream(out):
        raise InputError("LCOV needs the sources written beside it. Give --out a file, such as coverage.info.")
    names = FileNames()
    with write_text_file(out) as file:
        sources = Path(*written_beside("lcov", out)).absolute()
        exported = Exported([out, str(sources)])
        for detail in map(store.detail, task_ids):
            if not detail.suite.trail.structure.statements:
                exported.leave_out_task(detail.task.id, "whose reference was not run")
                continue
            suffix = SUFFIXES[detail.task.language or language_of(detail.task.reference)]
            source = sources / f"{names.for_task(detail.task.id)}{suffix}"
            write_text(source, detail.task.reference)
            file.write("\n".join(["TN:", f"SF:{source}", *_record(detail.suite.trail), "end_of_record\n"]))
            exported.tasks += 1
    return exported


def _record(trail: Trail) -> Iterator[str]:
    structure = trail.structure
    taken = trail.reached.union(structure.on_import)
    run = {line for arc in taken for line in arc}.intersection(structure.statements)
    yield from (f"DA:{line},{int(line in run)}" for line in structure.statements)
    yield f"LF:{len(structure.statements)}"
    yield f"LH:{len(run)}"

    exits = defaultdict(list)
    for start, end in sorted({*structure.arcs, *structure.on_import}):
        exits[start].append(end)
    branches = [(line, number, end) for line in structure.statements for number, end in enumerate(exits[line])]
    branches = [branch for branch in branches if len(exits[branch[0]]) > 1]
    for line, number, end in branches:
        yield f"BRDA:{line},0,{number},{int((line, end) in taken) if line in run else '-'}"
    yield f"BRF:{len(branches)}"
    yield f"BRH:{sum((line, end) in taken for line, _, end in branches)}"
