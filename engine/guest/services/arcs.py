"""Replaying the corpus under coverage.py, which is the authority on arcs."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import cast

import coverage
from coverage.parser import PythonParser
from coverage.python import PythonFileReporter

from ..inputs.reach import unreachable_lines
from ..loading import build, load_reference, parse, silence, use_prelude
from ..protocols import Link, Texts, TrialRequest
from ..python.ambient import Ambient
from ..values.signature import Input
from ..values.types import with_objects
from .replay import may_remember, outcomes_of

_PATH = os.path.abspath("fuzzeval_reference.py")
_EXAMPLE = "def f(x):\n    return 'a' if x else 1.0  # b\n"
_recorded: set[tuple[int, int]] = set()


def _warm_tracer() -> coverage.Coverage:
    """Setting coverage.py up takes ten times as long as a replay, so the warm server does it once, before any fork."""
    tracer = coverage.Coverage(data_file=None, config_file=False, branch=True, include=[f"*/{os.path.basename(_PATH)}"])
    tracer.set_option("run:disable_warnings", ["no-data-collected"])
    tracer.set_option("run:core", "ctrace")  # The default core of later Pythons cannot switch contexts.
    tracer.clear_exclude()  # A line marked "no cover" is a branch like any other here.
    # coverage.py hands over its arcs at each change of context. Its database would cost more than the calls do.
    vars(tracer.get_data())["add_arcs"] = lambda by_file: _recorded.update(*by_file.values())
    with tracer.collect():  # It looks up the path of each module that it meets, and remembers it.
        space, function = load_reference(build(_EXAMPLE, "the example", _PATH), "f")
        Ambient(_EXAMPLE).reset()
        function(*with_objects(Input.read("(1,)").split()[0], space))
        tracer.switch_context("")
    _recorded.clear()
    parser = PythonParser(text=_EXAMPLE)
    parser.parse_source()
    parser.arcs()
    return tracer


_TRACER = _warm_tracer()


def serve(link: Link) -> None:
    """Answer the task with its structure, then each list of inputs with the arcs that each one took.

    Once every arc has been taken, no input is run. In place of a list the host may send a trial, which spares it a
    process. That gets None if the reference may remember the calls that were made here.
    """
    source, prelude, package, entry_point = link.receive()
    use_prelude(prelude, package)
    silence()
    with open(_PATH, "w", encoding="utf-8") as file:
        file.write(source)
    tracer = _TRACER
    reporter = PythonFileReporter(_PATH, tracer)
    tree = parse(source, "the reference")
    idle = unreachable_lines(tree, entry_point)
    has_state = may_remember(tree, prelude, package)
    possible = reporter.arcs()
    ambient = Ambient(source)
    code = build(tree, "the reference", _PATH)

    def taken() -> list[tuple[int, int]]:
        """Since this was last asked."""
        tracer.switch_context("")
        arcs = sorted(possible.intersection(reporter.translate_arcs(_recorded)))
        _recorded.clear()
        return arcs

    with tracer.collect():
        space, function = load_reference(code, entry_point)
        on_import = taken()
    untaken = {arc for arc in possible.difference(on_import) if idle.isdisjoint(map(abs, arc))}
    link.send([sorted(set(reporter.lines()) - idle), sorted(untaken), on_import])

    def replay(texts: Texts) -> list[tuple[int, int]]:
        args, kwargs = Input.read(*texts).split()
        link.mark(b"")
        ambient.reset()
        with suppress(BaseException):
            function(*with_objects(args, space), **with_objects(kwargs, space))
        untaken.difference_update(arcs := taken())
        return arcs

    while True:
        request = link.receive()
        if isinstance(request, dict):
            link.send(None if has_state else outcomes_of(cast(TrialRequest, request), link.mark))
            continue
        with tracer.collect():
            replies = [replay(texts) if untaken else [] for texts in request]
        link.send(replies)
