"""Replaying the corpus under coverage.py, which is the authority on arcs."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any

import coverage
from coverage.python import PythonFileReporter

from .ambient import Ambient
from .modules import build, load_reference, parse, silence
from .signature import Input


def _tracer(path: str) -> coverage.Coverage:
    tracer = coverage.Coverage(data_file=None, config_file=False, branch=True, include=[path])
    tracer.set_option("run:disable_warnings", ["no-data-collected"])
    tracer.set_option("run:core", "ctrace")  # The default core of later Pythons cannot switch contexts.
    return tracer


def serve(link: Any) -> None:
    """Answer the task with its structure, then each list of inputs with the arcs that each one took."""
    source, entry_point = link.receive()
    silence()
    path = os.path.abspath("reference.py")
    with open(path, "w", encoding="utf-8") as file:
        file.write(source)
    tracer = _tracer(path)
    reporter = PythonFileReporter(path, tracer)
    possible = reporter.arcs()
    ambient = Ambient(source)
    code = build(parse(source, "the reference"), "the reference", path)

    def taken(context: str) -> list[tuple[int, int]]:
        data = tracer.get_data()
        data.set_query_context(context)
        return sorted(possible.intersection(reporter.translate_arcs(data.arcs(path) or ())))

    with tracer.collect():
        tracer.switch_context("import")
        function = load_reference(code, entry_point)[entry_point]
    on_import = taken("import")
    link.send([sorted(reporter.lines()), sorted(possible.difference(on_import)), on_import])

    replayed = 0
    while True:
        calls = {str(at): Input.read(*texts).split() for at, texts in enumerate(link.receive(), replayed)}
        replayed += len(calls)
        with tracer.collect():
            for context, (args, kwargs) in calls.items():
                link.mark(b"")
                tracer.switch_context(context)
                ambient.reset()
                with suppress(BaseException):
                    function(*args, **kwargs)
        link.send([taken(context) for context in calls])
