"""The summary that `grade` prints, as text or as JSON."""

from __future__ import annotations

import dataclasses
import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from fuzzeval.engine.guest.values.readable import readable_input
from fuzzeval.engine.libraries import command_to_install
from fuzzeval.engine.percentages import percent
from fuzzeval.engine.safe_text import one_line, plural
from fuzzeval.sessions.samples.comparing import sentence
from fuzzeval.sessions.samples.results import Report, Ungraded
from fuzzeval.sessions.samples.safety import AUDIT_NAMES, Safety
from fuzzeval.sessions.samples.scoring import Scores, main_standard, standards_of, with_interval
from fuzzeval.sessions.store.grades import SampleRow
from fuzzeval.tui.cli.output import UNDER_A_LABEL, clipped, closing_lines, columns, command_line, listed

_IDS_SHOWN = 8
_VALUE_CHARS = 100
_REASON_CHARS = 300
_PROSE_CHARS = 100


def document(report: Report, out: str | None) -> dict[str, Any]:
    fields = dataclasses.asdict(report)
    fields["examples"] = [
        {"task_id": row.task_id, "model": row.model, "sample": row.number, **example["grade"]}
        | {"replay": _replay_command(report, row)}
        for row, example in zip(report.examples, fields["examples"], strict=True)
    ]
    memory = {name: getattr(report.safety, name, None) for name in ("msc", "msc_pass_at_k")}
    return {**fields.pop("scores"), **memory, **fields, "out": out}


def describe(report: Report, out: str | None) -> Iterator[str]:
    yield from _examples(report)
    yield from listed("Not graded, and in no score:", _errors(report))
    modules = [f"{name}: {plural(samples, 'sample')}" for name, samples in report.unknown_modules.items()]
    heading = "Failed, as they import no known library. If one is real, install it and use a new session:"
    yield from listed(heading, modules)
    yield from listed("Tasks to know about:", [f"{note.task_id}: {note.reason}" for note in report.notes])
    unhunted = [f"{plural(samples, 'sample')}: {reason}" for reason, samples in report.not_hunted.items()]
    yield from listed("Passed, and could not be hunted on:", unhunted)
    yield from _table(report)
    yield from _differences(report)
    verdicts = ", ".join(f"{number:,} {verdict}" for verdict, number in report.verdicts.items())
    yield f"Samples    {report.scores.samples:,} for {plural(report.scores.tasks, 'task')}: {verdicts or 'none graded'}"
    if report.caught_by_hunt is not None:
        yield f"Hunt       {plural(report.caught_by_hunt, 'sample')} caught by the hunt, and by no test"
    if report.scores.ungraded:
        yield f"No verdict {plural(report.scores.ungraded, 'sample')}, left out of every score"
    if command := command_to_install(report.missing_modules, report.python, report.isolation):
        yield f"Install    {command}"
        otherwise = "" if report.isolation == "container" else ", or give --python an environment that has them"
        yield f"{UNDER_A_LABEL}and give this command again{otherwise}"
    if report.safety:
        yield from _safety(report.safety)
    if report.lints:
        yield f"Lint       {plural(report.lints, 'sample')} with findings"
    if report.sources:
        yield f"Source     {one_line(', '.join(report.sources))}"
    if report.unfuzzed and report.scores.pass_at_k["fuzzed"]:
        yield f"Not fuzzed {plural(report.unfuzzed, 'task')}: `fuzzed` and `strict` add only the source's own inputs"
    if report.missing:
        yield f"Missing    {plural(len(report.missing), 'task')} with no sample, in no score: {_named(report.missing)}"
    if report.unknown:
        strays = plural(sum(report.unknown.values()), "sample")
        yield f"Unknown    {strays} for no known task (give more --tasks): {_named(report.unknown)}"
    if report.left_out:
        yield f"Left out   {plural(report.left_out, 'sample')}, by --task"
    yield from closing_lines(report, out)


def _errors(report: Report) -> list[str]:
    by_error: defaultdict[str, list[Ungraded]] = defaultdict(list)
    for one in report.errors:
        by_error[one.error].append(one)
    return [
        f"{_named([one.task_id for one in group], 3)}: {plural(sum(one.samples for one in group), 'sample')}: {error}"
        for error, group in by_error.items()
    ]


