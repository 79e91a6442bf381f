"""The view of a dispute: tests on which other programs contradict the reference, and the four ways to settle them."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Literal

from textual.app import ComposeResult

from fuzzeval.engine.model.decision import UNDECIDED, Decision
from fuzzeval.sessions.findings.inbox import DisputeItem
from fuzzeval.sessions.store.views import TaskDetail
from fuzzeval.tui.keys import bind
from fuzzeval.tui.live import LiveSession, Snapshot
from fuzzeval.tui.screens.dialogs import ValueDialog
from fuzzeval.tui.tabs.base import Selection
from fuzzeval.tui.tabs.triage.dispute_lines import example_lines, who
from fuzzeval.tui.tabs.triage.finding import FindingView
from fuzzeval.tui.text.figures import input_of
from fuzzeval.tui.text.marks import first_step
from fuzzeval.tui.text.plain import first_difference
from fuzzeval.tui.widgets.lines import Document, side_by_side
from fuzzeval.tui.widgets.source import SourceView

if TYPE_CHECKING:
    from fuzzeval.engine.disputes.model import DisputedTest
    from fuzzeval.sessions.findings.disputes import Dispute


class DisputesTab(FindingView):
    """The view in which a dispute is settled."""

    KEYS_TITLE = "A dispute"
    PANES = ("answers", "prompt", "reference", "other")
    FOLDING = ("prompt", "reference", "other")
    BINDINGS: ClassVar = [
        bind("y", "settle('keep')", "Keep the test: the reference is right", "Keep"),
        bind("d", "settle('drop')", "Drop the test: the task leaves its answer open", "Drop"),
        bind("e", "domain", "Narrow the domain: the input is not valid", "Domain", priority=True),
        bind("R", "settle('replace')", "Replace the reference with the other program", "Replace"),
        bind("Y", "settle('keep', True)", "Keep every test of the dispute", "Keep all", show=False),
        bind("D", "settle('drop', True)", "Drop every test of the dispute", "Drop all", show=False),
        bind("n,right,l", "example(1)", "Show the next example", "Next"),
        bind("N,left,h", "example(-1)", "Show the previous example", "Previous", show=False),
        bind("v", "program", "Show the other program, then the reference, then the prompt", "Programs"),
        bind("i,enter", "whole", "Show the input and both answers in full", "In full", show=False),
    ]

    def __init__(self, session: LiveSession) -> None:
        super().__init__(session, "disputes")
        self.answers = Document(
            id="answers",
            help="One disputed test, with the reference's answer and the other one. ^ marks what differs. Read the "
            "prompt. Then keep the test if the reference is right, drop it if the task leaves the answer open, narrow "
            "the domain if the input is invalid, or replace a wrong reference.",
        )
        self.prompt = SourceView(id="prompt", help="What the task asks for, which is what settles a dispute.")
        self.reference = SourceView(
            id="reference", help="The task's solution, from which the tests have their answers."
        )
        self.other = SourceView(id="other", help="A program that gives the other answer. R makes it the reference.")
        self.detail: TaskDetail | None = None

    def compose(self) -> ComposeResult:
        yield self.about
        yield side_by_side([self.answers, self.prompt], [self.reference, self.other])

    @property
    def example(self) -> DisputedTest | None:
        dispute = self.dispute
        return dispute.examples[self.place % len(dispute.examples)] if dispute and dispute.examples else None

    @property
    def dispute(self) -> Dispute | None:
        return self.item.dispute if isinstance(self.item, DisputeItem) else None

    @property
    def selection(self) -> Selection:
        if self.item and (example := self.example):
            return Selection(self.item.task_id, example.input, example.kwargs, finding=self.item.key)
        return self._sought

    def draw(self, snapshot: Snapshot) -> None:
        self.follow(snapshot)
        dispute, example = self.dispute, self.example
        self.detail = detail = snapshot.detail_of(dispute.task_id) if dispute else None
        if dispute is None:
            return
        decision, shown = detail.task.decision if detail else UNDECIDED, len(dispute.examples)
        self.answers.show(lambda width: example_lines(dispute, example, decision, width) if example else [])
        among = f" · {dispute.count:,} tests in all" if dispute.count > shown else ""
        self.answers.set_footnote(f"example {self.place % shown + 1} of {shown}{among}" if shown else "")
        if detail is None:
            for view in (self.prompt, self.reference, self.other):
                view.show_source("", {})
            return
        task = detail.task
        prompt = task.prompt.strip("\n") or "This task has no prompt."
        # Past the imports and helpers that a prompt may start with.
        asked = prompt.count("\n", 0, max(0, prompt.find(f"def {task.entry_point}("))) + 1
        self.prompt.show_source(prompt, {}, asked, plain=True)
        self.reference.show_source(task.reference, {}, first_step(detail.suite.trail.structure))
        parting = dispute.other_source.count("\n", 0, first_difference((task.reference, dispute.other_source))) + 1
        absent = "The other answer is the prompt's" if dispute.origin == "prompt" else "The other program was not kept"
        self.other.show_source(dispute.other_source or f"# {absent}.", {}, parting)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        dispute = self.dispute
        if action not in ("settle", "domain", "example", "program", "whole"):
            return True
        if dispute is None or self.example is None:
            return False
        if action == "example":
            return len(dispute.examples) > 1
        if action == "domain":
            return self.detail is not None
        return bool(dispute.other_source) if parameters == ("replace",) else True

    def action_example(self, step: int) -> None:
        self.answers.top = 0
        super().action_example(step)

    def action_program(self) -> None:
        shown = next(pane for pane in self.FOLDING if not self.query_one(f"#{pane}").has_class("-folded"))
        pane = self.FOLDING[self.FOLDING.index(shown) - 1]
        if self._pane in self.FOLDING or not self.has_class("-compact"):
            self.show_pane(pane)
        self.unfold(pane)

    def action_whole(self) -> None:
        if (dispute := self.dispute) and (example := self.example):
            given = input_of(example)
            values = {"input": given, "reference": example.expected, "other": example.other}
            self.app.push_screen(ValueDialog(dispute.task_id, values, {"said by": who(dispute, example)}))

    def action_domain(self) -> None:
        if (dispute := self.dispute) and self.detail:
            self.edit_domain(self.detail, dispute.inputs, f"Disputed by the {dispute.origin}.")

    def action_settle(self, choice: Literal["keep", "drop", "replace"], whole: bool = False) -> None:
        from fuzzeval.sessions.findings.disputes import resolved

        dispute, example = self.dispute, self.example
        if dispute is None or example is None:
            return
        only = None if whole or choice == "replace" else (example.input, example.kwargs)

        def change(decision: Decision) -> Decision:
            return resolved(decision, dispute, choice, only)

        tests = "a test" if only else "the disputed tests"
        done = {"keep": f"Kept {tests}", "drop": f"Dropped {tests}", "replace": "Replaced the reference"}[choice]
        self.amend(dispute.task_id, change, f"{done} of {dispute.task_id}.", f"Disputed by the {dispute.origin}.")
