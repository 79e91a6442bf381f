"""What the user has chosen for a new session, and the command that does the same."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

import click

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.grade import HUNTS_BY_DEFAULT
from fuzzeval.engine.model.suite import Settings
from fuzzeval.sessions.store import pythons
from fuzzeval.sessions.store.database import FILE_NAME
from fuzzeval.tui.cli.commands import COMMANDS, command_named
from fuzzeval.tui.cli.output import as_arguments, flag_words

_DEFAULTS = Settings()


@dataclass(frozen=True, slots=True)
class Setting:
    """One flag of `run` or `grade`, as the start screen offers it."""

    flag: str
    label: str
    default: str
    about: str
    repeats: bool = False
    is_switch: bool = False
    for_samples: bool = False  # It means nothing without them.
    changes_preview: bool = False


TASKS = Setting(
    "--tasks",
    "tasks",
    "the demo",
    "Where the tasks come from: a benchmark, a file, a folder or a function of your own.",
    repeats=True,
    changes_preview=True,
)
SAMPLES = Setting(
    "--samples",
    "samples",
    "none",
    "Files of model-written programs to grade. You can also add them later.",
    repeats=True,
    changes_preview=True,
)
SECOND_REFERENCES = Setting(
    "--second-reference",
    "second reference",
    "none",
    "Other solutions to the same tasks. A test that they answer differently is put to you as a dispute.",
    repeats=True,
    changes_preview=True,
)
SESSION = Setting(
    "--session",
    "session folder",
    "a new one",
    "Where everything is saved. By default it is new, in your data folder. A session that exists is resumed.",
    changes_preview=True,
)
SETTINGS = (
    TASKS,
    SAMPLES,
    Setting(
        "--task",
        "only tasks",
        "all",
        "A task's id, or a pattern such as HumanEval/1*. For more than one, use 'add another'.",
        repeats=True,
        changes_preview=True,
    ),
    Setting("--target", "tests per task", str(_DEFAULTS.target), "How many tests to make for each task."),
    Setting("--time-budget", "seconds per task", f"{_DEFAULTS.time_budget_s:g}", "The most time for each task."),
    Setting("--seed", "seed", str(_DEFAULTS.seed), "The same seed gives the same tests."),
    Setting(
        "--no-hunt" if HUNTS_BY_DEFAULT else "--hunt",
        "hunt",
        "yes" if HUNTS_BY_DEFAULT else "no",
        "Whether to search further for an input that breaks each sample that passes every test.",
        is_switch=True,
        for_samples=True,
    ),
    Setting(
        "--no-fuzz",
        "make new tests",
        "yes",
        "With no, samples are graded on just the tests that come with the tasks.",
        is_switch=True,
        for_samples=True,
    ),
    Setting(
        "--max-execs", "calls per task", str(_DEFAULTS.max_execs), "The most calls of each task's reference solution."
    ),
    Setting("--depth", "depth", str(_DEFAULTS.depth), "Tries this many times as many inputs for each test kept."),
    SESSION,
    SECOND_REFERENCES,
    Setting(
        "--map",
        "tasks' fields",
        "the usual names",
        "Where a file's rows keep a part of a task, as in reference=solution.code.",
        repeats=True,
        changes_preview=True,
    ),
    Setting(
        "--field",
        "samples' field",
        "a usual name",
        "The field that holds each sample's program, as in choices.0.text.",
        for_samples=True,
        changes_preview=True,
    ),
)


@dataclass(slots=True)
class Plan:
    """The values chosen for each setting. A switch that is turned from its default holds one."""

    values: dict[Setting, list[str]] = field(default_factory=lambda: {setting: [] for setting in SETTINGS})

    @property
    def settings(self) -> list[Setting]:
        return [setting for setting in SETTINGS if self.values[SAMPLES] or not setting.for_samples]

    @property
    def sources(self) -> list[str]:
        """None are needed for samples, whose ids name a benchmark, or for a session that exists."""
        resumes = any(os.path.isfile(os.path.join(folder, FILE_NAME)) for folder in self.values[SESSION])
        return self.values[TASKS] or ([] if self.values[SAMPLES] or resumes else ["demo"])

    def put(self, setting: Setting, text: str, in_place_of: str = "") -> None:
        """An empty text takes the value away. Raises InputError for one that the command would refuse."""
        if text and not setting.is_switch:
            try:
                command_named("").make_context("fuzzeval-tui", [f"{setting.flag}={text}"] * (setting is not TASKS))
            except click.UsageError as error:
                raise InputError(error.message) from error
        old = self.values[setting]
        new = [text if value == in_place_of else value for value in old] if in_place_of else [*old, text]
        self.values[setting] = list(dict.fromkeys(filter(None, new if setting.repeats else [text])))

    def app_words(self, *, for_preview: bool = False) -> list[str]:
        """The arguments of plain `fuzzeval-tui`. A preview needs only those that choose what is read."""
        sources = [f"./{source}" if source in COMMANDS else source for source in as_arguments(*self.sources)]
        samples = [word for path in self.values[SAMPLES] for word in flag_words(SAMPLES.flag, path)]
        return [*sources, *samples, *self._flags(for_preview)]

    def shell_words(self) -> list[str]:
        """The same work without the app. Only the app gives the demo its samples."""
        if samples := self.values[SAMPLES]:
            sources = [word for source in self.sources for word in flag_words(TASKS.flag, source)]
            return ["grade", *as_arguments(*samples), *sources, *self._flags()]
        return self.app_words() if self.sources == ["demo"] else ["run", *self.app_words()]

    def _flags(self, for_preview: bool = False) -> list[str]:
        words: list[str] = []
        for setting in self.settings:
            if setting not in (TASKS, SAMPLES) and (setting.changes_preview or not for_preview):
                for value in self.values[setting]:
                    words += [setting.flag] if setting.is_switch else flag_words(setting.flag, value)
        python = os.environ.get(pythons.VARIABLE)
        return words + (flag_words("--python", python) if python and not for_preview else [])
