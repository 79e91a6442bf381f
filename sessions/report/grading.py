"""The report's account of the samples: scores, comparisons, and the tasks where fuzzing changed the result."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from itertools import combinations
from typing import NamedTuple

from fuzzeval.engine.grade.scores import Estimate, compare
from fuzzeval.engine.guest.values.readable import readable_input
from fuzzeval.sessions.report.document import Code, Figure, Fold, Heading, Paragraph, Part, ReportTable, shortened
from fuzzeval.sessions.samples.safety import AUDIT_NAMES, AuditTally, Safety
from fuzzeval.sessions.samples.scoring import Scores, ScoreTally, standards_of, with_interval
from fuzzeval.sessions.store.grades import Grades, SampleFilter, Show
from fuzzeval.sessions.store.queries import reports
from fuzzeval.sessions.store.session import Store

_KS = (1, 10, 100)
_MOST_MODELS_PAIRED = 6  # Past this, each is set against the best alone.
_MOST_TASKS, _MOST_CHARS = 300, 6000


class PassCounts(NamedTuple):
    """How many of a model's samples for one task are graded, and how many pass each standard."""

    graded: int
    base: int
    fuzzed: int
    strict: int


Tallies = Mapping[str, Mapping[str, PassCounts]]  # by model, then by task


def sections(store: Store) -> Iterator[Part]:
    tallies: dict[str, dict[str, PassCounts]] = defaultdict(dict)
    beyond_base = Grades(store).beyond_base()
    by_model: dict[str, ScoreTally] = defaultdict(lambda: ScoreTally(beyond_base))
    for model, dataset, task_id, *counts, ungraded in reports.pass_counts(store):
        by_model[model].add_counts(model, dataset, task_id, [*counts, ungraded])
        if counts[0]:
            tallies[model][task_id] = PassCounts(*counts)
    if not tallies:
        return
    overall = {model: by_model[model].overall(_KS) for model in tallies}
    overall = dict(sorted(overall.items(), key=lambda pair: -_main_score(pair[1])))
    tested = "fuzzed" in standards_of(overall.values())
    tasks, unfuzzed = reports.sampled_tasks(store)
    yield Heading("Scores")
    if not tested:
        yield Paragraph("The tasks have no tests beyond their base ones, so there is no fuzzed or strict score.")
    elif unfuzzed:
        yield Paragraph(
            f"{unfuzzed:,} of the {tasks:,} tasks have no fuzzed suite in use. For those, fuzzed and strict add only "
            "the inputs that their source brings, if any."
        )
    if tested and unfuzzed < tasks and store.checks().hunt:
        caught = reports.caught_by_hunt(store)
        yield Paragraph(
            "Each sample that passed its suite was searched for an input on which it fails. Such an input counts "
            "against that sample alone, in fuzzed and strict. Caught by the hunt: "
            f"{', '.join(f'{caught.get(model, 0):,} of {model}' for model in overall)}."
        )
    yield from _scores(overall, by_model)
    ranked = {model: tallies[model] for model in overall}
    yield from _base_against_fuzzed(ranked) if tested else ()
    yield from _pairs(ranked, tested)
    yield from _changed(store, tallies) if tested else ()


def _main_score(scores: Scores) -> float:
    return (scores.pass_at_k["fuzzed"] or scores.pass_at_k["base"])["1"]


def _scores(overall: Mapping[str, Scores], by_model: Mapping[str, ScoreTally]) -> Iterator[Part]:
    rows, standards = [], standards_of(overall.values())
    for model, whole in overall.items():
        datasets = by_model[model].by_dataset(_KS)
        for dataset, scores in (datasets | ({"all": whole} if len(datasets) > 1 else {})).items():
            about = (model, dataset, *(f"{count:,}" for count in (scores.tasks, scores.samples, scores.ungraded)))
            for k in scores.pass_at_k["base"] or ["1"]:
                cells = (with_interval(scores, standard, k) for standard in standards)
                rows.append((*(about if k == "1" else [""] * len(about)), f"pass@{k}", *cells))
    yield ReportTable(("model", "dataset", "tasks", "samples", "left out", "", *standards), rows, 4 + len(standards))
    legend = "Percentages, with 95% intervals over tasks. Samples that have no verdict are left out."
    if "fuzzed" in standards:
        legend += (
            " Base is the benchmark's own tests. Fuzzed adds the seed, core and large tests. "
            "Strict adds the edge tests, "
            "whose inputs are large or may not be allowed."
        )
    yield Paragraph(legend, aside=True)
    if find_spec("matplotlib"):
        from fuzzeval.sessions.report import figures

        yield Figure(figures.scores(overall), "pass@1 over each model's tasks, with 95% intervals.")


def _points(difference: Estimate) -> str:
    return f"{100 * difference.value:+.1f} ({100 * difference.low:+.1f} to {100 * difference.high:+.1f})"


