"""Grading Python in containers, beside bubblewrap. It is wall time, since the engine does part of the work."""

from __future__ import annotations

import time
from collections.abc import Iterator

from packs import fuzzeval
from results import Options, Row, Skipped

from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.selftest import select_jail

_WORK = {"base tests of every task": ["--no-fuzz"], "fuzzing and grading every fifth task": ["--task=HumanEval/*[05]"]}


def run(options: Options) -> Iterator[Row]:
    if not (samples := options.samples / "qwen-humaneval.jsonl.gz").exists():
        raise Skipped(f"there is no {samples}. Name its folder with --samples.")
    try:
        select_jail("container")
    except SandboxError as error:
        raise Skipped(str(error)) from error
    for number, (what, flags) in enumerate(_WORK.items()):
        seconds = {}
        for isolation in ("container", "bubblewrap"):
            session, started = options.scratch / f"{isolation}-{number}", time.monotonic()
            chosen = ["--task=HumanEval/0"] if options.smoke else flags
            fuzzeval("grade", samples, *chosen, "--isolation", isolation, "--session", session)
            seconds[isolation] = time.monotonic() - started
        yield Row(f"{what}, s", seconds["container"], "bubblewrap", seconds["bubblewrap"], ("<=", 2))
