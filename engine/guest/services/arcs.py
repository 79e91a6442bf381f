"""Replaying the corpus under coverage.py, which is the authority on arcs."""

from __future__ import annotations

import os
from contextlib import suppress

import coverage
from coverage.parser import PythonParser
from coverage.python import PythonFileReporter

from ..inputs.reach import unreachable_lines
from ..loading import build, load_reference, parse, silence, use_prelude
from ..protocols import Link
from ..python.ambient import Ambient
from ..values.signature import Input
from ..values.types import with_objects

_FILE = "fuzzeval_reference.py"


def _warm_tracer() -> coverage.Coverage:
    """Setting coverage.py up takes ten times as long as a replay, so the warm server does it once, before any fork."""
    tracer = coverage.Coverage(data_file=None, config_file=False, branch=True, include=[f"*/{_FILE}"])
    tracer.set_option("run:disable_warnings", ["no-data-collected"])
    tracer.set_option("run:core", "ctrace")  # The default core of later Pythons cannot switch contexts.
    tracer.clear_exclude()  # A line marked "no cover" is a branch like any other here.
    with tracer.collect():
        pass
    parser = PythonParser(text="def f(x):\n    return 'a' if x else 1.0  # b\n")
    parser.parse_source()
    parser.arcs()
    return tracer


_TRACER = _warm_tracer()


def serve(link: Link) -> None:
    """Answer the task with its structure, then each list of inputs with the arcs that each one took."""
    source, prelude, package, entry_point = link.receive()
    use_prelude(prelude, package)
    silence()
    path = os.path.abspath(_FILE)
    with open(path, "w", encoding="utf-8") as file:
        file.write(source)
    tracer = _TRACER
    reporter = PythonFileReporter(path, tracer)
    tree = parse(source, "the reference")
    idle = unreachable_lines(tree, entry_point)
    possible = reporter.arcs()
    ambient = Ambient(source)
    code = build(tree, "the reference", path)

    def taken(context: str) -> list[tuple[int, int]]:
        data = tracer.get_data()
        data.set_query_context(context)
        return sorted(possible.intersection(reporter.translate_arcs(data.arcs(path) or ())))

    with tracer.collect():
        tracer.switch_context("import")
        space, function = load_reference(code, entry_point)
    on_import = taken("import")
    reachable = [arc for arc in possible.difference(on_import) if idle.isdisjoint(map(abs, arc))]
    link.send([sorted(set(reporter.lines()) - idle), sorted(reachable), on_import])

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
                    function(*with_objects(args, space), **with_objects(kwargs, space))
        link.send([taken(context) for context in calls])
