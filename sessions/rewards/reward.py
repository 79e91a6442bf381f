"""A reward function with the signature that TRL's trainers call."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.samples.reader import match_task
from fuzzeval.engine.tasks.in_memory import Rows
from fuzzeval.engine.tasks.sources import NAMES
from fuzzeval.sessions.rewards.given import GivenTasks, Source, as_sources, several, warn_of
from fuzzeval.sessions.rewards.link import Link, Stop
from fuzzeval.sessions.rewards.messages import Completion, GivenTask, Options, Request, Score, unknown_task
from fuzzeval.sessions.rewards.no_verdict import Warnings, checked_no_verdict
from fuzzeval.sessions.store.database import FILE_NAME

_ID_COLUMNS = ("task_id", "question_id", "problem_id", "id")


class Reward:
    """Grades a model's completions in jails, on every core. See docs/reference/rewards.md.

    `source` is a session's folder, or whatever `load_tasks` takes. With `partial`, a reward is the share of tests
    passed. `no_verdict` takes the place of None. `session` is a folder in which the completions are saved,
    for `fuzzeval-tui open` to show.
    """

    def __init__(
        self,
        source: Source,
        *,
        partial: bool = False,
        no_verdict: float | None = None,
        session: str | os.PathLike[str] | None = None,
        only: str | Sequence[str] = (),
        map: Mapping[str, str] | None = None,
        fuzz: bool = True,
        target: int | None = None,
        seed: int | None = None,
        jobs: int | None = None,
        isolation: str | None = None,
        python: str | os.PathLike[str] | None = None,
    ) -> None:
        self.__name__ = "fuzzeval"  # TRL logs a reward under its function's name.
        self._partial, self._only, self._fields = partial, several(only), dict(map) if map else None
        self._sources = as_sources([source])
        if folder := _session_among(self._sources):
            if session is not None and Path(session).expanduser().resolve() != Path(folder).resolve():
                raise InputError(f"{folder} is a session, and rewards are saved in it. Leave out `session`.")
            session, self._sources = folder, []
        settings = {name: value for name, value in (("target", target), ("seed", seed)) if value is not None}
        self._link = Link(Options.checked(session, jobs, isolation, python, settings, fuzz=fuzz))
        self._tasks: GivenTasks | None = None
        self._no_verdict, self._warnings = checked_no_verdict(no_verdict), Warnings()
        if self._sources:
            if clash := self._given_tasks().clash:
                raise InputError(f"{clash}. Give each its own `task_id`, so that no completion gets another's tests.")
            warn_of(self._given_tasks().problems)
            self._sources = [_absolute(one) for one in self._sources]  # A copy may load them from another folder.
        if session is not None:  # A session that cannot be used is refused now, and not after the first batch.
            self._link.ask(Request([], {}))

    def __getstate__(self) -> dict[str, Any]:
        """A copy loads its tasks and starts its processes when it is first called."""
        return vars(self) | {"_tasks": None}

    def __call__(
        self, prompts: Sequence[Any] | None = None, completions: Sequence[Any] | None = None, **others: Any
    ) -> list[float | None]:
        """A reward for each completion, or None where there is no verdict. `task_id` lists each one's task."""
        return self._rewards(prompts, completions, others, Stop())

    async def acall(
        self, prompts: Sequence[Any] | None = None, completions: Sequence[Any] | None = None, **others: Any
    ) -> list[float | None]:
        """The same as a coroutine, which TRL runs beside its other asynchronous rewards."""
        import asyncio

        stop = Stop()
        try:
            return await asyncio.to_thread(self._rewards, prompts, completions, others, stop)
        finally:  # It may have been cancelled.
            stop.set()

    def _rewards(
        self, prompts: object, completions: object, others: Mapping[str, Any], stop: Stop
    ) -> list[float | None]:
        texts = [_text_of(one, at) for at, one in enumerate(_listed("completions", completions))]
        column = next((name for name in _ID_COLUMNS if name in others), "")
        if not column:
            raise InputError("The reward needs `task_id`, with each completion's task. Give the dataset that column.")
        names = _names(_listed(column, others[column], len(texts)))
        before = [""] * len(texts) if prompts is None else _listed("prompts", prompts, len(texts))
        tasks, faults = self._tasks_named(dict.fromkeys(names.values()))
        asked = {
            at: Completion(
                tasks[name].id if tasks else name, texts[at], before[at] if isinstance(before[at], str) else ""
            )
            for at, name in names.items()
            if name not in faults
        }
        step = getattr(others.get("trainer_state"), "global_step", None)
        given = {task.id: task for task in tasks.values()}
        request = Request(
            list(asked.values()), given, self._partial, self._partial, step if type(step) is int else None
        )
        scores = dict(zip(asked, self._link.ask(request, stop) if asked else [], strict=True))
        scores |= {at: Score(error=faults[name]) for at, name in names.items() if name in faults}
        for at, score in scores.items():
            self._warnings.about(names[at], score)
        _log_metrics(list(scores.values()), others.get("log_metric"))
        rewards = {at: self._no_verdict if score.error else score.reward(self._partial) for at, score in scores.items()}
        return [rewards.get(at) for at in range(len(texts))]

    def close(self) -> None:
        """End its processes. A later call starts them again."""
        self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _given_tasks(self) -> GivenTasks:
        """Two threads may both load them, which is harmless."""
        self._tasks = self._tasks or GivenTasks(self._sources, self._only, self._fields)
        return self._tasks

    def _tasks_named(self, names: Iterable[str]) -> tuple[dict[str, GivenTask], dict[str, str]]:
        """By name, the tasks to send, and why the others' rows gave none. A session's tasks are known to it."""
        tasks, faults = {}, {}
        for name in names if self._sources else ():
            known = self._given_tasks()
            if key := match_task(name, known.__contains__):
                task = known.as_given(key)
                tasks[name] = GivenTask.of(task, known.decided(task), known.source_names[key])
            elif key := match_task(name, known.faults.__contains__):
                faults[name] = known.faults[key]
            else:
                where = ", ".join(one if isinstance(one, str) else one.name for one in self._sources)
                raise unknown_task(name, where, known.as_given(next(iter(known.source_names))).id)
        return tasks, faults


