"""A dialog that takes an expression over a task's parameters, and previews it in a jail as it is typed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Generic, TypeVar

from textual import on
from textual.app import ComposeResult
from textual.screen import ModalScreen

from fuzzeval.sessions.store.views import TaskDetail
from fuzzeval.tui.jail_thread import JailThread, JobContext
from fuzzeval.tui.text.figures import bar
from fuzzeval.tui.text.styled import Line, at_most, labelled, wrap
from fuzzeval.tui.widgets.bars import KeyBar
from fuzzeval.tui.widgets.field import TextLine
from fuzzeval.tui.widgets.lines import TextView

T = TypeVar("T")
INDENT = 10
Count = tuple[str, tuple[int, int], str, str]  # a verb, a part and its whole, a noun, and a tone
Effect = Sequence[Count] | str  # what an expression would do, or why it cannot be used
_EFFECT_ROWS, _ADVICE_ROWS = 5, 2  # always, so that the dialog holds still under typing


def _count_line(verb: str, count: tuple[int, int], noun: str, tone: str) -> Line:
    part, whole = count
    return [
        (f" {verb:<{INDENT - 1}}", "muted"),
        *bar(part, whole, 10, tone),
        (f" {part:>4,}", f"{tone} bold" if part else ""),
        (f" of {whole:,} {noun}", ""),
    ]


class ExpressionDialog(ModalScreen[T | None], Generic[T], inherit_bindings=False):
    """A dialog that previews an expression as it is typed.

    Its menu accepts it, or picks one of `others`: labels with results.
    """

    def __init__(self, name: str, detail: TaskDetail, previewing: JailThread, others: Sequence[tuple[str, T]]) -> None:
        super().__init__()
        self.field = TextLine()
        self.field.set_title([(name, ""), (f"  {detail.task.id}", "text bold")])
        self.field.set_footnote(f"a Python expression over the parameters of {detail.task.entry_point}")
        self.field.set_text("")
        self._detail, self._previewing, self._others = detail, previewing, others
        self._effects, self._menu = TextView(id="preview", classes="pane"), TextView(id="choices", classes="pane")
        self._preview: tuple[str, Effect] = ("", ())
        self._typed = False
        self._accepting = False  # Enter came before the preview of what was typed
        self._chosen = 0

    def effect(self, text: str, context: JobContext) -> Effect:
        """What the expression would do. This runs on the jail's thread."""
        raise NotImplementedError

    def advice(self, available: int) -> tuple[str, list[Line]]:
        """A label and its lines, to stand under the counts."""
        raise NotImplementedError

    def accept_label(self) -> str:
        raise NotImplementedError

    def result(self, text: str) -> T:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        self._draw()
        yield from (self.field, self._effects, self._menu, KeyBar())

    def on_unmount(self) -> None:
        self._previewing.cancel()

    @property
    def _text(self) -> str:
        return self.field.text.strip()

    def _try(self, text: str, context: JobContext) -> None:
        self.call_later(self._previewed, text, self.effect(text, context))

    def _previewed(self, text: str, effect: Effect) -> None:
        if text == self._text:
            self._preview = (text, effect)
            self._draw()
            if self._accepting:
                self.action_accept()

    @on(TextLine.Edited)
    def _edited(self) -> None:
        self._typed, self._accepting, self._chosen, text = True, False, 0, self._text
        if text:
            self._previewing.ask(partial(self._try, text), partial(self.call_later, self._previewed, text))
        else:
            self._preview = ("", ())
        self._draw()

    def _preview_lines(self, width: int) -> list[Line]:
        available, effect = width - INDENT - 1, self._preview[1]
        if isinstance(effect, str):
            lines = labelled(" ✗", at_most(wrap(effect, "bad", available), _EFFECT_ROWS - 1, available), INDENT, "bad")
        else:
            lines = [_count_line(*count) for count in effect]
        lines += [[]] * (_EFFECT_ROWS - len(lines))
        label, advice = self.advice(available)
        lines += labelled(f" {label}", at_most(advice, _ADVICE_ROWS, available), INDENT)
        return lines + [[]] * (_EFFECT_ROWS + _ADVICE_ROWS - len(lines))

    def _menu_lines(self, width: int) -> list[Line]:
        return [
            [("▌● ", "accent"), (label.ljust(width - 3), "bold")]
            if index == self._chosen
            else [(" ○ ", "muted"), (label, f"@screen.pick({index})")]
            for index, label in enumerate([self.accept_label(), *(label for label, _ in self._others)])
        ]

    def _draw(self) -> None:
        self._effects.show(self._preview_lines)
        self._menu.show(self._menu_lines)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "accept":
            return bool(self._chosen or self._text)
        return bool(self._others) if action == "choose" else True

    def action_pick(self, index: int) -> None:
        self._chosen, self._accepting = index, False
        self._draw()

    def action_choose(self, step: int) -> None:
        self.action_pick((self._chosen + step) % (len(self._others) + 1))

    def action_accept(self) -> None:
        (previewed, effect), self._accepting = self._preview, False
        if not self.is_current:
            return
        if self._chosen:
            self.dismiss(self._others[self._chosen - 1][1])
        elif previewed != self._text:
            self._accepting = True
        elif not isinstance(effect, str):
            self.dismiss(self.result(self._text))
