"""The Certify tab: risk against efficiency, a target that the keys move, and the samples on each side of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual import on
from textual.app import ComposeResult

from fuzzeval.engine.certify.model import RiskTarget
from fuzzeval.engine.safe_text import plural
from fuzzeval.tui.jail_thread import JailThread, JobContext
from fuzzeval.tui.keys import bind
from fuzzeval.tui.live import Interest, LiveSession, Snapshot
from fuzzeval.tui.screens.dialogs import tell
from fuzzeval.tui.tabs.base import Selection
from fuzzeval.tui.tabs.certify.lines import SHOWS, RiskChart, heading_lines, meaning_lines, method_lines, sample_columns
from fuzzeval.tui.tabs.deciding import DecidingTab
from fuzzeval.tui.widgets.lines import Document, TextView, side_by_side
from fuzzeval.tui.widgets.table import Table

if TYPE_CHECKING:
    from fuzzeval.engine.certify.certificate import Certificate
    from fuzzeval.sessions.certify.studies import Labelled, Offer, Study

_NO_SAMPLES = "No samples yet.\nPress 5 and then + to grade a file of them."
_NOT_CERTIFIED = (
    "Nothing is certified yet.\nPress n to choose a score. Each sample is then labelled on freshly drawn tests, to "
    "find the score above which samples can be trusted."
)


class CertifyTab(DecidingTab):
    """The tab in which a selector is calibrated."""

    KEYS_TITLE = "Certify tab"
    PANES = ("samples", "risk", "meaning", "methods")
    FOLDING = ("risk", "meaning", "methods")
    BINDINGS: ClassVar = [
        bind("left,h", "aim(-1)", "Lower the target by one point", "Stricter"),
        bind("right,l", "aim(1)", "Raise the target by one point", "Looser"),
        bind("F", "show", "List the accepted; then the accepted errors, the abstained, all", "Accepted"),
        bind("n", "choose", "Choose a model and a score, and label the samples if need be", "Score"),
        bind("w", "save", "Save the selector for this target in the session", "Save"),
        bind("x", "stop", "Stop labelling; what is done is kept", "Stop"),
    ]

    def __init__(self, session: LiveSession) -> None:
        super().__init__(session, "certify")
        self._labeller = JailThread(session.store, "labelling")
        self.threads.append(self._labeller)
        self.study: Study | None = None
        self.certificate: Certificate | None = None
        self.target = RiskTarget()
        self.doing = ""  # the progress of a labelling
        self._percent = -1
        self._latest = 0  # the id of the newest study that was looked at
        self._rows: list[Labelled] = []
        self._show = next(iter(SHOWS))
        self._listed: tuple[object, ...] = ()
        self.heading, self.chart = TextView(id="summary"), RiskChart()
        self.samples: Table[Labelled] = Table(
            sample_columns(lambda: self.certificate),
            key=lambda row: row.entry.id,
            text=lambda row: row.task_id,
            id="samples",
            verb="Try",
            help="Each sample from the highest score down, with what the selector does with it. Its label is entailed "
            "if it passes enough drawn tests, and otherwise an error. Enter opens it in the sandbox pane, on the "
            "simplest drawn test that it fails.",
        )
        self.meaning = Document(id="meaning", help="What is guaranteed, or what would help.")
        self.methods = Document(
            id="methods", help="The selector (SCG) beside its baselines, on tasks that it has not seen."
        )

    def compose(self) -> ComposeResult:
        yield self.heading
        yield side_by_side([self.samples, self.meaning], [self.chart, self.methods])

    @property
    def selection(self) -> Selection:
        if (row := self.samples.selected) is None:
            return Selection()
        texts = (row.failure.input, row.failure.kwargs) if row.failure else ("", "")
        return Selection(row.task_id, *texts, row.entry.id)

    @property
    def interest(self) -> Interest:
        return Interest()

    def enter(self, selection: Selection) -> None:
        """Look for a newer certification, which a command in another terminal may have made."""
        store = self._session.store

        def look(context: JobContext) -> None:
            from fuzzeval.sessions.certify.studies import load
            from fuzzeval.sessions.store.queries.certification import saved_studies

            latest = max((study_id for study_id, *_ in saved_studies(store)), default=0)
            if latest > self._latest and (study := load(store, latest)):
                self._adopt(study)

        self._ask(self.jail, look)

    def draw(self, snapshot: Snapshot) -> None:
        study, certificate, target, doing = self.study, self.certificate, self.target, self.doing
        self.set_class(study is None, "-empty")
        self.heading.show(lambda width: heading_lines(study, certificate, target, doing, width))
        absent = _NOT_CERTIFIED if snapshot.grading.samples else _NO_SAMPLES
        self.samples.empty = "No such samples. Press F for the others." if study else doing or absent
        if self._listed == (id(certificate), self._show, self.samples.empty):
            return
        self._listed = (id(certificate), self._show, self.samples.empty)
        rows = [row for row in self._rows if certificate and SHOWS[self._show](certificate, row.entry)]
        self.samples.set_rows(rows)
        self.samples.reformat()
        if study and certificate:
            self.samples.set_note(f"{plural(len(rows), 'sample')} {self._show}".strip())
            self.meaning.show(lambda width: meaning_lines(study, certificate, width))
            self.methods.show(lambda width: method_lines(certificate, width))
            self.chart.show_risk(certificate)

    def _ask(self, thread: JailThread, job: Callable[[JobContext], object]) -> None:
        def failed(trouble: str) -> None:
            self.doing = ""
            self.refused(trouble)

        thread.ask(job, lambda trouble: self.from_thread(lambda: failed(trouble)))

    def _adopt(self, study: Study) -> None:
        """Runs on a thread."""
        from fuzzeval.sessions.certify.studies import labelled
        from fuzzeval.sessions.store.queries.certification import saved_studies

        store = self._session.store
        rows = sorted(labelled(store, study), key=lambda row: -row.entry.score)
        certificate, latest = study.certificate(), saved_studies(store)[0][0]

        def adopt() -> None:
            self.study, self.certificate, self.target, self._rows = study, certificate, study.protocol.target, rows
            self._latest, self.doing = latest, ""

        self.from_thread(adopt)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "choose":
            return not self.doing and bool(self.snapshot and self.snapshot.grading.samples)
        return bool(self.doing) if action == "stop" else self.study is not None

    def action_aim(self, points: int) -> None:
        study, fdr = self.study, round(self.target.fdr + points / 100, 4)
        if study is None or not self.target.label_error < fdr < 1:
            return
        self.target = target = replace(self.target, fdr=fdr)

        def recalibrate(context: JobContext) -> None:
            self.from_thread(partial(take, study.certificate(target)))

        def take(certificate: Certificate) -> None:
            if self.study is study:
                self.certificate = certificate

        self._ask(self.jail, recalibrate)
        self.changed()

    def action_show(self) -> None:
        order = list(SHOWS)
        self._show = order[(order.index(self._show) + 1) % len(order)]
        self.show_pane("samples")
        self.changed()

    def action_save(self) -> None:
        app, study, target = self.app, self.study, self.target
        if study is None or study.stale:
            tell(app, "The tests or the samples have changed. Press n to certify again first.", error=True)
            return
        moved = target != study.protocol.target
        path = self._session.store.folder / f"selector{f'-{100 * target.fdr:g}' if moved else ''}.json"

        def save(_: object) -> None:
            replace(study.certificate(target).selector, hindsight=moved).save(path, updates=path)
            tell(app, f"Saved {path}. `fuzzeval-tui select` applies it.", seconds=5)

        self._send(save)

    def action_stop(self) -> None:
        self._labeller.cancel()
        self.doing = ""
        self.changed()

    def action_choose(self) -> None:
        from fuzzeval.tui.tabs.certify.chooser import ScoreChooser

        def ask(context: JobContext) -> None:
            from fuzzeval.sessions.certify.studies import offers

            found = offers(self._session.store)
            self.from_thread(lambda: self.app.push_screen(ScoreChooser(found), self._label))

        self._ask(self._labeller, ask)

    def _label(self, offer: Offer | None) -> None:
        from fuzzeval.engine.jail.remote import Cancelled
        from fuzzeval.sessions.certify.studies import take_up

        def label(context: JobContext) -> None:
            def on_progress(done: int, total: int) -> None:
                if not context.wanted():
                    raise Cancelled
                if done * 100 // total != self._percent:
                    self._percent = done * 100 // total
                    self.from_thread(partial(report, f"▶ Labelling {done:,} of {plural(total, 'program')}…"))

            def report(words: str) -> None:
                self.doing = words if context.wanted() else self.doing

            assert offer is not None
            self._adopt(take_up(self._session.store, offer, on_progress))

        if offer:
            self.doing = "▶ Drawing tests…"
            self._ask(self._labeller, label)
            self.changed()

    @on(Table.Chosen)
    async def _chosen(self) -> None:
        await self.run_action("screen.sandbox")
