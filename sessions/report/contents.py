"""All that a report says, in order, and writing it out."""

from __future__ import annotations

import base64
import os
import shlex
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

from fuzzeval.engine.certify.confidence import FIELD
from fuzzeval.engine.certify.evaluation import MEANINGS
from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import write_atomically, write_text_file
from fuzzeval.engine.files.atomic import together
from fuzzeval.engine.model.grade import HUNTS_BY_DEFAULT
from fuzzeval.engine.model.suite import Status
from fuzzeval.engine.percentages import percent
from fuzzeval.sessions.certify import studies
from fuzzeval.sessions.certify.wording import METHOD_HEADINGS, method_rows, methods_caption
from fuzzeval.sessions.findings.inbox import InboxReader
from fuzzeval.sessions.findings.summary import RunSummary, summarise
from fuzzeval.sessions.outputs import is_stream, written_beside
from fuzzeval.sessions.report import grading, html, markdown, triage
from fuzzeval.sessions.report.document import Code, Figure, Fold, Heading, Paragraph, Part, ReportTable
from fuzzeval.sessions.store import codec, provenance
from fuzzeval.sessions.store.grades import Grades, SampleFilter
from fuzzeval.sessions.store.queries import certification, reports
from fuzzeval.sessions.store.session import Store

_MOST_ROWS = 500


def write_report(store: Store, out: str, *, as_markdown: bool) -> list[str]:
    """Returns the files written. Markdown has its figures beside it, where it can."""
    with store.transaction(write=False):
        title, parts = f"FuzzEval report: {store.folder.name}", list(_parts(store))
    written = [out]

    def place(svg: bytes) -> str:
        if is_stream(out):
            return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
        path = Path(*written_beside("markdown", out)) / f"{len(written)}.svg"
        with write_atomically(path) as figure:
            figure.write(svg)
        written.append(str(path))
        return quote(os.fsencode(f"{path.parent.name}/{path.name}"))

    with together(), write_text_file(out) as file:
        lines = markdown.render(title, parts, place) if as_markdown else html.render(title, parts)
        file.writelines(f"{line}\n" for line in lines)
    return written


def _parts(store: Store) -> Iterator[Part]:
    summary = summarise(store, store.select()[0])
    found = [
        study
        for study_id, *_ in reversed(certification.saved_studies(store))
        if (study := studies.load(store, study_id))
    ]
    yield from _opening(store, summary)
    yield from grading.sections(store)
    yield from grading.safety(store)
    if found:
        yield Heading("Certification")
    for study in found:
        yield from _certification(study, Grades(store).count(SampleFilter(model=study.model)))
    yield from _statements(store)
    yield from _exclusions(store, summary)
    inbox = InboxReader().read(store)
    yield from triage.findings(inbox)
    yield from triage.decisions(store, summary, inbox)
    yield from _reproduction(store, summary, found)


def _opening(store: Store, summary: RunSummary) -> Iterator[Part]:
    graded = Grades(store).overview()
    words = [f"{summary.tests:,} tests for {summary.tasks:,} tasks."]
    if summary.arcs_total:
        words.append(f"They cover {percent(summary.arcs / summary.arcs_total)}% of the references' arcs.")
    if summary.mutants:
        killed, by_seeds = summary.killed / summary.mutants, summary.killed_by_seeds / summary.mutants
        words.append(
            f"They kill {percent(killed)}% of {summary.mutants:,} mutants, "
            f"where the base tests kill {percent(by_seeds)}%."
        )
    yield Paragraph(" ".join([*words, f"{graded.graded:,} samples are graded."]))
    overview, waiting = store.overview(), graded.samples - graded.graded - graded.errors
    if waiting or overview.finished < overview.tasks:
        left = overview.tasks - overview.finished
        yield Paragraph(
            f"The session is unfinished: {left:,} tasks are still to be fuzzed, and {waiting:,} samples graded."
        )
    if summary.isolation == "none":
        yield Paragraph("The code ran outside any jail (--isolation none), so a program could have cheated.")


