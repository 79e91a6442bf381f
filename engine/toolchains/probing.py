"""Coverage instrumentation for gcc and rustc: the hooks to link, and the lines that their calls stand on."""

from __future__ import annotations

import os
import re
from importlib import resources

from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.toolchains.base import PROGRAM, Built, Mode, Submission, language
from fuzzeval.engine.toolchains.build_folder import BuildFolder, Command

# Under DWARF 5, addr2line 2.40 gives the first included file's lines to the file that includes it.
GCC_FLAGS = ("-fsanitize-coverage=trace-pc,trace-cmp", "-fPIE", "-pie", "-gdwarf-4")
RUSTC_FLAGS = (
    "-Cdebuginfo=1",
    "-Cpasses=sancov-module",
    *(f"-Cllvm-args=-sanitizer-coverage-{option}" for option in ("level=3", "trace-pc", "trace-compares")),
    "-Cllvm-args=-sanitizer-coverage-prune-blocks=0",
)


def own_file(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def hooks(submission: Submission) -> str:
    """The path of their object file."""
    making, files = Command(["gcc", "-std=gnu17", "-O2", "-fPIC", "-c", "probes.c"]), {"probes.c": own_file("probes.c")}
    return str(
        language("c", submission.language.machine).warm(submission, "probes", files, [making], "probes.o") / "probes.o"
    )


def with_sites(submission: Submission, build_folder: BuildFolder, built: Built, file: str) -> Built:
    """Keep the sites that stand on the program's own lines."""
    if not built.program:
        return built
    command = submission.language.command(submission, Mode.PROBED)
    listing = build_folder.tool(Command(command.argv, {**command.env, "FUZZEVAL_LIST_SITES": "1"}))
    offsets = [int(word, 16) for word in re.findall(r"(?m)^[0-9a-f]+$", listing.stdout)]
    build_folder.put({"calls": "".join(f"{offset - 1:x}\n" for offset in offsets)})
    located = build_folder.tool(Command(["sh", "-c", f"addr2line -e {PROGRAM} < calls"]))
    if not listing.ok or not located.ok:
        raise RemoteFault(f"its coverage sites cannot be listed: {(located if listing.ok else listing).last_words}")
    places = (place.partition(" ")[0].rpartition(":") for place in located.stdout.splitlines())
    sites = (
        (offset, int(line))
        for offset, (path, _, line) in zip(offsets, places, strict=False)
        if os.path.basename(path) == file and line.isdigit() and 0 < int(line) <= submission.lines
    )
    return built._replace(sites=tuple(sites))
