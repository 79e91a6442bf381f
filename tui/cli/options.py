"""Flags that several commands take."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fuzzeval.engine.model.grade import HUNTS_BY_DEFAULT
from fuzzeval.engine.model.suite import Settings
from fuzzeval.sandbox.backends.jails import NAMES
from fuzzeval.sessions.workers.cluster import Cluster
from fuzzeval.tui.cli.output import is_stdout

if TYPE_CHECKING:
    from fuzzeval.engine.llm.teacher import Teacher
    from fuzzeval.sessions.work.launch import Request

SOURCES_HELP = (
    "A SOURCE is a file, a folder, module.py:function, a notebook, or a name: demo, humaneval, mbpp, mbpp-full, "
    "humaneval+, mbpp+, leetcode, bigcodebench, classeval."
)
AUDITS, LINTS = ("auto", "valgrind", "asan", "none"), ("auto", "report", "gate", "none")
HUNT_DEFAULT = "yes" if HUNTS_BY_DEFAULT else "no"
_DEFAULTS = Settings()
_BUDGETS = ("target", "max_execs", "time_budget_s", "depth", "seed")
_MOST_JOBS = 1024
ANY_SEED = (-(2**63), 2**64 - 1)


def number(
    *names: str, within: tuple[float, float], help: str, metavar: str = "N", **settings: Any
) -> Callable[[Any], Any]:
    """An option that takes a bounded number, which is whole if its metavar is N. click's own ranges let NaN through."""
    (least, most), is_whole = within, metavar == "N"

    def convert(text: str) -> float:
        with suppress(ValueError):
            if least <= (value := int(text) if is_whole else float(text)) <= most:
                return value
        noun = "whole number" if is_whole else "number"
        raise click.BadParameter(f"{text!r} is not a {noun} from {least:,} to {most:,}.")

    return click.option(*names, type=convert, metavar=metavar, show_default=True, help=help, **settings)


def _folder(_: click.Context, __: click.Parameter, value: str | None) -> Path | None:
    if value == "":  # An unset shell variable must not turn the current folder into a session.
        raise click.BadParameter("it is empty. Name a folder.")
    return None if value is None else Path(value)


def one_path(context: click.Context, parameter: click.Parameter, value: str | None) -> Path | None:
    return None if value is None else paths(context, parameter, [value])[0]


def paths(_: click.Context, __: click.Parameter, values: Sequence[str]) -> tuple[Path, ...]:
    if "" in values:
        raise click.BadParameter("it is empty. Name a file or a folder.")
    return tuple(dict.fromkeys(map(_samples_path, values)))


def _samples_path(value: str) -> Path:
    if value == "demo":
        from fuzzeval.engine.tasks.demo import demo_samples

        return demo_samples()
    return Path(os.path.expanduser("/dev/stdin" if value == "-" else value))


def role_fields(_: click.Context, __: click.Parameter, values: Sequence[str]) -> dict[str, str]:
    given = {role.strip().lower(): path for role, _, path in (value.partition("=") for value in values)}
    if not all(role and path.strip() for role, path in given.items()):
        raise click.BadParameter("give ROLE=FIELD, as in reference=solution.code.")
    return given


def _checker_files(_: click.Context, __: click.Parameter, values: Sequence[str]) -> dict[str, Path]:
    given = {task_id.strip(): name for task_id, _, name in (value.partition("=") for value in values)}
    if not all(task_id and name for task_id, name in given.items()):
        raise click.BadParameter("give ID=FILE, as in own/pair=checker.py.")
    return {task_id: Path(os.path.expanduser(name)) for task_id, name in given.items()}


def session_option_with(help: str) -> Callable[[Any], Any]:
    return click.option("--session", metavar="DIR", callback=_folder, help=help)


def hunt_option(programs: str) -> Callable[[Any], Any]:
    """Its value is None if neither flag is given. `programs` ends its help."""
    return click.option("--hunt/--no-hunt", default=None, help=f"Search for an input that breaks {programs}")


json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON document, and nothing else on stdout.")
session_argument = click.argument("session", callback=_folder)
session_option = session_option_with("Make or resume this session.  [default: a new one]")
tasks_option = click.option(
    "--tasks", "sources", metavar="SOURCE", multiple=True, help="Where the tasks come from. Repeats."
)
task_option = click.option(
    "--task", "patterns", metavar="ID", multiple=True, help="Only this task. Repeats, and takes globs: 'MBPP/1*'."
)

map_option = click.option(
    "--map",
    "field_map",
    metavar="ROLE=FIELD",
    multiple=True,
    callback=role_fields,
    help="Name a field of the tasks' rows, as in reference=solution.code. Repeats.",
)