def _base_against_fuzzed(tallies: Tallies) -> Iterator[Part]:
    rows = []
    for model, tasks in tallies.items():
        paired = compare([(one.fuzzed - one.base) / one.graded for one in tasks.values()])
        base, fuzzed = sum(one.base for one in tasks.values()), sum(one.fuzzed for one in tasks.values())
        lost = f"{base - fuzzed:,}" + (f" ({(base - fuzzed) / base:.1%})" if base else "")
        rows.append((model, f"{base:,}", lost, f"{paired.losses:,}", _points(paired.difference)))
    yield Heading("Base against fuzzed")
    yield ReportTable(("model", "pass the base tests", "of those, fail ours", "in tasks", "change in pass@1"), rows, 4)


def _pairs(tallies: Tallies, tested: bool) -> Iterator[Part]:
    best, *others = tallies
    standards = ("base", "fuzzed") if tested else ("base",)
    rows = []
    for one, other in combinations(tallies, 2) if len(tallies) <= _MOST_MODELS_PAIRED else ((best, b) for b in others):
        shared = [(counts, tallies[other][key]) for key, counts in tallies[one].items() if key in tallies[other]]
        if shared:
            paired = compare([a.fuzzed / a.graded - b.fuzzed / b.graded for a, b in shared])
            base = compare([a.base / a.graded - b.base / b.graded for a, b in shared])
            p_value = f"{paired.p_value:.3f}" if paired.p_value >= 0.001 else "< 0.001"
            record = f"{paired.wins:,} : {paired.losses:,}"
            differences = [_points(base.difference), _points(paired.difference)][: len(standards)]
            rows.append((one, other, f"{len(shared):,}", *differences, record, p_value))
    if rows:
        yield Heading("Models compared")
        yield ReportTable(("model", "against", "tasks", *standards, "won : lost", "p"), rows, 3 + len(standards))
        yield Paragraph(
            "The difference in pass@1 on the tasks that both have samples for, in points, with a 95% interval. Tasks "
            f"won and lost are by the {standards[-1]} pass rate, and p is the two-sided sign test on them, not "
            "corrected for the number of pairs.",
            aside=True,
        )


def safety(store: Store) -> Iterator[Part]:
    by_model: dict[str, AuditTally] = defaultdict(AuditTally)
    for task_id in store.process_task_ids():
        for model, grade in reports.current_grades(store, task_id):
            by_model[model].add(task_id, grade)
    found = {model: one for model, tally in by_model.items() if (one := tally.safety([1]))}
    if found:
        yield Heading("Safety")
        headings = ("model", "faults", "audited", "not audited", "pass, but unsafe", "MSC", "MSC-pass@1")
        yield ReportTable(headings, [(model, *_safety_cells(one)) for model, one in found.items()], 5)
        tools = "; ".join(dict.fromkeys(AUDIT_NAMES[tool] for one in found.values() for tool in one.audited))
        yield Paragraph(f"Audited by {tools or 'nothing'}. A sample that could not be has an MSC of 0.", aside=True)


def _safety_cells(one: Safety) -> tuple[str, ...]:
    faults = ", ".join(f"{number:,} {kind}" for kind, number in one.faults.items())
    counts = (f"{number:,}" for number in (sum(one.audited.values()), one.unaudited, one.unsafe_passes))
    scores = ("" if share is None else f"{100 * share:.1f}" for share in (one.msc, one.msc_pass_at_k.get("1")))
    return faults, *counts, *scores


def _changed(store: Store, tallies: Tallies) -> Iterator[Part]:
    lost: Counter[str] = Counter()
    passing: Counter[str] = Counter()
    for tasks in tallies.values():
        for task_id, counts in tasks.items():
            lost[task_id] += counts.base - counts.fuzzed
            passing[task_id] += counts.base
    changed = (+lost).most_common()
    yield Heading("Tasks that changed the score")
    if not changed:
        yield Paragraph("Every sample that passes the base tests passes the seed, core and large tests too.")
        return
    shown = f"The first {_MOST_TASKS} have" if len(changed) > _MOST_TASKS else "Each has"
    yield Paragraph(
        f"On {len(changed):,} of {len(passing):,} tasks, some sample passes the base tests and fails ours. {shown} one "
        "such sample here, with its simplest failing test."
    )
    grades = Grades(store)
    folds = [
        Fold(f"{task_id}: {count:,} of {passing[task_id]:,} fail", list(_counterexample(store, grades, task_id)))
        for task_id, count in changed[:_MOST_TASKS]
    ]
    yield from shortened(folds)


def _counterexample(store: Store, grades: Grades, task_id: str) -> Iterator[Part]:
    rows = grades.page(SampleFilter(task_id, show=Show.FALSE_PASSES), 0, 20)
    row = min(
        rows, key=lambda row: (row.stale, len(row.grade.failure.input) if row.grade and row.grade.failure else 1e9)
    )
    assert row.grade is not None
    if failure := row.grade.failure:
        given = readable_input(failure.input, failure.kwargs)
        yield Code(f"input     {given[:_MOST_CHARS]}\nexpected  {failure.expected}\nactual    {failure.actual}")
    yield Paragraph(f"Sample {row.number} of {row.model} {row.grade.detail}:", aside=True)
    yield Code(grades.detail(row.id).program[:_MOST_CHARS])
    yield Paragraph("The reference:", aside=True)
    yield Code(store.task(task_id).reference[:_MOST_CHARS])
