"""The dialog that proposes a constraint, previews any other, and offers what else can be done about timeouts."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import ModalScreen

from fuzzeval.engine.fuzz.model import FindingKind
from fuzzeval.engine.tasks.decision import Decision
from fuzzeval.engine.triage.model import Preview, Proposal
from fuzzeval.sessions.views import TaskDetail
from fuzzeval.tui.figures import bar, plural
from fuzzeval.tui.ink import Line, at_most, labelled, wrap
from fuzzeval.tui.jail_thread import JailThread, Turn
from fuzzeval.tui.keys import bind
from fuzzeval.tui.widgets.bars import KeyBar
from fuzzeval.tui.widgets.field import TextLine
from fuzzeval.tui.widgets.lines import Sheet

_INDENT = 10
_PREVIEW_ROWS = 7  # always, so that the dialog holds still under typing


def _counts(preview: Preview) -> list[Line]:
    rows = (
        ("removes", preview.timeouts, "known timeouts", "good"),
        ("loses", preview.tests, "tests, which fuzzing may replace", "warn"),
        ("", preview.seeds, "seeds" + ": the benchmark's own inputs" * bool(preview.seeds[0]), "bad"),
        ("", preview.arcs, "arcs" + ", unless another input reaches them" * bool(preview.arcs[0]), "bad"),
    )
    return [
        [
            (f" {verb:<{_INDENT - 1}}", "muted"),
            *bar(part, whole, 10, tone),
            (f" {part:>4,}", f"{tone} bold" if part else ""),
            (f" of {whole:,} {noun}", ""),
        ]
        for verb, (part, whole), noun, tone in rows
    ]


def _check(proposal: Proposal, searching: bool) -> tuple[str, str]:
    if proposal.timeouts_left is None:
        return ("▶ checking it under another seed…", "accent") if searching else ("not checked", "muted")
    arcs = f"{plural(proposal.arcs_lost, 'arc')} lost" if proposal.arcs_lost else "no arc lost"
    text = f"checked under another seed: {plural(proposal.timeouts_left, 'timeout')} left, {arcs}"
    return (f"✓ {text}", "good") if proposal.safe else (f"! {text}", "warn")


class ConstraintDialog(ModalScreen[tuple[str, Decision] | None], inherit_bindings=False):
    """Its result is the decision, after a few words that name it."""

    KEYS_TITLE = "Constraining"
    BLANK = True
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("enter", "accept", "Apply the chosen line, and fuzz the task again", "Accept"),
        bind("down", "choose(1)", "Choose the next line", "Other choices"),
        bind("up", "choose(-1)", "Choose the line before"),
        bind("tab", "proposal", "Put the proposal in place of what was typed", "Use the proposal"),
        bind("escape", "dismiss", "Close without deciding", "Cancel"),
    ]

    def __init__(self, detail: TaskDetail, budget: int, proposing: JailThread, previewing: JailThread) -> None:
        super().__init__()
        self.field = TextLine()
        self.proposal: Proposal | None = None
        self.searching = True
        self._detail, self._proposing, self._previewing = detail, proposing, previewing
        self._effects, self._menu = Sheet(id="preview", classes="pane"), Sheet(id="choices", classes="pane")
        self._preview: Preview | None = None
        self._trouble = ""
        self._typed = False
        self._accepting = False  # Enter came before the preview of what was typed
        self._chosen = 0
        decision = detail.task.decision
        dropped = tuple(dict.fromkeys((*decision.drop, FindingKind.TIMEOUT.value)))
        self._others = [
            (f"Raise the budget to {budget:,} steps an input", replace(decision, step_limit=budget)),
            ("Leave these inputs excluded", replace(decision, drop=dropped)),
            ("Skip the task: grade it on its base tests", replace(decision, skip=True)),
        ]

    def compose(self) -> ComposeResult:
        yield from (self.field, self._effects, self._menu, KeyBar())

    def on_mount(self) -> None:
        task = self._detail.task
        self.field.set_title([("constraint", ""), (f"  {task.id}", "text bold")])
        self.field.set_footnote(f"a Python expression over the parameters of {task.entry_point}")
        self.field.set_text("")
        self._effects.set_footnote(f"on top of {task.decision.constraint}" if task.decision.constraint else "")
        self._proposing.ask(self._propose, lambda trouble: self.call_later(self._search_ended, trouble))
        self._draw()

    def on_unmount(self) -> None:
        self._proposing.cancel()
        self._previewing.cancel()

    def _propose(self, turn: Turn) -> None:
        from fuzzeval.engine.triage.constraints import propose

        detail = self._detail
        for proposal in propose(turn.servers, detail.task, detail.suite, detail.row.settings, turn.wanted):
            self.call_later(self._proposed, proposal)
        self.call_later(self._search_ended, "")

    def _try(self, text: str, turn: Turn) -> None:
        from fuzzeval.engine.triage.constraints import preview

        self.call_later(
            self._previewed, preview(turn.servers, self._detail.task, self._detail.suite, text, turn.wanted)
        )

    @property
    def _text(self) -> str:
        return self.field.text.strip()

    @property
    def _taken(self) -> Proposal | None:
        """The proposal, if that is what the field holds."""
        return self.proposal if self.proposal and self.proposal.preview.constraint == self._text else None

    def _proposed(self, proposal: Proposal) -> None:
        self.proposal = proposal
        if not self._typed:
            self.action_proposal()
        self._draw()

    def _search_ended(self, trouble: str) -> None:
        self.searching, self._trouble = False, trouble
        self._draw()

    def _previewed(self, preview: Preview) -> None:
        if preview.constraint == self._text:
            self._preview = preview
            self._draw()
            if self._accepting:
                self.action_accept()

    @on(TextLine.Edited)
    def _edited(self) -> None:
        self._typed, self._accepting, self._chosen, text = True, False, 0, self._text
        if text:
            self._previewing.ask(
                partial(self._try, text), lambda trouble: self.call_later(self._previewed, Preview(text, error=trouble))
            )
        else:
            self._preview = self.proposal.preview if self._taken and self.proposal else None
        self._draw()

    def _proposal_lines(self, room: int) -> list[Line]:
        proposal = self.proposal
        if proposal is None:
            if self.searching:
                return [[("▶ looking for a bound that keeps every seed…", "accent")]]
            return wrap(self._trouble or "None: no simple bound helps. Type one, or choose below.", "warn", room)
        budget = f"a budget of {proposal.step_limit:,} steps" if proposal.step_limit else ""
        offer = ", with ".join(part for part in (proposal.preview.constraint, budget) if part)
        more = "  ▶ trying again" if self.searching and proposal.timeouts_left is not None else ""
        return [[(offer, "name"), (more, "accent")], [_check(proposal, self.searching)]]

    def _preview_lines(self, width: int) -> list[Line]:
        room, preview = width - _INDENT - 1, self._preview
        lines: list[Line] = []
        if preview and preview.error:
            lines = labelled(" ✗", at_most(wrap(preview.error, "bad", room), 4, room), _INDENT, "bad")
        elif preview:
            lines = _counts(preview)
        lines += [[]] * (_PREVIEW_ROWS - 2 - len(lines))
        lines += labelled(" proposal", at_most(self._proposal_lines(room), 2, room), _INDENT)
        return lines + [[]] * (_PREVIEW_ROWS - len(lines))

    def _menu_lines(self, width: int) -> list[Line]:
        first = "Accept the proposal" if self._taken else "Accept this constraint"
        return [
            [("▌● ", "accent"), (label.ljust(width - 3), "bold")]
            if index == self._chosen
            else [(" ○ ", "muted"), (label, f"@screen.pick({index})")]
            for index, label in enumerate([f"{first}, and fuzz within it", *(label for label, _ in self._others)])
        ]

    def _draw(self) -> None:
        self._effects.show(self._preview_lines)
        self._menu.show(self._menu_lines)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "accept":
            return bool(self._chosen or self._text or self._taken)
        return bool(self.proposal and not self._taken) if action == "proposal" else True

    def action_pick(self, index: int) -> None:
        self._chosen, self._accepting = index, False
        self._draw()

    def action_choose(self, step: int) -> None:
        self.action_pick((self._chosen + step) % (len(self._others) + 1))

    def action_proposal(self) -> None:
        if self.proposal:
            self._typed, self._preview = False, self.proposal.preview
            self.field.set_text(self.proposal.preview.constraint)
            self._draw()

    def action_accept(self) -> None:
        decision, self._accepting = self._detail.task.decision, False
        if not self.is_current:
            return
        if self._chosen:
            self.dismiss(self._others[self._chosen - 1])
        elif proposal := self._taken:
            self.dismiss((self._text or f"a budget of {proposal.step_limit:,} steps", proposal.applied_to(decision)))
        elif self._preview is None or self._preview.constraint != self._text:
            self._accepting = True
        elif not self._preview.error:
            self.dismiss((self._text, decision.constrained(self._text)))
