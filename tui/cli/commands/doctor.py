"""`fuzzeval-tui doctor`: does the sandbox work on this machine, and if not, what is missing?"""

from __future__ import annotations

import dataclasses
import platform
import shlex
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fuzzeval.sessions.store.provenance import installed_version
from fuzzeval.tui.cli import options
from fuzzeval.tui.cli.exits import Exit, epilog
from fuzzeval.tui.cli.output import show, show_json

if TYPE_CHECKING:
    from fuzzeval.engine.toolchains.survey import Survey
    from fuzzeval.sandbox.selftest import JailReport

_EXTRAS = {"parquet": ["pyarrow"], "certify": ["scipy", "matplotlib"], "openai": ["openai"]}


@click.command(epilog=epilog("doctor", "doctor --python .venv", "doctor --isolation container"))
@options.jail_options
@options.json_flag
def command(isolation: str | None, as_json: bool) -> Exit:
    """Run each jail's self-test, list the toolchains, and say what to install. Exits 1 if no run can work."""
    from importlib import util

    from fuzzeval.engine.installing import extra_command
    from fuzzeval.engine.jail.machine import Image, machine_for
    from fuzzeval.engine.toolchains.survey import survey
    from fuzzeval.sandbox.backends.jails import jail_named
    from fuzzeval.sandbox.selftest import diagnose, self_test
    from fuzzeval.sessions.store import pythons
    from fuzzeval.sessions.store.catalog import data_folder
    from fuzzeval.sessions.store.database import sqlite_fault
    from fuzzeval.sessions.workers.cores import usable_cores

    python = pythons.asked()
    reports = [self_test(jail_named(isolation), python)] if isolation else diagnose(python)
    programs = _environment(python) if python else None
    chosen = next((report.name for report in reports if report.usable and (isolation or report.name != "none")), None)
    machine = {
        "version": installed_version(),
        "python": platform.python_version(),
        "sqlite": sqlite3.sqlite_version,
        "system": f"{platform.system()} {platform.release()}",
        "cores": usable_cores(),
        "data_folder": str(data_folder()),
    }
    extras = {extra: all(map(util.find_spec, modules)) for extra, modules in _EXTRAS.items()}
    runs_on = machine_for(chosen or "")
    # This machine's compilers say nothing of an image that could not be started.
    toolchains = [] if isolation == "container" and not chosen else survey(runs_on)
    machine |= {"image": runs_on.name} if isinstance(runs_on, Image) else {}
    fault = sqlite_fault()
    if as_json:
        jails = [dataclasses.asdict(report) for report in reports]
        listed = [dataclasses.asdict(toolchain) for toolchain in toolchains]
        found_here = {"extras": extras, "isolation": chosen, "jails": jails, "toolchains": listed}
        found_here |= {"programs": programs} if programs else {}
        show_json(machine | {"sqlite_error": fault or None} | found_here)
    else:
        lines = [f"{name.replace('_', ' '):<13}{value}" for name, value in machine.items()]
        for extra, found in extras.items():
            lines.append(f"{extra:<13}" + ("installed" if found else f"not installed: {extra_command(extra)}"))
        if programs:
            lines += ["", f"✓ Programs run in {python}: {programs['version']}"]
            lines += [f"    {kind}: {', '.join(programs[kind]) or 'none'}" for kind in ("libraries", "lent")]
            if programs["compile"]:
                lines.append(f"    Some have no bytecode, so each program compiles them again: {programs['compile']}")
        lines += ["", *_toolchains(toolchains)] if toolchains else []
        show("\n".join([*lines, "", *_describe(reports, chosen)]))
        if fault:
            show(f"✗ {fault}")
    return Exit.OK if chosen and not fault else Exit.CHECK_FAILED


def _environment(python: str) -> dict[str, Any]:
    """`lent` are the modules that programs get from FuzzEval's own environment.

    `compile` is a command for libraries that lack bytecode, as those that uv installs do. A jail cannot save any.
    """
    from importlib import metadata

    from fuzzeval.sandbox.runtime import environment

    found = environment(python)
    libraries = {f"{one.name} {one.version}" for one in metadata.distributions(path=list(found.site_packages))}
    lent = [name for name in ("coverage", "pytest") if name in found.lent()]
    packages = (file.parent for folder in found.site_packages for file in Path(folder).glob("*/__init__.py"))
    is_compiled = all((package / "__pycache__").is_dir() for package in packages)
    command = "" if is_compiled else shlex.join([python, "-m", "compileall", "-q", *found.site_packages])
    names = sorted(libraries, key=str.lower)
    return {"python": python, "version": found.title, "libraries": names, "lent": lent, "compile": command}


def _toolchains(toolchains: Sequence[Survey]) -> Iterator[str]:
    for one in toolchains:
        yield f"✓ {one.language}: {one.version}" if one.version else f"✗ {one.language} is missing: {one.install}"
        if found := [name for name, install in one.parts.items() if not install]:
            yield f"    ✓ {', '.join(found)}"
        yield from (f"    ✗ {name} is missing: {install}" for name, install in one.parts.items() if install)


def _describe(reports: Sequence[JailReport], chosen: str | None) -> Iterator[str]:
    for report in reports:
        if report.name == "none" and report.usable:
            yield "- none: limits only, with no jail; used only with --isolation none"
            continue
        if report.usable or report.checks:
            yield f"✓ {report.name} works" if report.usable else f"✗ {report.name} does not work"
        else:
            yield f"- {report.name}"
        for check in report.checks:
            yield f"    ✓ {check.name}" if check.passed else f"    ✗ {check.name}: {check.detail}"
        if report.remedy:
            yield f"    {report.remedy}"
    yield ""
    if len(reports) == 1:
        yield f"Runs with --isolation {reports[0].name} will {'work' if chosen else 'stop. Follow the remedy above'}."
    elif chosen:
        yield f"Runs will use {chosen}."
    else:
        yield "No jail works, so runs will stop. Follow one of the remedies above."
