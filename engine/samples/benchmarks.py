"""Working out which named benchmarks some samples are for. If the samples do not show it, the user is asked."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import nullcontext, suppress

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.samples.reader import HUMANEVAL_NUMBERS, NAMED_DATASETS, Sample, dataset_and_number
from fuzzeval.engine.source.python import parse
from fuzzeval.engine.tasks.downloads import OnDownload
from fuzzeval.engine.tasks.formats.mbpp import SPLITS, number_of
from fuzzeval.engine.tasks.sources import load_tasks

_SANITIZED, _FULL = "mbpp", "mbpp-full"
_CHOICES = (
    "Give --tasks mbpp for the sanitized set (427 tasks), or --tasks mbpp-full for the original one (974). "
    "EvalPlus's version of the sanitized set is --tasks mbpp+."
)
# Now and then a model writes the other set's name for a function, as most differ only in letter case.
_CLEAR_MAJORITY = 0.9
_ONLY_IN_FULL = {*range(21, 56), *range(810, 975)}  # The widest stretches of ids that the sanitized set leaves out.
_MANY_IDS = 100  # The sanitized set has 44% of the ids, so this many do not all fall inside it by chance.
_ByNumber = Mapping[int, Task]


def sources_for(
    task_ids: Collection[str], samples: Callable[[], Iterable[Sample]], on_download: OnDownload | None = None
) -> list[str]:
    """`samples` is called only for MBPP, which has two sets. Raises InputError if they do not show which."""
    named = {task_id: dataset_and_number(task_id) for task_id in task_ids}
    datasets = {dataset.partition("/")[0] for dataset, _ in named.values()}
    numbers = {
        task_id: number
        for task_id, (dataset, number) in named.items()
        if dataset in ("", "mbpp") and number is not None and number < SPLITS["train"].stop
    }
    sources = [name for name in NAMED_DATASETS if name in datasets]
    if _SANITIZED in sources:
        sources[sources.index(_SANITIZED)] = _mbpp_set(numbers, samples, on_download, is_named=True)
    elif any(number not in HUMANEVAL_NUMBERS for number in numbers.values()):
        sources.append(_mbpp_set(numbers, samples, on_download, is_named=False))
    return [source for source in sources if source]


def _mbpp_set(
    numbers: Mapping[str, int], samples: Callable[[], Iterable[Sample]], on_download: OnDownload | None, is_named: bool
) -> str:
    """Empty if the ids are bare numbers, and no sample defines MBPP's function of that number."""
    wanted = set(numbers.values())
    sets: dict[str, _ByNumber] = {}
    if wanted & _ONLY_IN_FULL:
        sets[_FULL], outside = _by_number(_FULL, on_download), sorted(wanted & _ONLY_IN_FULL)
        if wanted - _ONLY_IN_FULL:
            with suppress(InputError):  # It can only show that the samples are mixed.
                sets[_SANITIZED] = _by_number(_SANITIZED, on_download)
    else:
        sets[_SANITIZED] = _by_number(_SANITIZED, on_download)
        outside = sorted(wanted - sets[_SANITIZED].keys())
        # Enough ids settle it on a machine that has no way to get the other set.
        with suppress(InputError) if len(wanted) >= _MANY_IDS and not outside else nullcontext():
            sets[_FULL] = _by_number(_FULL, on_download)
    votes: Counter[str] = Counter()
    defines_any = False
    for sample in samples():
        number = numbers.get(sample.task_id, -1)
        offered = {name: tasks[number] for name, tasks in sets.items() if number in tasks}
        fitting = [name for name, task in offered.items() if _defines(sample.text, task.called_name)]
        defines_any = defines_any or bool(fitting)
        if len(offered) == 2 and len(fitting) == 1:
            votes.update(fitting)
    if not is_named and not defines_any:
        return ""
    if votes:
        name, count = votes.most_common(1)[0]
        if count >= _CLEAR_MAJORITY * votes.total() and (name == _FULL or not outside):
            return name
        why = f"{votes[_SANITIZED]:,} name their functions as the sanitized set does, and "
        why += f"{votes[_FULL]:,} as the original does" if votes[_FULL] else f"only the original has task {outside[0]}"
        raise InputError(f"The samples fit neither of MBPP's two sets: {why}. {_CHOICES}")
    if outside:
        return _FULL
    if len(wanted) >= _MANY_IDS:
        return _SANITIZED
    if differing := [at for at in sorted(wanted) if not _alike(sets[_SANITIZED][at], sets[_FULL].get(at))]:
        raise InputError(
            f"The samples fit both of MBPP's sets, whose tests or references differ, as in MBPP/{differing[0]}. "
            f"{_CHOICES}"
        )
    return _SANITIZED


def _by_number(source: str, on_download: OnDownload | None) -> _ByNumber:
    try:
        tasks = load_tasks([source], on_download=on_download).tasks
    except InputError as error:
        error.add_note(f"Both of MBPP's sets are read to see which the samples are for. {_CHOICES}")
        raise
    return {number_of(task.id) or 0: task for task in tasks}


def _defines(text: str, function: str) -> bool:
    return bool(re.search(rf"def[ \t]+{re.escape(function)}\b|\b{re.escape(function)}[ \t]*=(?!=)", text))


def _alike(one: Task, other: Task | None) -> bool:
    def code(task: Task) -> list[str]:
        return [ast.dump(tree) if (tree := parse(text)) else text for text in (task.reference, task.base_tests)]

    return other is not None and code(one) == code(other)
