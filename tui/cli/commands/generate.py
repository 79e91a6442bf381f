"""`fuzzeval-tui generate`: sample programs from an OpenAI-compatible endpoint. Nothing is run, so there is no jail."""

from __future__ import annotations

import dataclasses
import os
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.safe_text import one_line, plural
from fuzzeval.tui.cli import options
from fuzzeval.tui.cli.exits import Exit, epilog
from fuzzeval.tui.cli.output import (
    UNDER_A_LABEL,
    as_arguments,
    clipped,
    command_line,
    first_of,
    show,
    show_json,
    tell,
    tell_problems,
)

if TYPE_CHECKING:
    from fuzzeval.engine.model.task import Task
    from fuzzeval.sessions.samples.generation import GenerationSummary

_ERRORS_SHOWN = 10
_RETRIES_SHOWN = 3
_NOTICEABLE_WAIT_S = 10


def _named(_: click.Context, __: click.Parameter, value: str) -> str:
    if not value.strip() or not value.isprintable():
        raise click.BadParameter("it is empty, or holds a character that cannot be printed.")
    return value


@click.command(
    help="Sample programs from an OpenAI-compatible endpoint, with token log-probabilities and the model's own "
    "estimate that each is right.\n\n"
    "Each sample is saved at once. Run the same command again to resume, or with a larger -n to add samples. "
    "The key, if one is needed, is read from the environment.\n\n"
    f"{options.SOURCES_HELP}",
    epilog=epilog(
        "generate humaneval --base-url http://127.0.0.1:8000/v1 --model coder --out samples.jsonl -n 10",
        "generate mbpp --base-url http://127.0.0.1:8000/v1 --model base --out base.jsonl --api completions",
    ),
)
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--base-url", metavar="URL", required=True, help="The endpoint. It usually ends in /v1.")
@click.option("--model", metavar="NAME", required=True, callback=_named, help="The model's name there.")
@click.option("--out", metavar="FILE", required=True, callback=_named, help="The JSON Lines file to make or resume.")
@options.number("-n", "per_task", within=(1, 10**4), default=1, help="Samples per task.")
@options.task_option
@options.map_option
@click.option(
    "--api",
    type=click.Choice(["chat", "completions"]),
    default="chat",
    show_default=True,
    help="A base model needs completions.",
)
@options.number("--temperature", within=(0, 10), metavar="X", default=0.8, help="0 is greedy.")
@options.number("--top-p", within=(0, 1), metavar="X", help="Nucleus sampling.  [default: the server's]")
@options.number("--max-tokens", within=(1, 10**7), default=1024, help="Tokens per reply.")
@options.number("--seed", within=options.ANY_SEED, help="Each sample's seed comes from it.  [default: none]")
@click.option("--logprobs/--no-logprobs", default=True, help="Save each token's log-probability.  [default: yes]")
@click.option("--verbalized/--no-verbalized", default=True, help="Ask the model to rate each sample.  [default: yes]")
@options.endpoint_options
@options.json_flag
def command(as_json: bool, **flags: Any) -> Exit:
    from fuzzeval.engine.llm.endpoint import Endpoint
    from fuzzeval.engine.llm.sampling import Sampling
    from fuzzeval.sessions.samples.generation import generate
    from fuzzeval.sessions.samples.sample_file import SampleFile
    from fuzzeval.tui.cli.progress import ProgressDisplay

    out, model, per_task = os.path.expanduser(flags["out"]), flags["model"], flags["per_task"]
    sampling = Sampling(**{field.name: flags[field.name] for field in dataclasses.fields(Sampling)})
    retries = _Retries()
    connection = {"key_env": flags["api_key_env"], "retries": flags["retries"], "timeout_s": flags["timeout"]}
    is_default = click.get_current_context().get_parameter_source("temperature") is ParameterSource.DEFAULT
    optional = ["temperature"] if is_default else []
    with Endpoint(flags["base_url"], model, on_retry=retries.note, optional=optional, **connection) as endpoint:
        tasks, problems = _tasks(flags)
        with SampleFile(out, model, sampling, tasks) as file, ProgressDisplay() as display:
            show_count = display.counter("Generating", "samples")

            def on_progress(done: int, total: int) -> None:
                for warning in retries.warnings():
                    display.close()
                    tell(warning)
                show_count(done, total)

            tell_problems(problems)
            if per_task > 1 and not sampling.temperature:
                tell("Warning: at --temperature 0, a task's samples will be nearly all the same.")
            pace = {"per_task": per_task, "concurrency": flags["concurrency"], "on_progress": on_progress}
            try:
                result = generate(endpoint, sampling, tasks, file, **pace)
            except BaseException as error:
                if file.saved or isinstance(error, KeyboardInterrupt):
                    error.add_note(f"{plural(len(file.saved), 'sample')} saved. Resume with: {_this_command(flags)}")
                raise
    if endpoint.left_out("temperature", sampling.temperature):
        tell(f"Warning: the model refuses the default temperature of {sampling.temperature:g}, so its own was used.")
        flags["temperature"] = None
    if as_json:
        asked = {"model": model, "base_url": endpoint.base_url, "sampling": dataclasses.asdict(sampling)}
        show_json(dataclasses.asdict(result) | asked | {"retries": retries.total, "problems": problems, "out": out})
    else:
        show("\n".join(_describe(result, retries.total, out, flags)))
    return Exit.BAD_INPUT if problems or result.errors else Exit.OK