def _certification(study: studies.Study, held: int) -> Iterator[Part]:
    yield Heading(f"{study.model}, by {study.protocol.score.removeprefix(FIELD)}", 3)
    try:
        certificate = study.certificate()
    except InputError as missing:
        yield Paragraph(str(missing))
        return
    if study.stale:
        yield Paragraph("The tests or the samples have changed since this was certified. Run `certify` again.")
    elif (samples := sum(map(len, study.tasks.values()))) < held:
        yield Paragraph(
            f"This covers {samples:,} of the model's {held:,} samples. To reproduce it, give `certify` the same files "
            "and --task as before."
        )
    protocol = study.protocol
    yield Paragraph(" ".join(certificate.meaning))
    yield Paragraph(
        f"At alpha {protocol.target.alpha:g}, a sample is labelled entailed if it passes {certificate.passes_needed:,} "
        f"of {protocol.tests:,} drawn tests. Averaged over tasks ({len(study.tasks):,}), the FuzzEval score "
        f"(the share so labelled) is {percent(certificate.fuzzeval_score)}%, and the mean pass rate "
        f"{percent(certificate.mean_pass_rate)}%."
    )
    rows = [(name, MEANINGS[name], *cells) for name, *cells in method_rows(certificate)]
    yield ReportTable((METHOD_HEADINGS[0], "", *METHOD_HEADINGS[1:]), rows, len(METHOD_HEADINGS) - 1)
    yield Paragraph(methods_caption(certificate), aside=True)
    if find_spec("matplotlib"):
        from fuzzeval.sessions.report import figures

        caption = (
            "Left: risk against efficiency as the threshold falls, for one sample of each task. Right: each method's "
            "FDR over the splits, with whiskers at the 10th and 90th percentiles."
        )
        yield Figure(figures.certification(certificate), caption)
    yield from _listing("Tasks left out, since they give no labels", ("task", "reason"), list(study.left_out.items()))
    yield from _listing("Tasks whose samples have no score", ("task", "reason"), list(study.unscored.items()))


