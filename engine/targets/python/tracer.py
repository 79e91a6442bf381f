"""Asking coverage.py, in a jail of its own, which arcs each corpus entry takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from fuzzeval.engine.guest.protocols import Arcs, Entry, StructureReply, TrialReply, TrialRequest
from fuzzeval.engine.jail.remote import RemoteFault, checked
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.suite import Arc, CorpusEntry, Structure
from fuzzeval.engine.model.task import Task
from fuzzeval.sandbox.errors import ChildStopped

HASH_SEED = 1  # that of the recheck's usual trials, so that they can run in the same process
_CALL_LIMIT_S = 60.0  # Tracing makes a slow seed several times slower.


class CoverageTracer:
    """Replays corpus entries under coverage.py.

    If the replay dies, later entries go without arcs: the tests do not depend on them.
    """

    def __init__(self, servers: Servers, task: Task) -> None:
        self._child = servers.spawn(Entry.ARCS, hash_seed=HASH_SEED)
        self._reached: set[Arc] = set()
        self.structure = Structure()
        self._child.send((task.reference, task.prelude, task.package, task.entry_point))
        self._greeted = False

    def close(self) -> None:
        self._child.close()

    def with_new_arcs(self, entries: Sequence[CorpusEntry], wanted: Sequence[bool]) -> list[CorpusEntry]:
        """The entries, each with the arcs that no earlier one took. Only the wanted ones are replayed."""
        try:
            if not self._greeted:
                lines, arcs, on_import = checked(self._receive(), StructureReply)
                self.structure = Structure(tuple(lines), tuple(arcs), tuple(on_import))
                self._greeted = True
            replayed = list(compress(entries, wanted))
            if not replayed or len(self._reached) == len(self.structure.arcs):
                return list(entries)
            self._child.send([(entry.input, entry.kwargs) for entry in replayed])
            taken = dict(zip(replayed, checked(self._receive(), list[Arcs]), strict=True))
        except (ChildStopped, RemoteFault, ValueError):
            return list(entries)
        possible = set(self.structure.arcs)
        traced = []
        for entry in entries:
            new = tuple(arc for arc in taken.get(entry, ()) if arc in possible and arc not in self._reached)
            self._reached.update(new)
            traced.append(replace(entry, arcs=new))
        return traced

    def outcomes_of(self, trial: TrialRequest, limit_s: float) -> TrialReply | None:
        """Run a trial in this process. None if the reference may keep state, or if anything goes wrong."""
        if not self._greeted:
            return None
        self._child.send(trial)
        try:
            reply = self._receive(limit_s)
            return None if reply is None else checked(reply, TrialReply)
        except (ChildStopped, RemoteFault):
            return None

    def _receive(self, limit_s: float = _CALL_LIMIT_S) -> object:
        return self._child.receive(cpu_s=limit_s, wall_s=limit_s)