class _Retries:
    """A log of retries. Any thread adds to it, and the main thread prints the first few and the long ones."""

    def __init__(self) -> None:
        self._noted: deque[tuple[str, float]] = deque()
        self._seen = 0

    @property
    def total(self) -> int:
        return self._seen + len(self._noted)

    def note(self, what: str, wait_s: float) -> None:
        self._noted.append((what, wait_s))

    def warnings(self) -> Iterator[str]:
        while self._noted:
            what, wait_s = self._noted.popleft()
            self._seen += 1
            if self._seen <= _RETRIES_SHOWN or wait_s >= _NOTICEABLE_WAIT_S:
                yield f"Warning: the endpoint {one_line(what)}. Trying again in {wait_s:.1f} s."


def _tasks(flags: Mapping[str, Any]) -> tuple[Sequence[Task], list[str]]:
    from fuzzeval.engine.tasks.sources import load_tasks
    from fuzzeval.tui.cli.progress import ProgressDisplay

    with ProgressDisplay() as display:
        loaded = load_tasks(
            flags["sources"], patterns=flags["patterns"], on_download=display.downloading, fields=flags["field_map"]
        )
    tasks = [task for task in loaded.tasks if task.prompt.strip()]
    unprompted = [
        f"{task.origin} ({task.id}): there is no prompt to show a model. Add `prompt`, or give the benchmark itself."
        for task in loaded.tasks
        if not task.prompt.strip()
    ]
    if not tasks:
        raise InputError(f"No task has a prompt. {unprompted[0]}")
    return tasks, [*loaded.problems, *unprompted]


def _this_command(flags: Mapping[str, Any]) -> str:
    words = as_arguments(*flags["sources"]) + [f"--task={pattern}" for pattern in flags["patterns"]]
    words += options.map_words(flags)
    for option in command.params:
        value = flags.get(option.name or "")
        if value is False:
            words += option.secondary_opts
        elif isinstance(value, str | int | float) and value != option.default:
            words.append(f"{option.opts[0]}{'=' if option.opts[0].startswith('--') else ''}{value}")
    return one_line(command_line("generate", *words))


def _describe(result: GenerationSummary, retries: int, out: str, flags: Mapping[str, Any]) -> Iterator[str]:
    yield f"Samples    {result.samples:,} of {plural(result.tasks, 'task')}, {result.new:,} of them new"
    if result.cut_off:
        yield f"Cut off    {result.cut_off:,} reached --max-tokens or the context's end, and are kept"
    if result.unrated:
        yield f"Unrated    {result.unrated:,} have no readable verbalized score"
    if retries:
        yield f"Retries    {retries:,}"
    if result.errors:
        yield f"Missing    {plural(result.missing, 'sample')}. The same command tries them again"
        errors = [f"{UNDER_A_LABEL}{clipped(task_id, 60)}: {one_line(why)}" for task_id, why in result.errors.items()]
        yield from first_of(errors, _ERRORS_SHOWN)
    temperature = "its own temperature" if flags["temperature"] is None else f"temperature {flags['temperature']:g}"
    yield f"Model      {one_line(flags['model'])}, at {temperature}"
    if flags["seed"] is not None:
        yield f"Seed       {flags['seed']}"
    if result.samples:
        sources = [f"--tasks={source}" for source in flags["sources"]]
        yield f"Wrote      {one_line(out)}"
        yield f"Grade      {one_line(command_line('grade', *as_arguments(out), *sources))}"