_GRADING = (
    click.option("--no-fuzz", is_flag=True, help="Grade on just the tests that the source brings."),
    click.option("--field", metavar="NAME", help="The samples' field that holds the program.  [default: a usual one]"),
    click.option(
        "--audit",
        type=click.Choice(AUDITS),
        help="For C and C++; asan is faster, and finds other faults. none also turns off Go's race detector.  "
        "[default: the session's, at first valgrind for C and asan for C++]",
    ),
    click.option(
        "--lint",
        type=click.Choice(LINTS),
        help="gate fails a program that has a lint.  [default: the session's, at first report for compiled languages]",
    ),
    hunt_option(f"each program that passes its suite.  [default: the session's, at first {HUNT_DEFAULT}]"),
)
_ENDPOINT = (
    number("--concurrency", within=(1, 512), default=4, help="Requests at once."),
    number("--retries", within=(0, 1000), default=6, help="Further tries per request."),
    number("--timeout", within=(0.001, 10**6), metavar="SECONDS", default=600, help="The wait for a reply."),
    click.option("--api-key-env", metavar="NAME", help="The variable that holds the key.  [default: OPENAI_API_KEY]"),
)
_PEM: dict[str, Any] = {"metavar": "FILE", "type": click.Path(exists=True, dir_okay=False)}
_CLUSTER = (
    click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, and not on this machine."),
    click.option("--tls-ca-file", **_PEM, help="For a tls:// scheduler: the authority's certificate."),
    click.option("--tls-cert", **_PEM, help="Your certificate for it."),
    click.option("--tls-key", **_PEM, help="That certificate's key."),
)
# No command takes this as a parameter: `use_python` puts it in the environment before the command runs.
python_option = click.option(
    "--python",
    metavar="PATH",
    envvar="FUZZEVAL_PYTHON",
    help="Run programs in this venv or conda environment.  [default: the session's, at first FuzzEval's own]",
)
_isolation_option = click.option(
    "--isolation",
    type=click.Choice(NAMES),
    envvar="FUZZEVAL_ISOLATION",
    help="The jail.  [default: the first to pass its self-test]",
)
jobs_option = number(
    "--jobs", within=(1, _MOST_JOBS), envvar="FUZZEVAL_JOBS", help="Worker processes.  [default: the usable cores]"
)
sources_argument = click.argument("sources", metavar="[SOURCE]...", nargs=-1)
suites_out_option = click.option("--out", metavar="FILE", help="Write this command's suites there: .jsonl, .csv, …")

_SESSION = (
    session_option,
    task_option,
    map_option,
    number("--target", within=(1, 10**9), help=f"Tests per task.  [default: {_DEFAULTS.target}]"),
    number("--max-execs", within=(1, 10**12), help=f"Executions per task.  [default: {_DEFAULTS.max_execs}]"),
    number(
        "--time-budget",
        "time_budget_s",
        within=(0.001, 10**6),
        metavar="SECONDS",
        help=f"Time per task.  [default: {_DEFAULTS.time_budget_s:g}]",
    ),
    number(
        "--depth",
        within=(1, 1000),
        help=f"Multiplies the inputs explored for each test kept.  [default: {_DEFAULTS.depth}]",
    ),
    number("--seed", within=ANY_SEED, help=f"The same seed gives the same tests.  [default: {_DEFAULTS.seed}]"),
    jobs_option,
    _isolation_option,
    python_option,
    click.option(
        "--decisions", metavar="FILE", callback=one_path, help="Merge this file of decisions into the session's."
    ),
    click.option(
        "--checker",
        "checkers",
        metavar="ID=FILE",
        multiple=True,
        callback=_checker_files,
        help="Decide that this file judges that task's outputs. Repeats.",
    ),
    click.option(
        "--second-reference",
        "second_references",
        metavar="SOURCE",
        multiple=True,
        help="Dispute the tests on which its solutions, matched by task id, disagree. Repeats.",
    ),
    click.option(
        "--shipped-decisions/--no-shipped-decisions",
        "shipped",
        default=None,
        help="Apply FuzzEval's own decisions to humaneval and mbpp.  [default: the session's choice, at first yes]",
    ),
)


def _together(options: Sequence[Callable[[Any], Any]]) -> Callable[[Any], Any]:
    return lambda function: reduce(lambda decorated, option: option(decorated), reversed(options), function)


session_options, grading_options, endpoint_options = map(_together, (_SESSION, _GRADING, _ENDPOINT))
cluster_options, jail_options = _together(_CLUSTER), _together((_isolation_option, python_option))