def _listing(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[Part]:
    if rows:
        more = [Paragraph(f"… and {len(rows) - _MOST_ROWS:,} more.", aside=True)] if len(rows) > _MOST_ROWS else []
        yield Fold(f"{title}: {len(rows):,}", [ReportTable(headings, rows[:_MOST_ROWS]), *more])


def _statements(store: Store) -> Iterator[Part]:
    if not (sentences := list(reports.sentences(store))):
        return
    rules, doubts = ([one[:3] for one in sentences if one[3] == is_in_doubt] for is_in_doubt in (False, True))
    yield Heading("Statements")
    yield Paragraph(
        f"Sentences that every generated input keeps: {len(rules):,}. Sentences in doubt: {len(doubts):,}. "
        "A task with one in doubt has fewer kinds of core test, so a wrong program is likelier to pass it."
    )
    yield from _listing("Sentences in doubt", ("task", "sentence", "what follows"), doubts)
    yield from _listing("Rules", ("task", "sentence", "rule"), rules)


def _exclusions(store: Store, summary: RunSummary) -> Iterator[Part]:
    yield Heading("Exclusions")
    yield Paragraph(
        f"{summary.timeouts:,} inputs cost too much to be tests, and {summary.flaky:,} gave a flaky output. "
        f"{summary.disputes.open:,} disputes are open; they change no score."
    )
    untested = [(one.task_id, one.status, one.reason) for one in summary.remarks if not one.tests]
    yield from _listing("Tasks without a suite", ("task", "status", "reason"), untested)
    short = [
        (one.task_id, f"{one.tests:,}", one.reason)
        for one in summary.remarks
        if one.tests and one.status is not Status.OK
    ]
    yield from _listing("Short suites", ("task", "tests", "reason"), short)
    rows = [(task_id, f"{timeouts:,}", f"{flaky:,}") for task_id, timeouts, flaky in reports.excluded_inputs(store)]
    yield from _listing("Tasks with excluded inputs", ("task", "too costly", "flaky"), rows)
    yield from _listing("Tasks with an open dispute", ("task",), [(task_id,) for task_id in summary.disputes.tasks])
    shown = [(one.task_id, one.input, one.prompt, one.reference) for one in summary.disputes.examples]
    yield from _listing("Examples that the reference contradicts", ("task", "input", "prompt", "reference"), shown)
    rows = [(task_id, f"{model} #{number}", error) for task_id, model, number, error in reports.grading_errors(store)]
    yield from _listing("Samples that could not be graded, and are in no score", ("task", "sample", "error"), rows)
    missing = reports.tasks_without_samples(store)
    yield from _listing("Tasks that a model has no sample for, and are not in its score", ("model", "task"), missing)


def _reproduction(store: Store, summary: RunSummary, found: Sequence[studies.Study]) -> Iterator[Part]:
    inputs, settings = provenance.recorded(store), summary.settings

    def named(kind: str) -> list[str]:
        return list(dict.fromkeys(name for own, name, _ in inputs if own == kind))

    budgets = [f"--seed={settings.seed}", f"--target={settings.target}", f"--max-execs={settings.max_execs}"]
    budgets += [f"--time-budget={settings.time_budget_s:g}", f"--depth={settings.depth}"]
    patterns = named(provenance.GRADED if named(provenance.SAMPLES) else provenance.FUZZED)
    budgets += [f"--task={pattern}" for pattern in patterns if provenance.EVERY_TASK not in patterns]
    budgets += [f"--second-reference={name}" for name in named(provenance.SECOND_REFERENCE)]
    budgets += [f"--python={name}" for name in named(provenance.PYTHON)]
    if not store.uses_shipped_decisions():
        budgets.append("--no-shipped-decisions")
    own = any(note["origin"] != "shipped" for values in summary.decisions.values() for note in values["notes"])
    if own:
        file, here = store.folder / "decisions.toml", Path.cwd()
        budgets.append(f"--decisions={file.relative_to(here) if file.is_relative_to(here) else file}")
    commands = [["run", *named(provenance.SOURCE), *budgets]]
    if samples := named(provenance.SAMPLES):
        unfuzzed = ["--no-fuzz"] if store.unfuzzed(store.task_ids()) else []
        checks = store.checks()
        budgets += [f"--{name}={value}" for name in ("audit", "lint") if (value := getattr(checks, name)) != "auto"]
        if (checks.hunt or HUNTS_BY_DEFAULT) and not unfuzzed:
            budgets.append("--hunt" if checks.hunt else "--no-hunt")
        commands = [["grade", *samples, *(f"--tasks={name}" for name in named(provenance.SOURCE)), *unfuzzed, *budgets]]
    commands = [
        ["diff", *shlex.split(words), f"--seed={settings.seed}"] for words in named(provenance.DIFF)
    ] or commands
    for study in found:
        protocol = study.protocol
        rates = (f"--{name.replace('_', '-')}={rate:g}" for name, rate in codec.fields_of(protocol.target).items())
        sizes = (f"--{name}={getattr(protocol, name)}" for name in ("tests", "splits", "seed"))
        commands.append(["certify", f"--model={study.model}", f"--score={protocol.score}", *rates, *sizes])
    yield Heading("Reproducing this")
    yield Code("\n".join(shlex.join(["fuzzeval-tui", *words, "--session=again"]) for words in commands))
    rows = [
        *(row for row in inputs if row[0] not in (provenance.FUZZED, provenance.GRADED)),
        ("sandbox", summary.isolation, ""),
        ("tasks, suites and decisions", "", reports.results_digest(store)),
    ]
    yield ReportTable(("input", "name", "digest"), rows)
    yield Paragraph(
        "The same versions and seed give the same tests on any machine, unless a task ran out of time. Tasks that "
        "were given other budgets need the same again. Equal results have an equal last digest.",
        aside=True,
    )
