"""Lines of styled text, and the only way from a string to the screen.

A span is a text and its tone (its style words), such as `("3 timeouts", "warn bold")`. It is never markup, and its
control characters are made visible here, so callers pass users' text as it is.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from fuzzeval.engine.safe_text import one_line
from fuzzeval.tui.themes import DARK, LIGHT

Span = tuple[str, str]
Line = list[Span]


def printable(text: str) -> str:
    """The text on one line, with nothing in it that a terminal would obey."""
    return text if text.isprintable() else one_line(text)


def width_of(line: Line) -> int:
    return sum(cell_len(printable(text)) for text, _ in line)


def fit(line: Line, width: int, *, right: bool = False) -> Line:
    """Pad the line to exactly `width` cells, or cut it and end it with an ellipsis."""
    spans: Line = []
    available = width
    for index, (raw, tone) in enumerate(line):
        # A value can be megabytes long. Four characters a cell leaves room for combining marks.
        text = printable(raw[: 4 * width + 1])
        cells = cell_len(text)
        if cells > available or (cells == available and any(later for later, _ in line[index + 1 :])):
            return [*spans, (set_cell_size(text, available - 1) + "…", tone)] if available > 0 else spans
        spans.append((text, tone))
        available -= cells
    padding = [(" " * available, "")] if available > 0 else []
    return padding + spans if right else spans + padding


def spread(left: Line, right: Line, width: int) -> Line:
    """One line with a part at each end. The left part is cut if both do not fit."""
    return [*fit(left, max(0, width - width_of(right))), *right]


def chop(line: Line, width: int) -> list[Line]:
    """Break code or a value into rows, after a space where one is near, and lose no character."""
    width = max(width, 2)
    rows: list[Line] = [[]]
    available = width
    for raw, tone in line:
        text, start = printable(raw), 0
        while True:
            head = text[start : start + available]
            while cell_len(head) > available:
                head = head[:-1]
            if start + len(head) == len(text):
                break
            after_space = head.rfind(" ") + 1
            if len(head) - after_space < width // 3 and (after_space or available < width):
                head = head[:after_space]
            rows[-1].append((head, tone))
            rows.append([])
            start, available = start + len(head), width
        rows[-1].append((head, tone))
        available -= cell_len(head)
    return rows


def wrap(text: str, tone: str, width: int) -> list[Line]:
    """Break prose into rows between words."""
    rows: list[Line] = []
    for paragraph in text.split("\n"):
        row = ""
        for word in re.findall(r"\s*\S+", printable(paragraph)):
            if row and cell_len(row + word) > width:
                rows += chop([(row, tone)], width)
                row = word.lstrip()
            else:
                row += word
        rows += chop([(row, tone)], width)
    return rows


def labelled(label: str, rows: Iterable[Line], indent: int, tone: str = "muted") -> list[Line]:
    """The rows, indented, with a label before the first."""
    return [[*fit([("" if index else label, tone)], indent), *row] for index, row in enumerate(rows)]


def paragraph(text: str, tone: str, width: int) -> list[Line]:
    """Prose across a pane, with a margin on each side."""
    return labelled("", wrap(text, tone, width - 2), 1)


def prose(label: str, text: str, tone: str, width: int, indent: int) -> list[Line]:
    """Prose beside its label. Without any text, the label is left out too."""
    return labelled(f" {label}", wrap(text, tone, width - indent - 1) if text else [], indent)


def at_most(rows: list[Line], limit: int, width: int) -> list[Line]:
    """The first rows, with an ellipsis if there were more."""
    if len(rows) <= limit:
        return rows
    return [*rows[: limit - 1], fit([*rows[limit - 1], (" ", ""), *rows[limit]], width)]


@lru_cache(maxsize=1024)
def style_of(tone: str, dark: bool) -> Style:
    """A tone's words are theme colours, text styles such as `bold`, and `@action` for what a click runs."""
    colours = (DARK if dark else LIGHT).variables
    style = Style()
    for word in tone.split():
        if colour := colours.get(f"tone-{word}"):
            style += Style(bgcolor=colour) if word.startswith("on-") else Style(color=colour)
        elif not word.startswith("@"):
            style += Style.parse(word)
    return style


def _only_colours(tone: str) -> bool:
    """Whether spaces in this tone look like any others."""
    return " " not in tone and tone not in ("reverse", "underline") and not tone.startswith("on-")


def to_strip(line: Line, width: int, background: str, dark: bool, frame: tuple[Line, Line] = ([], [])) -> Strip:
    """Draw a line over the tone of its whole row, between the sides of a frame."""
    left, right = ([Segment(text, style_of(f"on-page {tone}", dark)) for text, tone in side] for side in frame)
    runs: list[list[str]] = []
    # Textual's cost is per segment, so spaces join the run before them where that looks the same.
    for text, tone in fit(line, width):
        if runs and (tone == runs[-1][1] or (not tone and not text.strip() and _only_colours(runs[-1][1]))):
            runs[-1][0] += text
        elif text:
            runs.append([text, tone])
    middle = [Segment(text, style_of(f"text {background} {tone}", dark)) for text, tone in runs]
    return Strip([*left, *middle, *right], width + len(left) + len(right))
