"""The software that a task's programs are graded with. All the grades that count for a task come from the same."""

from __future__ import annotations

import platform
from collections.abc import Callable, Iterable
from contextlib import suppress

from fuzzeval.engine.model.task import task_key
from fuzzeval.engine.source.languages import TITLES
from fuzzeval.sandbox import runtime
from fuzzeval.sandbox.backends.container import Container
from fuzzeval.sandbox.errors import MissingTool, SandboxError
from fuzzeval.sessions.store import grade_digests, pythons
from fuzzeval.sessions.store.reader import StoreReader

VersionOf = Callable[[str], str | None]  # from a compiled language to its toolchain's version, if that is known yet


def local_toolchain(name: str, isolation: str = "") -> str:
    """The version of a language's toolchain in this machine's jails.

    Raises SandboxError if an image cannot be asked, since a made-up version would make every grade stale.
    """
    from fuzzeval.engine.jail.machine import machine_for
    from fuzzeval.engine.toolchains.base import language  # Most runs start without the other languages.

    try:
        return language(name, machine_for(isolation)).toolchain.version
    except MissingTool:
        return "missing"


def versions(languages: Iterable[str], version_of: VersionOf, python: str, isolation: str = "") -> list[str]:
    """Of all that runs programs in these languages. Python is always among them, since it runs the tests."""
    compilers = [f"{name}: {version_of(name) or 'unknown'}" for name in languages if name != "python"]
    other = [python] if python else []
    with suppress(SandboxError):  # It may be only on a cluster's nodes.
        other += [runtime.environment(python).title] if python else []
    other += [f"image: {version_of('python') or 'unknown'}"] if isolation == Container.name else []
    return [f"{platform.python_implementation()} {platform.python_version()}", *other, *compilers]


def use_current(
    store: StoreReader, task_ids: Iterable[str], version_of: VersionOf | None = None, isolation: str | None = None
) -> None:
    """Make stale those grades of some tasks that another version of the grader, of Python or of a compiler gave.

    By default the jail is the session's, and the compilers are those that it has on this machine.
    """
    from fuzzeval.engine.grade.job import GRADER_VERSION  # A run without samples starts without the grader.

    sql = (
        "SELECT position, CASE WHEN runs_as_process THEN json_extract(task, '$.harness.language') ELSE 'python' END"
        " FROM tasks JOIN contents USING (position) WHERE key = ?"
    )
    jail = isolation or store.db.query("SELECT isolation FROM session")[0][0]
    version_of = version_of or (lambda name: local_toolchain(name, jail))
    by_language: dict[str, str] = {}
    with store.db.transaction():
        for task_id in task_ids:
            position, language = store.db.query(sql, task_key(task_id))[0]
            if language not in by_language:  # A task that names no language takes programs in any.
                tools = versions([language] if language else TITLES, version_of, pythons.python_for(store), jail)
                by_language[language] = "; ".join([f"grader {GRADER_VERSION}", *tools])
            grade_digests.use_grader(store.db, position, by_language[language])
