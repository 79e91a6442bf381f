"""The dialog that proposes a constraint, previews any other, and offers what else can be done about timeouts."""

from __future__ import annotations

from dataclasses import replace
from typing import ClassVar

from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.suite import FindingKind
from fuzzeval.engine.triage.model import Preview, Proposal
from fuzzeval.sessions.store.views import TaskDetail
from fuzzeval.tui.jail_thread import JailThread, JobContext
from fuzzeval.tui.keys import bind
from fuzzeval.tui.tabs.triage.expression import Effect, ExpressionDialog
from fuzzeval.tui.text.plain import plural
from fuzzeval.tui.text.styled import Line, wrap


def _effect(preview: Preview) -> Effect:
    return preview.error or (
        ("removes", preview.timeouts, "known timeouts", "good"),
        ("loses", preview.tests, "tests, which fuzzing may replace", "warn"),
        ("", preview.seeds, "seeds" + (": the benchmark's own inputs" if preview.seeds[0] else ""), "bad"),
        ("", preview.arcs, "arcs" + (", unless another input reaches them" if preview.arcs[0] else ""), "bad"),
    )


def _check(proposal: Proposal, searching: bool) -> tuple[str, str]:
    if proposal.timeouts_left is None:
        return ("▶ checking it under another seed…", "accent") if searching else ("not checked", "muted")
    arcs = f"{plural(proposal.arcs_lost, 'arc')} lost" if proposal.arcs_lost else "no arc lost"
    text = f"checked under another seed: {plural(proposal.timeouts_left, 'timeout')} left, {arcs}"
    return (f"✓ {text}", "good") if proposal.safe else (f"! {text}", "warn")


class ConstraintDialog(ExpressionDialog[tuple[str, Decision]], inherit_bindings=False):
    """A dialog for a constraint. It returns a few words that name the decision, and the decision."""

    KEYS_TITLE = "Constraining"
    BINDINGS: ClassVar = [
        bind("enter", "accept", "Apply the chosen line, and fuzz the task again", "Accept"),
        bind("down", "choose(1)", "Choose the next line", "Other choices"),
        bind("up", "choose(-1)", "Choose the line before"),
        bind("tab", "proposal", "Put the proposal in place of what was typed", "Use the proposal"),
        bind("escape", "dismiss", "Close without deciding", "Cancel"),
    ]

    def __init__(self, detail: TaskDetail, budget: int, proposing: JailThread, previewing: JailThread) -> None:
        decision = detail.task.decision
        dropped = tuple(dict.fromkeys((*decision.drop, FindingKind.TIMEOUT.value)))
        others = [
            (f"Raise the budget to {budget:,} steps an input", replace(decision, step_limit=budget)),
            ("Leave these inputs excluded", replace(decision, drop=dropped)),
            ("Skip the task: grade it on its base tests", replace(decision, skip=True)),
        ]
        super().__init__("constraint", detail, previewing, [(label, (label, other)) for label, other in others])
        self.proposal: Proposal | None = None
        self.searching = True
        self._proposing = proposing
        self._trouble = ""

    def on_mount(self) -> None:
        task = self._detail.task
        self._effects.set_footnote(f"on top of {task.decision.constraint}" if task.decision.constraint else "")
        self._proposing.ask(self._propose, lambda trouble: self.call_later(self._search_ended, trouble))

    def on_unmount(self) -> None:
        self._proposing.cancel()

    def _propose(self, context: JobContext) -> None:
        from fuzzeval.engine.triage.constraints import propose

        detail = self._detail
        for proposal in propose(context.servers, detail.task, detail.suite, detail.row.settings, context.wanted):
            self.call_later(self._proposed, proposal)
        self.call_later(self._search_ended, "")

    def effect(self, text: str, context: JobContext) -> Effect:
        from fuzzeval.engine.triage.constraints import preview

        return _effect(preview(context.servers, self._detail.task, self._detail.suite, text, context.wanted))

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

    def _proposal_lines(self, available: int) -> list[Line]:
        proposal = self.proposal
        if proposal is None:
            if self.searching:
                return [[("▶ looking for a bound that keeps every seed…", "accent")]]
            return wrap(self._trouble or "None: no simple bound helps. Type one, or choose below.", "warn", available)
        budget = f"a budget of {proposal.step_limit:,} steps" if proposal.step_limit else ""
        offer = ", with ".join(part for part in (proposal.preview.constraint, budget) if part)
        more = "  ▶ trying again" if self.searching and proposal.timeouts_left is not None else ""
        return [[(offer, "name"), (more, "accent")], [_check(proposal, self.searching)]]

    def advice(self, available: int) -> tuple[str, list[Line]]:
        return "proposal", self._proposal_lines(available)

    def accept_label(self) -> str:
        return f"Accept {'the proposal' if self._taken else 'this constraint'}, and fuzz within it"

    def result(self, text: str) -> tuple[str, Decision]:
        decision = self._detail.task.decision
        if proposal := self._taken:
            return text or f"a budget of {proposal.step_limit:,} steps", proposal.applied_to(decision)
        return text, decision.constrained(text)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "proposal":
            return bool(self.proposal and not self._taken)
        return bool(self._taken) or super().check_action(action, parameters)

    def action_proposal(self) -> None:
        if self.proposal:
            preview = self.proposal.preview
            self._typed, self._preview = False, (preview.constraint, _effect(preview))
            self.field.set_text(preview.constraint)
            self._draw()
