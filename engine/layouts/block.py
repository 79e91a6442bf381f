"""Reading a format block, which shows an input line by line, as `N`, `A_1 A_2 ... A_N`, `x_1 y_1`, `...`, `x_M y_M`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

from fuzzeval.engine.constraints.text import respelled
from fuzzeval.engine.guest.inputs.stdin.layout import (
    CASES,
    LINE_END,
    QUERIES,
    TURN,
    Form,
    Misfit,
    Part,
    Parts,
    Records,
    Repeat,
)

_DOTS = "..."
_SPELLINGS = (
    (r"\\it\b|\\[hv]space\{[^{}]*\}", ""),
    (r"(?<![_^}\w] )(?<![_^}\w])\{ *([A-Za-z]+)\}", r"\1"),
    (r"\\[lcvd]?dots[bc]?|[…⋮⋯︙]|\.{2,}|\. \. \.|(?m:^ *[:.](?: +[:.])* *$)", f" {_DOTS} "),
    (r"~", " "),
    (r" *_ *", "_"),
    (r"\^\{?\\prime\}?", "'"),
)
_SYMBOL = re.compile(
    r"([A-Za-z]+\d?'?)(?:_(?:\{((?:[^{}]|\{[^{}]*\})*)\}|((?:[A-Z]_)?[^\W_]+(?:[-+]\d)?(?!\w)|\d+|[A-Za-z])))?|\.\.\."
)
_ARITHMETIC = (
    (r"\|(\w+)\|", r"len(\1)"),
    (r"_\{(\w+)\}", r"_\1"),
    (r"\{([^{}]*)\}", r"(\1)"),
    (r" ", ""),
    (r"\^", "**"),
    (r"(?<=[\d)A-Z])(?=[A-Z(])|(?<=\d)(?=[a-z])", "*"),
)
_is_keyword = re.compile(r"\d|[-+?!=*/<>#]|[A-Z]{3,}|[a-z]{3,}").fullmatch
_STORY_FORM = re.compile(r"(?m)^[-* ]*(?:(?:Type|Query|Operation) \d ?[:.] *)?([^\n:]{1,30}?) *(?::| - |$)")
_WIDEST_GROUP, _MOST_LINES = 5, 60


class _Symbol(NamedTuple):
    name: str
    subscripts: tuple[str, ...] = ()


class _Group(NamedTuple):
    """One line if it has no size, and else symbols or lines that are repeated."""

    size: str
    body: tuple[_Symbol | _Group, ...]


_Unit = _Symbol | _Group
_GAP = _Symbol(_DOTS)


def block_layouts(section: str, statement: str) -> Iterator[Parts]:
    """What an Input section could mean. Nothing if it has no format block."""
    lines = [line.strip() for line in respelled(section, _SPELLINGS).split("\n") if line.strip()][:_MOST_LINES]
    blocks = [list(run) for is_format, run in groupby(lines, _is_format) if is_format]
    # `S_1 S_2 ... S_W` may be the characters of one word.
    for fewest_subscripts_of_a_word in (9, 2, 1) if blocks else ():
        for forms in _forms(blocks[1:], statement):
            try:
                yield _Parts(fewest_subscripts_of_a_word, forms).of(blocks[0])
            except Misfit:
                continue


def _is_format(line: str) -> bool:
    first, _, rest = line.partition(" ")
    line = rest if _is_keyword(first) and (len(first) == 1 or first.isupper()) else line
    has_words = any(len(name) > 3 and not any(subscripts) for name, *subscripts in _SYMBOL.findall(line))
    return not _SYMBOL.sub("", line).strip() and not (has_words and " " in line)


def _forms(blocks: list[list[str]], statement: str) -> Iterator[dict[str, list[str]]]:
    """The lines of a test case or query by keyword, from the later blocks or else from a list in the story."""
    later = [line for block in blocks for line in block]
    told = [line for line in _STORY_FORM.findall(respelled(statement, _SPELLINGS)) if _is_format(line)]
    for lines in (later, told):
        keyed = [line.partition(" ") for line in lines if _is_keyword(line.partition(" ")[0])]
        # An example's own lines have keywords too, but come later and have no symbols.
        forms = {keyword: [rest] for keyword, _, rest in reversed(keyed)}
        if len(forms) > 1:
            yield dict(sorted(forms.items()))
    yield {"": blocks[0] if blocks else []}


def _symbols(unit: _Unit) -> list[_Symbol]:
    return [unit] if isinstance(unit, _Symbol) else [one for part in unit.body for one in _symbols(part)]


def _names(units: Sequence[_Unit]) -> list[list[str]]:
    return [list(dict.fromkeys(one.name for one in _symbols(unit))) for unit in units]


def _line(text: str) -> _Unit:
    symbols = [
        _Symbol(found[1].replace("'", "_"), tuple(re.findall(r"[^,]+", (found[2] or found[3] or "").replace(" ", ""))))
        if found[1]
        else _GAP
        for found in _SYMBOL.finditer(text)
    ]
    return _GAP if set(symbols) == {_GAP} else _Group("", tuple(_folded(symbols)))


def _folded(given: Sequence[_Unit]) -> list[_Unit]:
    """Each run of like symbols or lines becomes one group, whether dots stand for its middle or not."""
    units = [unit for unit, _ in groupby(given)]
    while _GAP in units:
        gap = units.index(_GAP)
        widths = range(1, min(gap, _WIDEST_GROUP) + 1)
        width = next((w for w in widths if _names(units[gap - w : gap]) == _names(units[gap + 1 : gap + 1 + w])), 0)
        if not width or not all(_names(units[gap - width : gap])):
            raise Misfit("the two sides of the dots differ")
        start, end, names = gap - width, gap + 1 + width, _names(units[gap - width : gap])
        while start >= width and _names(units[start - width : start]) == names:
            start -= width
        while skip := next((n for n in (width, width + 1) if _continues(units[end : end + n], names)), 0):
            end += skip
        units[start:end] = [_repeated(units[start : start + width], units[end - width : end])]
    folded: list[_Unit] = []
    for _, alike in groupby(units, lambda unit: _names([unit])):
        run = list(alike)
        is_numbered = len(run) > 1 and all("".join(_symbols(unit)[0].subscripts)[-1:].isdigit() for unit in run)
        folded += [_repeated(run[:1], run[-1:])] if is_numbered else run
    return folded


def _continues(units: list[_Unit], names: list[list[str]]) -> bool:
    return _names(units) in (names, [[_DOTS], *names])


def _repeated(first: list[_Unit], last: list[_Unit]) -> _Group:
    """Each subscript that differs between the first and the last counts one level of repetition."""
    ends = enumerate(zip(_symbols(first[0])[0].subscripts, _symbols(last[0])[0].subscripts, strict=False))
    group = _Group("", tuple(map(_merged, first, last)))
    for position, (start, end) in reversed([(at, pair) for at, pair in ends if pair[0] != pair[1]]):
        body = (group,) if group.size else group.body
        group = _Group(_count(start, end), tuple(_without(unit, position) for unit in body))
    if not group.size:
        raise Misfit("no subscript counts the repetitions")
    return group


def _count(start: str, end: str) -> str:
    if not start.isdigit():
        return f"{_arithmetic(end)}+1-({_arithmetic(start)})"
    more = 1 - int(start)
    return str(int(end) + more) if end.isdigit() else _arithmetic(end) + f"{more:+}" * (more != 0)


def _merged(first: _Unit, last: _Unit) -> _Unit:
    """The line that stands for all from the first to the last. In a triangle each is one longer or shorter."""
    if isinstance(first, _Symbol) or isinstance(last, _Symbol) or first.size:
        return last
    ends = first.body[-1], last.body[-1]
    rows = [end for end in ends if isinstance(end, _Group)]
    start, end = (end.size if isinstance(end, _Group) else "1" for end in ends)
    if start == end or "_" in start + end:
        return last
    return _Group("", (*last.body[:-1], rows[-1]._replace(size=f"{start}{'+' if start.isdigit() else '-'}{TURN}")))


def _without(unit: _Unit, position: int) -> _Unit:
    if isinstance(unit, _Group):
        return unit._replace(body=tuple(_without(part, position) for part in unit.body))
    return unit._replace(subscripts=unit.subscripts[:position] + unit.subscripts[position + 1 :])


def _arithmetic(text: str) -> str:
    return respelled(text, _ARITHMETIC)


class _Parts:
    """Turns the lines of a block into the parts of a layout."""

    def __init__(self, fewest_subscripts_of_a_word: int, forms: dict[str, list[str]]) -> None:
        self._word_depth, self._forms = fewest_subscripts_of_a_word, forms
        self._fields: set[str] = set()

    def of(self, lines: list[str]) -> Parts:
        return self._parts(_folded([_line(line) for line in lines if line]), 0) or (LINE_END,)

    def _parts(self, units: Sequence[_Unit], depth: int) -> Parts:
        return tuple(part for unit in units for part in self._unit(unit, depth))

    def _unit(self, unit: _Unit, depth: int) -> Iterator[Part]:
        if isinstance(unit, _Symbol):
            name = "_".join([unit.name, *takewhile(lambda one: one.isalnum() and one != "i", unit.subscripts)])
            self._fields.add(name)
            yield name
        elif not unit.size:
            yield from (*self._parts(unit.body, depth), LINE_END)
        elif len(symbols := _symbols(unit)) == 1 and len(symbols[0].name) > 3 and any(self._forms.values()):
            forms, self._forms = self._forms, {}
            is_case = re.search("(?i)case|test", symbols[0].name)
            bodies = tuple(Form(keyword, self.of(lines)) for keyword, lines in forms.items())
            yield Records(self._size(unit.size), bodies, CASES if is_case else QUERIES)
        elif len(symbols) == 1 and isinstance(unit.body[0], _Symbol) and depth + 1 >= self._word_depth:
            yield from self._unit(unit.body[0], depth)
        else:
            yield Repeat(self._size(unit.size), self._parts(unit.body, depth + 1))

    def _size(self, size: str) -> str:
        """`C_N` in the last of several lines means the `C` of each."""
        return re.sub(r"\b([A-Za-z]+)_\w+", lambda found: found[0] if found[0] in self._fields else found[1], size)
