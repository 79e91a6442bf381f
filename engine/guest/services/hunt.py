"""The service that holds a reference for a hunt, and makes its inputs. It never runs the program."""

from __future__ import annotations

import gc
import sys
from typing import Any

from ..inputs.reach import called_lines
from ..loading import parse
from ..packages import use_package
from ..process.reference import DrivenReference
from ..protocols import HuntCalls, HuntNews, HuntRequest, Lead, Link, ReferenceRequest, Texts
from ..python.ambient import Ambient
from ..python.reference import SEED_DEPTH, InstrumentedReference
from ..python.rules import Rules
from ..search.hunt import Hunt
from ..search.simpler import Simplifier
from .fuzz import OBJECTS_PER_COLLECTION
from .serving import serve_methods


def counted(task: ReferenceRequest) -> Rules:
    """Either program of a hunt, whose blocks are only those that a call could reach."""
    use_package(task["package"])
    if task["built"]:
        return DrivenReference(task)
    program = InstrumentedReference(task, Ambient(task["source"]))
    probes, lines = program.probes, called_lines(parse(task["source"], "the program"), task["entry_point"])
    probes.blocks = [site for site in probes.blocks if probes.lines[site] in lines]
    return program


class HuntService(HuntCalls):
    """One hunt, from its first input to the shrinking of its find."""

    def __init__(self, link: Link, task: HuntRequest) -> None:
        gc.set_threshold(OBJECTS_PER_COLLECTION)
        sys.setrecursionlimit(SEED_DEPTH)
        reference = counted(task)
        self._hunt = Hunt(task, reference, link.mark)
        self._simplifier = Simplifier(reference, task["seeds"])
        self._simplifier.domains = self._hunt.domains

    def more(self, leads: list[tuple[Any, ...]], count: int) -> HuntNews:
        hunt = self._hunt
        finds = hunt.more([Lead(*lead) for lead in leads], count)
        tests = [(find.text, find.kwargs, find.output) for find in finds]
        return HuntNews(tests, hunt.share, hunt.unreached_lines)

    def is_ordinary(self, texts: Texts) -> bool:
        return self._hunt.is_ordinary(texts)

    def simpler(self, texts: Texts, tried: list[Texts]) -> list[tuple[str, str, str]]:
        return self._simplifier.simpler(texts, tried)


def serve(link: Link) -> None:
    serve_methods(link, HuntService)