def teacher_options(job: str) -> Callable[[Any], Any]:
    """`job` is what the command wants of the model."""
    return _together(
        (
            click.option(
                "--base-url", "teacher_url", metavar="URL", help=f"An OpenAI-compatible endpoint, whose model {job}."
            ),
            click.option("--model", "teacher_model", metavar="NAME", help="That teacher's name there."),
            number("--max-tokens", within=(1, 10**7), default=2048, help="Tokens per reply."),
            *_ENDPOINT,
        )
    )


proposal_options = teacher_options("may propose rules and checkers")


def check_teacher(flags: Mapping[str, Any]) -> None:
    if bool(flags.get("teacher_url")) != bool(flags.get("teacher_model")):
        raise click.UsageError("A teacher needs both --base-url and --model.")


def teacher_from(flags: Mapping[str, Any]) -> Teacher:
    from fuzzeval.engine.llm.endpoint import Endpoint
    from fuzzeval.engine.llm.teacher import Teacher

    where = (flags["teacher_url"], flags["teacher_model"])
    connection = {"key_env": flags["api_key_env"], "retries": flags["retries"], "timeout_s": flags["timeout"]}
    endpoint = Endpoint(*where, optional=("temperature", "seed"), **connection)
    return Teacher(endpoint, max_tokens=flags["max_tokens"], concurrency=flags["concurrency"], seed=flags["seed"] or 0)


def cluster_from(flags: Mapping[str, Any]) -> Cluster | None:
    files = [flags.get(name) for name in Cluster._fields[1:]]
    if flags.get("scheduler") is None:
        if any(files):
            raise click.UsageError("The TLS files are for a cluster. Give --scheduler too.")
        return None
    from fuzzeval.sessions.workers.cluster.link import checked

    checked(cluster := Cluster(flags["scheduler"].strip(), *files))
    return cluster


def request_from(flags: Mapping[str, Any], *, fuzz: bool | None = True) -> Request:
    """What `session_options` asked for. Raises InputError if --out could not be written afterwards."""
    from fuzzeval.sessions.work.launch import Request

    check_out(flags)
    check_teacher(flags)
    if flags.get("hunt") and flags["no_fuzz"]:
        raise click.UsageError("--hunt starts from a suite, and --no-fuzz makes none. Give only one of them.")
    given = {name: flags[name] for name in _BUDGETS if flags[name] is not None}
    where = (flags["sources"], flags["session"], flags["patterns"])
    rules = (flags["decisions"], flags["shipped"], flags["second_references"])
    checks = {name: flags[name] for name in ("audit", "lint", "hunt") if flags.get(name) is not None}
    return Request(
        *where,
        given,
        flags["isolation"],
        fuzz,
        *rules,
        checks,
        flags.get("field") or "",
        cluster_from(flags),
        flags["field_map"],
        flags["checkers"],
    )


def map_words(flags: Mapping[str, Any]) -> list[str]:
    return [f"--map={role}={path}" for role, path in flags["field_map"].items()]


def check_out(
    flags: Mapping[str, Any], name: str = "out", *, as_json: bool = False, updates: Path | None = None
) -> None:
    """Raise now if the file that a flag names could not be written after the work."""
    from fuzzeval.sessions.outputs import check_writable
    from fuzzeval.sessions.store import own_files

    if (out := flags[name]) is not None:
        flag = f"--{name.replace('_', '-')}"
        keep_stdout_for_one(out, as_json, flag)
        if flags.get("session"):
            own_files.protect(flags["session"])
        check_writable(out, flag, updates)


def keep_stdout_for_one(out: str | None, as_json: bool, flag: str = "--out") -> None:
    if as_json and is_stdout(out):
        raise click.UsageError(f"--json and {flag} both write to standard output. Give {flag} a file.")


def use_python(flags: dict[str, Any]) -> None:
    """Take `--python` out of a command's flags. A cluster's nodes check it themselves."""
    if (given := flags.pop("python", None)) is not None:
        from fuzzeval.sandbox.runtime import interpreter_at
        from fuzzeval.sessions.store import pythons

        if not given:
            raise click.UsageError("--python is empty. Name an environment's folder or its `python`.")
        os.environ[pythons.VARIABLE] = interpreter_at(given) if flags.get("scheduler") else pythons.checked(given)


def export_settings(jobs: int | None, isolation: str | None) -> None:
    """Put settings in the environment, where the coordinators and jails that the app starts will read them."""
    given = {"FUZZEVAL_JOBS": jobs, "FUZZEVAL_ISOLATION": isolation}
    os.environ.update({name: str(value) for name, value in given.items() if value is not None})
