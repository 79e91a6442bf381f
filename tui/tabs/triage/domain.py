"""The dialog that says which of a task's inputs are core."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import ClassVar

from fuzzeval.engine.model.suite import Trail
from fuzzeval.engine.model.task import Test, Tier
from fuzzeval.engine.triage.model import Preview
from fuzzeval.sessions.store.views import TaskDetail
from fuzzeval.tui.jail_thread import JailThread, JobContext
from fuzzeval.tui.keys import bind
from fuzzeval.tui.tabs.triage.expression import Count, Effect, ExpressionDialog
from fuzzeval.tui.text.styled import Line, wrap

_ADVICE = "It replaces the inferred domain, so it must say all that a valid input needs. The rest count only in strict."


class DomainDialog(ExpressionDialog[str], inherit_bindings=False):
    """A dialog for a task's domain. It returns the expression, which is empty for the inferred domain."""

    KEYS_TITLE = "Editing a domain"
    BINDINGS: ClassVar = [
        bind("enter", "accept", "Apply the chosen line, and fuzz the task again", "Accept"),
        bind("down", "choose(1)", "Choose the next line", "Other choices"),
        bind("up", "choose(-1)", "Choose the line before"),
        bind("escape", "dismiss", "Close without deciding", "Cancel"),
    ]

    def __init__(self, detail: TaskDetail, disputed: Sequence[tuple[str, str]], previewing: JailThread) -> None:
        others = [("Go back to the inferred domain", "")] if detail.task.decision.domain else []
        super().__init__("domain", detail, previewing, others)
        self._disputed = disputed

    def on_mount(self) -> None:
        self.field.set_text(self._detail.task.decision.domain)
        self._edited()

    def effect(self, text: str, context: JobContext) -> Effect:
        from fuzzeval.engine.triage.constraints import preview

        task, suite = self._detail.task, self._detail.suite

        tiers = {tier: [test for test in suite.tests if test.tier is tier] for tier in Tier}

        def among(tests: Iterable[Test]) -> Preview:
            # With the seeds, since an expression that raises on every input it is given counts as a mistake.
            part = replace(suite, tests=(*tiers[Tier.SEED], *tests), trail=Trail())
            return preview(context.servers, task, part, text, context.wanted)

        previews = []
        disputed_tests = [Test(given, "", Tier.CORE, kwargs) for given, kwargs in self._disputed]
        for tests in (tiers[Tier.CORE], tiers[Tier.EDGE], disputed_tests):
            previews.append(among(tests))
            if previews[-1].error:
                return previews[-1].error
        seeds = previews[0].seeds
        core, (outside, edge), disputed = ((one.tests[0] - seeds[0], one.tests[1] - seeds[1]) for one in previews)
        counts: list[Count] = [("excludes", disputed, "disputed inputs", "good")] if self._disputed else []
        return [
            *counts,
            ("demotes", core, "core tests to edge", "warn"),
            ("promotes", (edge - outside, edge), "edge tests to core, unless large", "warn"),
            ("denies", seeds, "seeds" + (": the benchmark's own inputs" if seeds[0] else ""), "bad"),
        ]

    def advice(self, available: int) -> tuple[str, list[Line]]:
        return "note", wrap(_ADVICE, "muted", available)

    def accept_label(self) -> str:
        return "Make the inputs for which this is true core, and fuzz again"

    def result(self, text: str) -> str:
        return text
