"""`fuzzeval-tui certify`: calibrate a selector, and say what it guarantees."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from fuzzeval.engine.certify.model import CertifySettings, RiskTarget
from fuzzeval.tui.cli import options
from fuzzeval.tui.cli.exits import Exit, epilog
from fuzzeval.tui.cli.output import print_summary, show_json

if TYPE_CHECKING:
    from fuzzeval.sessions.certify.cohort import Cohort
    from fuzzeval.sessions.store.session import Store

_USUAL = CertifySettings("length-normalised")
_rate = partial(options.number, within=(0, 1), metavar="RATE")


@click.command(
    help="Find the score above which a model's samples can be trusted, with a bound on the share that are wrong.\n\n"
    "It takes a session's samples, or grades the files SAMPLES first. Each sample is labelled on freshly drawn tests. "
    "The selector is saved for `select`, and compared with its baselines over random splits of the tasks.",
    epilog=epilog(
        "certify --session he --score agreement",
        "certify samples.jsonl --fdr 0.2 --out selector.json",
    ),
)
@click.argument("samples", metavar="[SAMPLES]...", nargs=-1, callback=options.paths)
@options.session_option
@options.tasks_option
@options.task_option
@click.option("--model", metavar="NAME", help="Whose samples, if there are several models'.")
@click.option(
    "--score",
    metavar="NAME",
    default=_USUAL.score,
    show_default=True,
    help="length-normalised, sequence, lowest-token, verbalized, mixed, agreement, or a numeric field of the samples.",
)
@_rate(
    "--fdr",
    "--target",
    "--eps-s",
    default=_USUAL.target.fdr,
    help="The most that the share of wrong samples among the accepted may be.",
)
@_rate("--alpha", default=_USUAL.target.alpha, help="A sample is wrong if it fails over this share of drawn tests.")
@_rate(
    "--label-error",
    "--eps-e",
    default=_USUAL.target.label_error,
    help="The chance that a wrong sample is labelled right.",
)
@_rate("--delta", "--delta-s", default=_USUAL.target.delta, help="The chance that the bound does not hold.")
@options.number("--tests", within=(1, 10**4), default=_USUAL.tests, help="For a label.")
@options.number("--splits", within=(1, 10**5), default=_USUAL.splits, help="To evaluate.")
@options.number(
    "--seed",
    within=options.ANY_SEED,
    default=_USUAL.seed,
    help="For the drawn tests, the samples picked and the splits.",
)
@options.jobs_option
@options.jail_options
@click.option("--out", metavar="FILE", help="Save the selector there.  [default: selector.json in the session]")
@click.option("--labels", metavar="FILE", help="Write each sample's label and score there: .jsonl, .csv, …")
@options.json_flag
def command(as_json: bool, **flags: Any) -> Exit:
    from fuzzeval.engine.certify.confidence import score_named
    from fuzzeval.engine.certify.evaluation import require_enough_tests
    from fuzzeval.engine.files import write_rows
    from fuzzeval.sessions.certify.studies import conduct, label_rows
    from fuzzeval.sessions.store.own_files import SELECTOR
    from fuzzeval.tui.cli import certify_summary
    from fuzzeval.tui.cli.coordinating import workers_for
    from fuzzeval.tui.cli.progress import ProgressDisplay

    target = RiskTarget(flags["fdr"], flags["alpha"], flags["label_error"], flags["delta"])
    protocol = CertifySettings(score_named(flags["score"]), target, flags["tests"], flags["splits"], flags["seed"])
    require_enough_tests(protocol)
    options.check_out(flags, as_json=as_json, updates=flags["session"] and flags["session"] / SELECTOR)
    options.check_out(flags, "labels", as_json=as_json)
    with _graded(flags, protocol.score) as (store, cohort, problems):
        with ProgressDisplay() as display:
            study = conduct(
                store, cohort, protocol, workers_for(store, flags), display.counter("Labelling", "programs")
            )
        certificate, out = study.certificate(), flags["out"] or str(store.folder / SELECTOR)
        certificate.selector.save(out, updates=store.folder / SELECTOR)
        if flags["labels"] is not None:
            with write_rows(flags["labels"]) as file:
                for row in label_rows(store, study, certificate):
                    file.add(row)
        summary = certify_summary.CertifySummary(study, certificate, str(store.folder), store.overview().isolation, out)
    if as_json:
        show_json(summary.document())
    else:
        print_summary("\n".join(summary.describe()), out, flags["labels"])
    return Exit.BAD_INPUT if problems else Exit.OK


@contextmanager
def _graded(flags: Mapping[str, Any], score: str) -> Iterator[tuple[Store, Cohort, bool]]:
    """The samples to certify, with their tasks fuzzed and their programs graded, and whether the input had problems."""
    from fuzzeval.engine.files import protected
    from fuzzeval.sessions.certify.cohort import Cohort, choose_model, require_score
    from fuzzeval.sessions.decisions.applying import protect_references
    from fuzzeval.sessions.store.queries.certification import models_of
    from fuzzeval.sessions.store.session import Store
    from fuzzeval.sessions.store.work_queue import WorkQueue
    from fuzzeval.sessions.work.launch import Request, launch, launch_grading
    from fuzzeval.tui.cli.coordinating import coordinate
    from fuzzeval.tui.cli.progress import ProgressDisplay

    if not flags["samples"] and (flags["session"] is None or flags["sources"]):
        raise click.UsageError("Name a file of samples, or with --session alone a session that has graded some.")
    with ExitStack() as stack:
        launched, sample_ids = None, None
        if flags["samples"]:
            request = Request(flags["sources"], flags["session"], flags["patterns"], {}, flags["isolation"])
            with ProgressDisplay() as display:
                launched, added = stack.enter_context(
                    launch_grading(request, flags["samples"], display.downloading, display.reading)
                )
            store, sample_ids = launched.store, added.sample_ids
        else:
            store = stack.enter_context(Store.open(flags["session"]))
            store.require_writable()
            protect_references(store)
            protected.check_planned()
        model = choose_model(models_of(store, sample_ids), flags["model"], store.folder)
        cohort = Cohort(store, model, sample_ids, flags["patterns"])
        require_score(score, cohort.scores_offered())
        try:
            if launched is None and any(map(WorkQueue(store).has_work, cohort.tasks)):
                request = Request((), store.folder, list(cohort.tasks), {}, flags["isolation"], fuzz=None)
                launched = stack.enter_context(launch(request))
            if launched:
                coordinate(launched, flags["jobs"])
            yield store, Cohort(store, model, sample_ids, flags["patterns"]), bool(launched and launched.problems)
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(f"Finished work is saved. To resume, run it again with --session {store.folder}")
            raise
