"""Trying a program on many inputs in one process, which costs far less than a process for each."""

from __future__ import annotations

import json
import secrets
from collections.abc import Iterator, Mapping, Sequence

from fuzzeval.engine.toolchains.build_folder import BuildFolder, Command, Ran

_PROCESS_S = 0.25  # of CPU time. Runs that take longer gain little from sharing a process.
_FIRST_INPUTS, _MOST_INPUTS = 40, 400  # for one process. Most wrong programs fail early.
_WORTHWHILE_RUNS = 8


def shared_runs(
    build_folder: BuildFolder, files: Mapping[str, str | bytes], command: Command, inputs: Sequence[str], limit_s: float
) -> Iterator[Ran | None]:
    """A run for each input in turn, or None if it needs a process of its own. Once it ends, all the rest do.

    A whole process is held to `limit_s`, the limit of one run, so no run that is yielded has passed that.
    """
    at, most = 0, _FIRST_INPUTS
    while len(given := inputs[at : at + most]) > 1:
        mark = secrets.token_hex(16)
        repeating = Command([*command.argv, mark, str(min(_PROCESS_S, limit_s / 2))], command.env)
        ran = build_folder.program(repeating, limit_s, json.dumps(given, ensure_ascii=False))
        if ran.stopped:
            build_folder.put(files)
            return
        outputs = ran.stdout.split(mark)[:-2:2][: len(given)]
        yield from (Ran(stdout=output, cpu_s=ran.cpu_s / len(outputs)) for output in outputs)
        at, most = at + len(outputs), _MOST_INPUTS
        if len(outputs) < len(given):
            if len(outputs) < _WORTHWHILE_RUNS:
                return
            yield None
            at += 1
