"""A jailed folder that holds one whole Python program, which can take many inputs in one process."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import cast

from fuzzeval.engine.guest.protocols import Entry, ScriptCalls
from fuzzeval.engine.jail.remote import Remote, RemoteFault, Wait, Watch
from fuzzeval.engine.jail.servers import JailSettings, Servers
from fuzzeval.engine.toolchains.build_folder import BLOCKED_S, FILE_LIMIT_S, GRACE_S, BuildFolder, Ran

# A run that takes longer than this is begun again in a process of its own, so the time is lost.
_SHARE_OF_LIMIT, _LONGEST_SHARED_S = 1 / 8, 1.0
_FIRST_INPUTS, _GROWTH, _MOST_CHARS = 12, 8, 1 << 18  # for one turn. Most wrong programs fail early.
_WORTHWHILE_RUNS = 8  # for one process


class ScriptFolder(BuildFolder):
    """Its process starts at the first call, and again, with the program in place, after it has been stopped."""

    def __init__(self, servers: Servers, source: str, prelude: str, watch: Watch | None, *, kept: bool = False) -> None:
        """One that is `kept` outlasts a `with` block, and its owner closes it."""
        super().__init__(servers, JailSettings(), watch, Entry.SCRIPT, (source, prelude))
        self._script, self._kept = cast(Remote[ScriptCalls], self._remote), kept
        self._most_inputs = _FIRST_INPUTS

    def __exit__(self, *_: object) -> None:
        if not self._kept:
            self.close()

    def syntax_error(self, python: str) -> tuple[int, str] | None:
        return self._script.ask(ScriptCalls.syntax_error, FILE_LIMIT_S)

    def shared_runs(self, inputs: Sequence[str], limit_s: float) -> Iterator[Ran | None]:
        """A run for each input in turn, or None if it needs a process of its own. Once it ends, all the rest do.

        A whole turn of runs is held to `limit_s`, the limit of one, so no run that is yielded has passed that.
        """
        at, in_process, turn_s = 0, 0, min(_SHARE_OF_LIMIT * limit_s, _LONGEST_SHARED_S)
        wait = Wait(limit_s + GRACE_S, wall_s=limit_s + BLOCKED_S)
        while at < len(inputs) > 1:
            given = _first_few(inputs[at : at + self._most_inputs])
            try:
                said = self._script.ask(ScriptCalls.share, wait, given, turn_s)
            except RemoteFault:
                return
            runs = said["runs"][: len(given)] if said["cpu_s"] <= limit_s else []
            self._most_inputs = max(_FIRST_INPUTS, _GROWTH * len(runs))
            yield from (Ran(*run, said["cpu_s"] / len(runs)) for run in runs)
            at, in_process = at + len(runs), in_process + len(runs)
            if said["ended"] or not runs:
                if in_process < _WORTHWHILE_RUNS or said["cpu_s"] > turn_s:
                    return
                yield None
                at, in_process = at + 1, 0


def _first_few(inputs: Sequence[str]) -> list[bytes]:
    """A turn may end before it has taken them all, and the rest are then sent again."""
    given, chars = list[bytes](), 0
    for text in inputs:
        given.append(text.encode(errors="replace"))
        if (chars := chars + len(text)) > _MOST_CHARS:
            break
    return given