def _safety(safety: Safety) -> Iterator[str]:
    tools = ", ".join(f"{number:,} by {AUDIT_NAMES[tool]}" for tool, number in safety.audited.items())
    yield f"Audited    {tools or 'none'}" + (
        f"; {safety.unaudited:,} could not be, and count as unsafe" if safety.unaudited else ""
    )
    kinds = ", ".join(f"{number:,} {kind}" for kind, number in safety.faults.items())
    yield f"Unsafe     {plural(safety.unsafe, 'sample')}, of which {safety.unsafe_passes:,} pass" + (
        f": {kinds}" if kinds else ""
    )
    if safety.unsafe_tasks:
        yield f"           passing, but unsafe: {_named(safety.unsafe_tasks)}"
    if safety.msc is not None:
        passes = "".join(f", MSC-pass@{k} {percent(share)}" for k, share in safety.msc_pass_at_k.items())
        yield f"Memory     MSC {percent(safety.msc)}{passes}"


def _examples(report: Report) -> Iterator[str]:
    if not report.examples:
        return
    more = report.false_passes > len(report.examples)
    such_as = ", such as" if more else ""
    yield f"Passes the base tests, fails ours: {plural(report.false_passes, 'sample')}{such_as}"
    for row in report.examples:
        caught = ", caught by the hunt" if row.grade and row.grade.is_caught_by_hunt else ""
        yield f"  {one_line(row.task_id)}, sample {row.number} of {one_line(row.model)}{caught}"
        if row.grade and (failure := row.grade.failure):
            yield f"    input     {clipped(readable_input(failure.input, failure.kwargs), _VALUE_CHARS)}"
            yield f"    expected  {clipped(failure.expected, _VALUE_CHARS)}"
            yield f"    actual    {clipped(failure.actual, _VALUE_CHARS)}"
        elif row.grade:
            yield f"    {clipped(row.grade.detail, _REASON_CHARS)}"
        yield f"    {one_line(_replay_command(report, row))}"
    yield ""


def _replay_command(report: Report, row: SampleRow) -> str:
    words = [f"--task={row.task_id}", f"--model={row.model}", f"--sample={row.number}"]
    return command_line("replay", report.session, *words)


def _table(report: Report) -> Iterator[str]:
    groups = [group for split in (report.models, report.datasets) if len(split) > 1 for group in split.items()]
    if len(report.models) > 1 and len(report.datasets) > 1:  # A benchmark's score over several models says little.
        groups = [
            (f"{model}, {dataset}", scores)
            for model, own in report.models_by_dataset.items()
            for dataset, scores in (own | {"all": report.models[model]} if len(own) > 1 else own).items()
        ]
    groups.append(("all" if groups else next(iter(report.datasets), ""), report.scores))
    if not (standards := standards_of(scores for _, scores in groups)):
        return
    rows = [["", "", *standards, "left out"], *(row for group in groups for row in _rows(*group, standards))]
    yield from columns(rows if report.scores.ungraded else [row[:-1] for row in rows])
    yield "Percentages, with 95% intervals over tasks."
    if not all(scores.pass_at_k["fuzzed"] for _, scores in groups if scores.samples):
        yield "There is no `fuzzed` or `strict` score where the tasks have no tests beyond their base ones."
    yield ""


def _differences(report: Report) -> Iterator[str]:
    """Each pair of models at the lowest k. The JSON has every k and standard."""
    if not report.differences:
        return
    main = main_standard({one.standard for one in report.differences}), min(one.k for one in report.differences)
    for one in report.differences:
        if (one.standard, one.k) == main:
            text = sentence(one, (clipped(one.model, 60), clipped(one.against, 60)))
            yield from textwrap.wrap(text, _PROSE_CHARS, subsequent_indent="  ", break_on_hyphens=False)
    yield ""


def _rows(name: str, scores: Scores, standards: Sequence[str]) -> Iterator[list[str]]:
    left_out = f"{scores.ungraded:,} of {scores.samples + scores.ungraded:,}"
    for place, k in enumerate(scores.pass_at_k["base"] if scores.samples else ["1"]):
        cells = [with_interval(scores, standard, k) for standard in standards]
        yield ["" if place else clipped(name, 40), f"pass@{k}", *cells, "" if place else left_out]


def _named(ids: Collection[str], most: int = _IDS_SHOWN) -> str:
    shown = [clipped(task_id, 60) for task_id in list(ids)[:most]]
    return ", ".join([*shown, "…"] if len(ids) > most else shown)
