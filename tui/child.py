"""Running a `fuzzeval-tui` command for the app, in a process of its own.

A thread would slow every key while it parsed a large file, and could not be stopped. It would also share the record
of the files read, which a session keeps as its inputs.
"""

from __future__ import annotations

import asyncio
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

_STOP_TIMEOUT_S = 3


class Ended(NamedTuple):
    """A command's exit status and what it printed."""

    status: int
    out: str
    err: str

    @property
    def error(self) -> str:
        """Why it failed, without the progress that came before."""
        _, found, why = f"\n{self.err}".partition("\nError: ")
        return (why if found else self.err).strip() or f"The command ended with status {self.status}."


async def run_command(words: Sequence[str], on_progress: Callable[[str], object] = lambda line: None) -> Ended:
    """`on_progress` is given each line of stderr. Cancelling interrupts the command, which then cleans up."""
    pipe = asyncio.subprocess.PIPE
    try:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "fuzzeval.tui", *words),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        return Ended(1, "", f"The command cannot be started: {error}.")

    async def follow() -> str:
        assert process.stderr
        said = b""
        while chunk := await process.stderr.read(1 << 16):
            said += chunk
            on_progress(chunk.decode(errors="replace").strip().rpartition("\n")[2])
        return said.decode(errors="replace")

    try:
        assert process.stdout
        out, err = await asyncio.gather(process.stdout.read(), follow())
        return Ended(await process.wait(), out.decode(errors="replace"), err)
    finally:
        for stop in (signal.SIGTERM, signal.SIGKILL):
            if process.returncode is None:
                with suppress(ProcessLookupError, TimeoutError):
                    os.kill(process.pid, stop)
                    await asyncio.wait_for(process.wait(), _STOP_TIMEOUT_S)
