"""The pane that says what a command would load."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable, Iterator, Sequence

from textual import work

from fuzzeval.engine.safe_text import plural
from fuzzeval.sessions.work.previewed import Preview
from fuzzeval.tui.child import run_command
from fuzzeval.tui.text.styled import Line, labelled, paragraph, wrap
from fuzzeval.tui.widgets.lines import Document

# Moving through a list should not start a process for every row passed.
DELAY_S = 0.15
_MODELS_NAMED = 12


class PreviewPane(Document):
    """A pane that reads tasks and samples in another process, and says what they hold."""

    def __init__(self) -> None:
        super().__init__(
            id="preview",
            help="What would be loaded. Nothing is run or saved to find this out. A task is a problem with a reference "
            "solution, and a sample is a model's program for one. A sample matches if its id names one of the tasks.",
        )
        self.seen: Preview | None = None
        self._words: Sequence[str] = ()

    def say(self, text: str, tone: str = "muted") -> None:
        """Show this in place of a preview."""
        self.workers.cancel_group(self, "preview")
        self._words, self.seen = (), None
        self._say(text, tone)

    def _say(self, text: str, tone: str = "muted") -> None:
        self.top = 0
        self.show(lambda width: paragraph(text, tone, width))

    def look_at(self, words: Sequence[str], then: Callable[[], object] = lambda: None) -> None:
        """`words` are arguments of plain `fuzzeval-tui`."""

        if words != self._words:
            self._words, self.seen = words, None
            self._say("Reading…")
            self._look(words, then)

    @work(group="preview", exclusive=True)
    async def _look(self, words: Sequence[str], then: Callable[[], object]) -> None:
        await asyncio.sleep(DELAY_S)
        ended = await run_command(["--stop-after=preview", *words], self._say)
        if ended.status:
            self._say(f"✗ {ended.error}", "bad")
            return
        seen = self.seen = Preview(**json.loads(ended.out))
        self.show(lambda width: [line for part in _parts(seen) for line in _rows(*part, width)])
        then()


def _rows(text: str, tone: str, width: int) -> list[Line]:
    indent = 1 if "bold" in tone else 3
    return labelled("", wrap(text, tone, width - indent - 1), indent)


def _parts(seen: Preview) -> Iterator[tuple[str, str]]:
    yield plural(seen.tasks, "task") + (f" from {', '.join(seen.sources)}" if seen.sources else ""), "bold"
    for kind, count in seen.kinds.items():
        yield f"{count:,} {kind}" if len(seen.kinds) > 1 else kind, ""
    yield ", ".join(seen.ids) + (", …" if seen.tasks > len(seen.ids) else ""), "muted"
    if seen.without_reference:
        yield f"! {seen.without_reference:,} with no reference solution to fuzz", "warn"
    if seen.without_samples:
        yield f"{plural(seen.without_samples, 'other task')} with no sample, left out", "muted"
    if seen.second_references:
        yield f"{seen.second_references:,} with a second reference", ""
    if seen.session_tasks and seen.sources:
        yield f"The session has {plural(seen.session_tasks, 'task')} already, and is resumed.", "warn"
    if seen.models:
        matching = sum(counts[0] for counts in seen.models.values())
        yield f"{plural(matching, 'sample')} of {plural(len(seen.models), 'model')}", "bold"
    for model, (some, whole) in list(seen.models.items())[:_MODELS_NAMED]:
        yield f"{model}: {some:,} of {whole:,} match", "" if some else "warn"
    if len(seen.models) > _MODELS_NAMED:
        yield f"… and {len(seen.models) - _MODELS_NAMED:,} more", "muted"
    if seen.unknown_id:
        yield f"! Left out: samples for unknown tasks, such as {seen.unknown_id}", "warn"
    if seen.problem_count:
        yield f"! {plural(seen.problem_count, 'problem')}; the rest loads", "warn bold"
    for problem in seen.problems:
        yield problem, "warn"
    if seen.problem_count > len(seen.problems):
        yield f"… and {seen.problem_count - len(seen.problems):,} more", "muted"
