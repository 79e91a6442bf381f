"""The formats of task files. To add one, write a module that defines a `FORMAT`, and list it here."""

from importlib import import_module

from fuzzeval.engine.tasks.formats.entries import TaskFormat

# The first format that owns a row reads it, so one with more particular fields goes before a more general one.
_MODULES = (
    "leetcode",
    "bigcodebench",
    "classeval",
    "humaneval_pro",
    "kodcode",
    "cforge",
    "contests",
    "multipl_e",
    "mbpp",
    "evalplus",
    "plain",
    "humaneval",
    "suites",
)
FORMATS: tuple[TaskFormat, ...] = tuple(import_module(f"{__package__}.{name}").FORMAT for name in _MODULES)
