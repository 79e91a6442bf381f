"""Reward functions with the signatures that verl's reward managers call."""

from __future__ import annotations

import dataclasses
import json
import os
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import BadRecord, Record
from fuzzeval.engine.safe_text import one_line
from fuzzeval.engine.tasks import rows
from fuzzeval.engine.tasks.formats.entries import BadRow
from fuzzeval.engine.tasks.in_memory import plain
from fuzzeval.sessions.rewards.link import Link
from fuzzeval.sessions.rewards.messages import Completion, GivenTask, Options, Request, Score
from fuzzeval.sessions.rewards.no_verdict import Warnings, checked_no_verdict
from fuzzeval.sessions.store import codec

_TIME_LIMIT_S = 10.0  # of CPU time for one test, which is the most that verl's own grader allows
_VERLS_OWN = ("reward_router_address", "reward_model_tokenizer")  # It passes these when it also has a reward model.
_links: dict[Options, Link] = {}
_warnings = Warnings()


def compute_score(
    data_source: object, solution_str: str, ground_truth: Any, extra_info: object = None, **options: Any
) -> dict[str, float]:
    """`score`, which is 1 or 0, and `passed_share` for one reply. The options are those of `compute_score_batch`."""
    return compute_score_batch([data_source], [solution_str], [ground_truth], [extra_info], **options)[0]


def compute_score_batch(
    data_sources: Sequence[object],
    solution_strs: Sequence[str],
    ground_truths: Sequence[Any],
    extra_infos: Sequence[object] | None = None,
    *,
    no_verdict: float | None = None,
    time_limit_s: float = _TIME_LIMIT_S,
    language: str = "python",
    session: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    isolation: str | None = None,
    python: str | os.PathLike[str] | None = None,
    **others: object,
) -> list[dict[str, float]]:
    """`score` and `passed_share` for each reply. See docs/reference/rewards.md.

    verl has no way to leave a reply out, so one with no verdict raises InputError, unless `no_verdict` is its score.
    """
    if unknown := [name for name in others if name not in _VERLS_OWN]:
        raise TypeError(f"compute_score has no option `{unknown[0]}`.")
    if isinstance(solution_strs, str) or not all(isinstance(text, str) for text in solution_strs):
        raise TypeError("Each solution must be text, and a batch a list of them.")
    if not len(data_sources) == len(solution_strs) == len(ground_truths):
        counts = f"{len(data_sources):,} data sources and {len(ground_truths):,} ground truths"
        raise InputError(f"There are {counts} for {len(solution_strs):,} solutions. Give one of each for each.")
    if not (isinstance(time_limit_s, int | float) and time_limit_s > 0):
        raise InputError(f"time_limit_s is {time_limit_s!r}. Give a number above 0.")
    given = [
        (str(source or "verl"), _as_json(truth)) for source, truth in zip(data_sources, ground_truths, strict=True)
    ]
    no_verdict, tasks, faults = checked_no_verdict(no_verdict), {}, {}
    for pair in dict.fromkeys(given):
        try:
            tasks[pair] = _task(*pair, language, time_limit_s)
        except InputError as error:
            if no_verdict is None:
                raise
            faults[pair] = Score(error=str(error))
    asked = [
        Completion(tasks[pair].id, str(text)) for pair, text in zip(given, solution_strs, strict=True) if pair in tasks
    ]
    request = Request(asked, {task.id: task for task in tasks.values()}, wants_share=True)
    options = Options.checked(session, jobs, isolation, python, {}, fuzz=False)
    scores = iter((_links.get(options) or _links.setdefault(options, Link(options))).ask(request) if asked else [])
    return [_result(pair[0], faults.get(pair) or next(scores), no_verdict) for pair in given]


def close_scores() -> None:
    """End the processes that `compute_score` started, as this process's exit would. A later call starts them again."""
    for link in list(_links.values()):
        link.close()


def _result(source: str, score: Score, no_verdict: float | None) -> dict[str, float]:
    """verl makes a column of each key, so all the results of a run have the same ones."""
    result = {"score": float(score.passed), "passed_share": score.share}
    if no_verdict is not None:
        _warnings.about(source, score)
        return result | {"has_verdict": 1.0} | ({"score": no_verdict, "has_verdict": 0.0} if score.error else {})
    if score.error:
        raise InputError(
            f"A solution of {source} has no verdict: {score.error}. To score such ones anyway, set `no_verdict`."
        )
    return result


def _as_json(truth: object) -> str:
    """A dataset that pandas has read holds arrays in place of lists."""
    if isinstance(truth, str):
        return truth
    try:
        return json.dumps(truth, default=plain)
    except (TypeError, ValueError) as error:
        raise InputError(f"`ground_truth` is not plain data ({error}). Give it as JSON.") from error


@lru_cache(maxsize=16)  # A prompt's replies mostly come together, and its tests may be megabytes.
def _task(source: str, truth: str, language: str, time_limit_s: float) -> GivenTask:
    """Its id is made from its tests, since a row's `index` need not be unique."""
    task_id = f"{one_line(source)[:60].replace('/', '-')}/{codec.digest_of(truth, language, time_limit_s)[:12]}"
    row = Record({"task_id": task_id, "language": language, "reward_model": {"ground_truth": truth}}, "`ground_truth`")
    entry = next(rows.read_entries([row], "verl"))
    try:
        if isinstance(entry, BadRecord):
            raise InputError(entry.message)
        task = entry.build([])
    except (BadRow, RecursionError) as error:
        raise InputError(f"The `ground_truth` {truth[:60]!r} of {source[:60]!r} cannot be used: {error}.") from error
    if task.harness:
        task = dataclasses.replace(task, harness=dataclasses.replace(task.harness, seconds=float(time_limit_s)))
    return GivenTask.of(task, task)
