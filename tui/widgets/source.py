"""A program, highlighted, with a mark beside each statement."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache

from fuzzeval.engine.source.languages import language_of
from fuzzeval.engine.source.opening import opening_line
from fuzzeval.tui.text.figures import short
from fuzzeval.tui.text.marks import Cover, Mark
from fuzzeval.tui.text.styled import Line, chop, width_of
from fuzzeval.tui.widgets.lines import Document, Row

# The first prefix of a Pygments token's name that matches gives its tone.
_TOKEN_TONES = {
    "Token.Literal.String.Doc": "muted",
    "Token.Comment.Preproc": "keyword",
    "Token.Comment": "muted italic",
    "Token.Literal.String": "string",
    "Token.Literal.Number": "number",
    "Token.Keyword": "keyword",
    "Token.Operator.Word": "keyword",
    "Token.Name.Function": "name bold",
    "Token.Name.Class": "name bold",
    "Token.Name.Builtin": "name",
}
_SYMBOLS = {
    Cover.COVERED: ("✓", "good"),
    Cover.NEW: ("+", "new bold"),
    Cover.PARTIAL: ("◐", "warn"),
    Cover.MISSING: ("✗", "bad"),
    Cover.RAN: ("•", "accent bold"),
    Cover.HOT: ("!", "bad bold"),
    Cover.NEXT: ("▶", "accent bold"),
    Cover.VARIES: ("~", "number bold"),
    Cover.SURVIVED: ("◆", "warn bold"),
    Cover.FAULT: ("✗", "bad bold"),
    Cover.LINT: ("·", "warn bold"),
}
_GROUNDS = {
    Cover.NEW: "on-new",
    Cover.MISSING: "on-bad",
    Cover.HOT: "on-bad",
    Cover.NEXT: "on-cursor",
    Cover.VARIES: "on-bad",
    Cover.FAULT: "on-bad",
}
_NOTES = {Cover.HOT: ("  ◂ hot line", "bad"), Cover.VARIES: ("  ◂ runs first differ here", "number")}
_FINDING_TONES = {Cover.FAULT: "bad bold", Cover.LINT: "warn"}
_HEAT_CELLS, _EIGHTHS = 5, " ▏▎▍▌▋▊▉"
LEGEND = "✓ ran  + new  ◐ branch missing  ✗ never ran"


@lru_cache(maxsize=16)
def highlight(source: str, language: str = "") -> list[Line]:
    from rich.syntax import Syntax  # the first frame does not need Pygments

    lines: list[Line] = [[]]
    lexer = Syntax(source, language or language_of(source)).lexer
    for token, text in lexer.get_tokens(source) if lexer else [("", source)]:
        tone = next((tone for prefix, tone in _TOKEN_TONES.items() if str(token).startswith(prefix)), "")
        first, *rest = text.split("\n")
        lines[-1].append((first, tone))
        lines += [[(part, tone)] for part in rest]
    while lines and not any(text.strip() for text, _ in lines[-1]):
        lines.pop()
    return lines


def _places(ends: Iterable[int]) -> str:
    return ", ".join(f"line {end}" if end > 0 else "exit" for end in ends)


def _note(mark: Mark | None) -> Line:
    if mark is None:
        return []
    note: Line = [_NOTES[mark.cover]] if mark.cover in _NOTES else []
    if mark.note:
        note.append((f"  ◂ {mark.note}", _FINDING_TONES.get(mark.cover, "accent bold")))
    if mark.taken:
        note.append((f"  + first to {_places(mark.taken)}", "new"))
    if mark.untaken:
        note.append((f"  ✗ never to {_places(mark.untaken)}", "warn"))
    return note


def _heat(steps: int, most: int) -> Line:
    """A line's steps, and a bar that is full for the hottest line."""
    if not steps:
        return [(" " * (6 + _HEAT_CELLS), "")]
    whole, part = divmod(max(1, 8 * _HEAT_CELLS * steps // most), 8)
    tone = "bad" if 2 * steps > most else "warn" if 10 * steps > most else "muted"
    return [(f" {short(steps):>4} " + ("█" * whole + _EIGHTHS[part]).ljust(_HEAT_CELLS)[:_HEAT_CELLS], tone)]


class SourceView(Document):
    """A highlighted program, with a mark beside each statement."""

    def __init__(self, *, id: str, help: str) -> None:
        super().__init__(id=id, help=help)
        self.source = ""
        self.marks: Mapping[int, Mark] = {}
        self.heat: Mapping[int, int] = {}  # steps per line
        self._numbers: list[int] = []  # the source line of each row
        self._goal = 0
        self._centred = False  # the lines before the goal matter as much as those after it
        self._language = ""  # empty to tell by the text
        self._plain = False  # prose, which is not to be highlighted

    def show_source(
        self,
        source: str,
        marks: Mapping[int, Mark],
        goal: int = 0,
        *,
        plain: bool = False,
        language: str = "",
        heat: Mapping[int, int] | None = None,
        entry_point: str = "",
        centred: bool = False,
    ) -> None:
        """Draw the source. When `goal` or the source is new, bring that line into view, or else the function."""
        goal = goal or (0 if plain else opening_line(source, entry_point))
        self._centred = centred or bool(heat)
        aim = (source, goal, plain) != (self.source, self._goal, self._plain)
        if aim or marks != self.marks or (heat or {}) != self.heat:
            self.heat, self._language = heat or {}, language
            if source != self.source:
                self.top = 0
            self.source, self.marks, self._goal, self._plain = source, marks, goal, plain
            self.show(self._annotate)
            if aim:
                self._reveal()

    def on_resize(self) -> None:
        self._fit_to(self.inner_size.width)
        self._reveal()

    def _reveal(self) -> None:
        if self._goal in self._numbers:
            row, top, height = self._numbers.index(self._goal), self.top, self.inner_size.height
            if not top <= row < top + (height - 1 if self._centred else height // 2):
                self.action_by(row - (height // 2 if self._centred else min(1, height // 3)) - top)

    def _annotate(self, width: int) -> list[Line]:
        code = (
            [[(row.expandtabs(4), "")] for row in self.source.split("\n")]
            if self._plain
            else highlight(self.source, self._language)
        )
        digits = max(2, len(str(len(code))))
        most = max(self.heat.values(), default=0)
        margin = _heat(0, most) if most else []
        available = width - digits - 4 - width_of(margin)
        rows: list[Line] = []
        self._numbers = []
        for number, line in enumerate(code, 1):
            mark = self.marks.get(number)
            parts = chop(line, available)
            if note := _note(mark):
                if width_of(parts[-1] + note) <= available:
                    parts[-1] += note
                else:
                    parts += chop(note, available)
            gutter = [(f" {number:>{digits}} ", "muted"), _SYMBOLS[mark.cover] if mark else (" ", ""), (" ", "")]
            if most:
                gutter = _heat(self.heat.get(number, 0), most) + gutter
            for part in parts:
                rows.append(gutter + part)
                self._numbers.append(number)
                gutter = [*margin, (f" {'↪':>{digits}}   ", "faint")]
        return rows

    def row_at(self, y: int) -> Row:
        line, _ = super().row_at(y)
        mark = self.marks.get(self._numbers[y + self.top]) if line else None
        if mark is None:
            return line, ""
        return line, "on-cursor" if mark.note and mark.cover not in _FINDING_TONES else _GROUNDS.get(mark.cover, "")
