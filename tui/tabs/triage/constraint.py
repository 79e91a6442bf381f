"""The dialog in which a constraint is typed and previewed."""

from __future__ import annotations

from typing import ClassVar

from fuzzeval.engine.triage.model import Preview, Proposal, Remedy
from fuzzeval.sessions.store.views import TaskDetail
from fuzzeval.tui.jail_thread import JailThread, JobContext
from fuzzeval.tui.keys import bind
from fuzzeval.tui.tabs.triage.expression import Effect, ExpressionDialog
from fuzzeval.tui.text.styled import Line, wrap


def _effect(preview: Preview) -> Effect:
    return preview.error or (
        ("removes", preview.timeouts, "known timeouts", "good"),
        ("loses", preview.tests, "tests, which fuzzing may replace", "warn"),
        ("", preview.seeds, "seeds" + (": the benchmark's own inputs" if preview.seeds[0] else ""), "bad"),
        ("", preview.arcs, "arcs" + (", unless another input reaches them" if preview.arcs[0] else ""), "bad"),
    )


class ConstraintDialog(ExpressionDialog[Remedy], inherit_bindings=False):
    """A dialog for a constraint. It starts with the one that was proposed, if there is one."""

    KEYS_TITLE = "Constraining"
    BINDINGS: ClassVar = [
        bind("enter", "accept", "Apply the constraint, and fuzz the task again", "Accept"),
        bind("escape", "dismiss", "Close without deciding", "Cancel"),
    ]

    def __init__(self, detail: TaskDetail, proposal: Proposal | None, previewing: JailThread) -> None:
        super().__init__("constraint", detail, previewing, [])
        if proposal and (text := proposal.preview.constraint):
            self._preview = (text, _effect(proposal.preview))
            self.field.set_text(text)

    def effect(self, text: str, context: JobContext) -> Effect:
        from fuzzeval.engine.triage.constraints import preview

        return _effect(preview(context.servers, self._detail.task, self._detail.suite, text, context.wanted))

    def advice(self, available: int) -> tuple[str, list[Line]]:
        if held := self._detail.task.decision.constraint:
            return "on top of", wrap(held, "name", available)
        return "such as", wrap("0 <= n <= 20 and len(items) < 50", "muted", available)

    def accept_label(self) -> str:
        return "Accept this constraint, and fuzz within it"

    def result(self, text: str) -> Remedy:
        return Remedy("constraint", text, self._detail.task.decision.constrained(text))