def _names(task_ids: list[Any]) -> dict[int, str]:
    """By position, for the rows that have a task. A data frame writes None as NaN, and its whole numbers as floats."""
    named = {at: one for at, one in enumerate(task_ids) if one is not None and one == one}
    return {at: str(int(one) if isinstance(one, float) and one.is_integer() else one) for at, one in named.items()}


def _log_metrics(scores: list[Score], log_metric: Callable[..., object] | None) -> None:
    """Every process of a trainer must log the same names."""
    counts = {
        "false_passes": sum(score.base_passed and not score.passed for score in scores),
        "no_verdict": sum(bool(score.error) for score in scores),
        "no_suite": sum(bool(score.no_suite) for score in scores),
    }
    if callable(log_metric):
        for name, count in counts.items():
            log_metric(f"fuzzeval/{name}", count / max(1, len(scores)))


def _is_a_name(source: str) -> bool:
    return source.partition(":")[0].strip().lower() in NAMES


def _session_among(sources: list[str | Rows]) -> str:
    """A name such as `demo` means the benchmark even beside a folder of that name, as it does to the commands."""
    if len(sources) != 1 or not isinstance(source := sources[0], str) or _is_a_name(source):
        return ""
    path = Path(source).expanduser()
    folder = path.parent if path.name == FILE_NAME else path
    return str(folder) if (folder / FILE_NAME).is_file() else ""


def _absolute(source: str | Rows) -> str | Rows:
    is_a_path = isinstance(source, str) and not _is_a_name(source)
    return os.path.abspath(os.path.expanduser(str(source))) if is_a_path else source


def _listed(name: str, given: object, count: int | None = None) -> list[Any]:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise TypeError(f"`{name}` must be a list with an item for each completion, and not {type(given).__name__}.")
    items = list(given.tolist() if hasattr(given, "tolist") else given)
    if count is not None and len(items) != count:
        raise InputError(f"`{name}` has {len(items):,} items for {count:,} completions. Give one for each.")
    return items


def _text_of(completion: object, at: int) -> str:
    """All that the assistant said, so that code counts though a tool's result and a last remark follow it."""
    if isinstance(completion, str):
        return str(completion)
    messages = [completion] if isinstance(completion, Mapping) else completion
    if not isinstance(messages, Sequence) or not all(isinstance(message, Mapping) for message in messages):
        raise TypeError(f"completions[{at}] must be text or a list of messages, and not {type(completion).__name__}.")
    said = (message.get("content") for message in messages if message.get("role", "assistant") == "assistant")
    return "\n\n".join(filter(None, map(_text_in, said)))


def _text_in(content: object) -> str:
    """A message's content may be a list of parts, or None beside a call of a tool."""
    if isinstance(content, list):
        return "".join(_text_in(part.get("text") if isinstance(part, Mapping) else part) for part in content)
    return content if isinstance(content, str) else ""
