"""The report's account of the samples: scores, comparisons, and the tasks where fuzzing changed the result."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec

from fuzzeval.engine.grade.scores import Estimate, mean_share
from fuzzeval.engine.guest.values.readable import readable_input
from fuzzeval.engine.percentages import percent
from fuzzeval.sessions.report.document import Code, Figure, Fold, Heading, Paragraph, Part, ReportTable, shortened
from fuzzeval.sessions.samples import comparing
from fuzzeval.sessions.samples.safety import AUDIT_NAMES, AuditTally, Safety
from fuzzeval.sessions.samples.scoring import PassCounts, Scores, ScoreTally, main_standard, standards_of, with_interval
from fuzzeval.sessions.store.grades import Grades, SampleFilter, Show
from fuzzeval.sessions.store.queries import reports
from fuzzeval.sessions.store.session import Store

_KS = (1, 10, 100)
_MOST_TASKS, _MOST_CHARS = 300, 6000


Tallies = Mapping[str, Mapping[str, PassCounts]]  # by model, then by task


def sections(store: Store) -> Iterator[Part]:
    tally = ScoreTally.of_session(Grades(store))
    tallies = {model: tally.graded_tasks(model) for model in tally.ranked()}
    if not tallies:
        return
    by_model = tally.by_model(_KS)
    overall = {model: by_model[model] for model in tallies}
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
    yield from _scores(overall, tally.by_model_and_dataset(_KS))
    yield from _base_against_fuzzed(tallies) if tested else ()
    yield from _pairs(tally, standards_of(overall.values()))
    yield from _changed(store, tallies) if tested else ()


def _scores(overall: Mapping[str, Scores], by_dataset: Mapping[str, dict[str, Scores]]) -> Iterator[Part]:
    rows, standards = [], standards_of(overall.values())
    for model, whole in overall.items():
        datasets = by_dataset[model]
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


def _base_against_fuzzed(tallies: Tallies) -> Iterator[Part]:
    rows = []
    for model, tasks in tallies.items():
        # More tests can only lower a score, so the interval is that of a share lost, which never passes zero.
        shares = [(one.base - one.fuzzed) / one.graded for one in tasks.values()]
        drop = mean_share(shares)
        change = comparing.with_interval_in_points(Estimate(-drop.value, -drop.high, -drop.low))
        base, fuzzed = sum(one.base for one in tasks.values()), sum(one.fuzzed for one in tasks.values())
        lost = f"{base - fuzzed:,}" + (f" ({percent((base - fuzzed) / base)}%)" if base else "")
        rows.append((model, f"{base:,}", lost, f"{sum(map(bool, shares)):,}", change))
    yield Heading("Base against fuzzed")
    yield ReportTable(("model", "pass the base tests", "of those, fail ours", "in tasks", "change in pass@1"), rows, 4)
    yield Paragraph(
        "The change is in points, with a 95% interval. It is worked out before rounding, so it can be 0.1 away from "
        "the difference between the scores above.",
        aside=True,
    )


def _pairs(tally: ScoreTally, standards: Sequence[str]) -> Iterator[Part]:
    main, rows, sentences = main_standard(standards), [], []
    for pair in comparing.pairs(tally):
        for k in _KS:
            found = {name: one for name in standards if (one := comparing.difference(tally, *pair, name, k))}
            if paired := found.get(main):
                about = (*pair, f"{paired.tasks:,}") if k == 1 else ("", "", "")
                differences = (comparing.with_interval_in_points(one.difference) for one in found.values())
                p_value = f"{paired.p_value:.3f}" if paired.p_value >= 0.001 else "< 0.001"
                rows.append((*about, f"pass@{k}", *differences, f"{paired.wins:,} : {paired.losses:,}", p_value))
                sentences += [Paragraph(comparing.sentence(paired))] if k == 1 else []
    if rows:
        yield Heading("Models compared")
        yield from sentences
        yield ReportTable(("model", "against", "tasks", "", *standards, "won : lost", "p"), rows, 4 + len(standards))
        yield Paragraph(
            "The difference on the tasks that both have graded samples for, in points, with a 95% interval. Below "
            f"zero, the second model is ahead. Tasks won and lost are by the {main} score, and p is the two-sided "
            "sign test on them, which ignores the size of each win. Nothing is corrected for the number of pairs.",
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
    scores = ("" if share is None else percent(share) for share in (one.msc, one.msc_pass_at_k.get("1")))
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
