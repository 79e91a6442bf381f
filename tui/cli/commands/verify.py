"""`fuzzeval-tui verify`: keep the training examples that pass tests, and say why the rest did not."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.grade import HUNTS_BY_DEFAULT, Checks
from fuzzeval.engine.safe_text import plural
from fuzzeval.engine.verify.model import KINDS, ExampleVerdict, Origin, Policy
from fuzzeval.tui.cli import options
from fuzzeval.tui.cli.exits import Exit, epilog
from fuzzeval.tui.cli.output import command_line, is_stdout, print_summary, show_json, tell, tell_problems
from fuzzeval.tui.cli.progress import ProgressDisplay

if TYPE_CHECKING:
    from fuzzeval.sessions.store.session import Store
    from fuzzeval.sessions.verify.rows import Dataset

_ROLES = (
    "instruction",
    "response",
    "messages",
    "language",
    "tests",
    "inputs",
    "outputs",
    "reference",
    "entry_point",
    "id",
)
_OUTPUTS = {"out": ExampleVerdict.KEPT, "rejected": ExampleVerdict.REJECTED, "unverified": ExampleVerdict.UNVERIFIED}
_DEFAULTS = Policy()


def _fields(context: click.Context, parameter: click.Parameter, values: Sequence[str]) -> dict[str, str]:
    given = options.role_fields(context, parameter, values)
    given = {"instruction" if role == "prompt" else role: path for role, path in given.items()}  # as `run` calls it
    if not given.keys() <= set(_ROLES):
        raise click.BadParameter(f"give ROLE=FIELD, as in response=answer. A ROLE is one of {', '.join(_ROLES)}.")
    return given


def _kinds(_: click.Context, __: click.Parameter, value: str | None) -> tuple[Origin, ...]:
    names = {name.strip().lower() for name in (",".join(KINDS) if value is None else value).split(",")}
    if not names <= set(KINDS):
        raise click.BadParameter(f"choose from {', '.join(KINDS)}, with commas between.")
    return tuple(origin for origin in KINDS if origin in names)


@click.command(
    help="Keep the training examples that pass tests, and say why the rest did not.\n\n"
    "EXAMPLES is a table of rows: an instruction and a response, or chat messages, in Python, C, C++, Rust or "
    "Go. A row may bring tests and a reference. One that only its own outputs vouch for is unverified, and is written "
    "apart. Run the same command with the same --session to resume.",
    epilog=epilog(
        "verify train.jsonl --out kept.jsonl --rejected rejected.jsonl --session train --watch",
        "verify chats.parquet --out kept.parquet --base-url http://127.0.0.1:8000/v1 --model coder",
    ),
)
@click.argument("examples", callback=options.one_path)
@click.option("--out", metavar="FILE", help="The kept rows.")
@click.option("--rejected", metavar="FILE", help="The rejected rows.")
@click.option("--unverified", metavar="FILE", help="All other rows.  [default: beside --out, if there are any]")
@click.option("--keep-unverified", is_flag=True, help="Keep the rows that nothing shows to be right or wrong.")
@click.option(
    "--reject-doubts", is_flag=True, help="Also reject on what is not proved, such as a crash on a guessed input."
)
@click.option("--tests-out", metavar="FILE", help="Each row's generated tests, with their origins.")
@click.option(
    "--map",
    "--field",
    "fields",
    metavar="ROLE=FIELD",
    multiple=True,
    callback=_fields,
    help="Name a field, as in response=reply.text. Repeats.",
)
@click.option("--kinds", metavar="LIST", callback=_kinds, help=f"Only some of {','.join(KINDS)}.")
@options.number("--target", within=(1, 10**6), default=_DEFAULTS.target, help="Fuzzed tests.")
@options.number("--seed", within=(0, 2**31 - 1), default=0, help="It decides the inputs.")
@click.option("--audit", type=click.Choice(options.AUDITS), default="auto", show_default=True, help="As for grade.")
@click.option(
    "--lint", type=click.Choice(options.LINTS[1:]), default="none", show_default=True, help="gate rejects for it."
)
@options.hunt_option(f"each program that agrees with its reference.  [default: {options.HUNT_DEFAULT}]")
@options.teacher_options("is to write tests")
@options.number(
    "--teacher-slack",
    within=(0, 1),
    metavar="X",
    default=0,
    help="The share of its pairs that a row with no reference may fail.",
)
@options.session_option
@options.jobs_option
@options.jail_options
@options.cluster_options
@click.option("--watch", is_flag=True, help="Show the funnel in the app while it runs.")
@options.json_flag
def command(examples: Path, as_json: bool, watch: bool, **flags: Any) -> Exit:
    from fuzzeval.sessions.verify.rows import Dataset
    from fuzzeval.sessions.work.coordinator import Workers
    from fuzzeval.sessions.work.verifying import Verification, open_for_examples
    from fuzzeval.tui.cli.coordinating import tell_of_cluster
    from fuzzeval.tui.cli.screen import require_terminal, run_until_quit
    from fuzzeval.tui.cli.verify_summary import describe

    _check_flags(flags, as_json)
    cluster = options.cluster_from(flags)
    if watch:
        if any(is_stdout(flags[name]) for name in (*_OUTPUTS, "tests_out")):
            raise click.UsageError("--watch needs the terminal. Give each output a file.")
        require_terminal("the same command without --watch")
    with ExitStack() as stack:
        dataset = Dataset(stack.enter_context(_seekable(examples)), str(examples), flags["fields"])
        teacher = stack.enter_context(closing(options.teacher_from(flags))) if flags["teacher_url"] else None
        store = stack.enter_context(open_for_examples(flags["session"], dataset, flags["isolation"], cluster))
        tell(f"Session {store.folder}: {plural(dataset.total, 'example')} to verify")
        tell_problems(dataset.problems)
        tell_of_cluster(cluster)
        summary: dict[str, Any] = {}

        def work(on_beat: Callable[[int, int], None]) -> None:
            workers, keep = Workers(store.chosen_isolation, flags["jobs"], cluster), flags["keep_unverified"]
            Verification(store, dataset, _policy(flags), teacher, workers, keep_unverified=keep).run(on_beat)
            summary.update(_write(store, dataset, flags))

        try:
            if watch:
                run_until_quit(store.folder, work)
            else:
                with ProgressDisplay() as display:
                    work(display.counter("Verifying", "examples"))
        except BaseException as error:
            error.add_note(f"Finished work is saved. To resume, give the same command --session {store.folder}")
            raise
    if as_json:
        show_json(summary)
    else:
        lines = [*describe(summary), f"Browse     {command_line('open', store.folder)}"]
        print_summary("\n".join(lines), *summary["wrote"].values(), flags["tests_out"])
    return Exit.FAULT if summary["error"] else Exit.BAD_INPUT if dataset.problems else Exit.OK


def _check_flags(flags: dict[str, Any], as_json: bool) -> None:
    options.check_teacher(flags)
    if flags["hunt"] and Origin.FUZZ not in flags["kinds"]:
        raise click.UsageError("--hunt starts from the fuzzed tests. Add fuzz to --kinds.")
    for name in (*_OUTPUTS, "tests_out"):
        options.check_out(flags, name, as_json=as_json)
    options.check_out({"unverified": _beside_out(flags)}, "unverified")


def _beside_out(flags: dict[str, Any]) -> str | None:
    """Where the unverified rows go, if --unverified is not given."""
    from fuzzeval.engine.files.names import with_label
    from fuzzeval.sessions.outputs import is_stream

    if flags["unverified"] is not None or not flags["out"] or is_stream(flags["out"]):
        return None
    return with_label(flags["out"], "unverified")


def _policy(flags: dict[str, Any]) -> Policy:
    checks = Checks(flags["audit"], flags["lint"], HUNTS_BY_DEFAULT if flags["hunt"] is None else flags["hunt"])
    return Policy(
        flags["kinds"],
        flags["target"],
        flags["seed"],
        checks,
        flags["teacher_slack"],
        flags["reject_doubts"],
        bool(flags["tests_out"]),
    )


@contextmanager
def _seekable(path: Path) -> Iterator[Path]:
    """The rows are read more than once, which a pipe does not allow."""
    if path.is_file() or path.is_dir() or not path.exists():
        yield path
        return
    with tempfile.NamedTemporaryFile(prefix="fuzzeval-") as copy, path.open("rb") as pipe:
        try:
            shutil.copyfileobj(pipe, copy)
            copy.flush()
        except OSError as error:
            raise InputError(
                f"{path} cannot be copied to {copy.name}: {error.strerror}. Give a file instead."
            ) from error
        yield Path(copy.name)


def _write(store: Store, dataset: Dataset, flags: dict[str, Any]) -> dict[str, Any]:
    """Returns the summary."""
    from fuzzeval.sessions.store.queries.examples import ExampleStore
    from fuzzeval.sessions.verify.summary import summarise
    from fuzzeval.sessions.verify.writing import write_verified

    example_store = ExampleStore(store)
    progress = example_store.progress()
    summary = summarise(progress.groups.values())
    paths = {fate.value: flags[name] for name, fate in _OUTPUTS.items() if flags[name] is not None}
    has_unverified = summary["kept"] + summary["rejected"] < summary["examples"]
    # A file that an earlier run left would no longer be true.
    if (beside := _beside_out(flags)) and (has_unverified or os.path.exists(beside)):
        paths[ExampleVerdict.UNVERIFIED.value] = beside
    write_verified(dataset, example_store, paths, flags["tests_out"])
    errors = (
        [row.reason for row in example_store.page(progress, [ExampleVerdict.ERROR.value], 0, 100)[1]]
        if summary["error"]
        else []
    )
    summary |= {"secs": round(progress.elapsed_s, 3), "seed": flags["seed"], "isolation": progress.isolation}
    summary |= {
        "session": str(store.folder),
        "wrote": paths,
        "errors": list(dict.fromkeys(errors)),
        "problems": dataset.problems,
    }
    return summary
