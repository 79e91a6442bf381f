"""The one layout of a task's standard input: as its format block shows it, or else as its examples do."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, takewhile

from fuzzeval.engine.constraints.text import sections_of
from fuzzeval.engine.guest.inputs.stated.checks import leaves_of
from fuzzeval.engine.guest.inputs.stdin.layout import (
    CASES,
    DECIMAL,
    INT,
    LINE_END,
    TEXT,
    WORD,
    Form,
    Layout,
    Part,
    Parts,
    Records,
    Repeat,
    is_decimal,
    is_int,
    places,
    scopes,
)
from fuzzeval.engine.layouts.block import block_layouts
from fuzzeval.engine.layouts.outline import Line, Outline, Term, has_cases
from fuzzeval.engine.layouts.prose import is_text, paired, stated_widths, variables_in
from fuzzeval.engine.layouts.search import Hints, outlines

_MOST_EXAMPLES, _MOST_CHARS = 100, 40_000  # to learn from, the shortest first
_MOST_SCANNED = 6
_is_cut = re.compile(r"[0-9a-z ]\.\.\.\s*$").search
_says_cases = re.compile(r"(?i)test ?cases|number of (?:queries|tests|sets|cases)").search
_says_lists = re.compile(r"\.\.\.|dots|…|\b[a-z] (?:[a-z-]+ ){0,3}(?:integers|numbers)|array|sequence").search
_says_counts = re.compile(
    r"…|(?i:test|quer|case|each of the (?:next|following))|\b[b-zA-Z]\b(?: ?[-+] ?\d)? (?:[a-z-]+ ){0,3}[a-z]{3,}s\b"
).search
_says_numbers = re.compile(r"(?i)\b(?:integer|number)s?\b(?! of)").search
_says_strings = re.compile(r"(?i)\b(?:string|character|binary|digits)").search
_COST_OF_A_RIVAL = 0.6  # against how well the names fit, for each unit of the search's own cost


class NoLayout(ValueError):
    """Raised when no layout fits the examples. The message is a short clause for the user."""


@lru_cache(maxsize=16)
def layout_of(statement: str, examples: tuple[str, ...]) -> Layout:
    """It fits at least two thirds of the examples, since a dataset may have cut some short. Raises `NoLayout`."""
    sections = sections_of(statement)
    story, section, constraints = sections.story, sections.layout, sections.constraints
    whole = f"{story}\n{section}\n{constraints}"
    reader = _Reader(_usable(examples), " ".join(whole.split()), " ".join((section or story).split()))
    for parts in block_layouts(section, whole):
        if layout := reader.fitted(parts):
            return layout
    if layout := reader.inferred():
        return layout
    raise NoLayout("no counts in the examples explain the number and the lengths of their lines")


def _usable(examples: Sequence[str]) -> list[str]:
    texts, chars = [], 0
    for text in sorted(dict.fromkeys(examples), key=len)[:_MOST_EXAMPLES]:
        if text.strip() and not _is_cut(text[-8:]) and (chars := chars + len(text)) < _MOST_CHARS:
            texts.append(text)
    if not texts:
        raise NoLayout("the examples are empty or too large")
    return texts


class _Reader:
    def __init__(self, texts: list[str], story: str, section: str) -> None:
        self._texts, self._story, self._section = texts, story, section

    def fitted(self, parts: Parts, texts: tuple[str, ...] = ()) -> Layout | None:
        """The layout with those parts, if the examples have it. `texts` names the fields that may hold spaces."""
        names = [place.name for place in places(parts)]
        if not names or any(keyword.iskeyword(name) for name in names) or _has_a_name_twice(parts):
            return None
        counts = [part.size for part in parts if isinstance(part, Repeat) and part.size.isidentifier()]
        unwritten = tuple(dict.fromkeys(count for count in counts if count not in names))
        ends_line = any(text.endswith("\n") for text in self._texts)
        layout = Layout((*unwritten, *parts), dict.fromkeys(texts, TEXT), {}, unwritten, ends_line)
        parsed = list(filter(None, map(layout.values, self._texts)))
        if 3 * len(parsed) < 2 * len(self._texts) or (len(parsed) < len(self._texts) < 5):
            return None
        sizes = {name for place in places(parts) for name in place.counts}
        for name in layout.names:
            owners = (own for values in parsed for own, _ in scopes(values) if name in own)
            tokens = [str(token) for own in owners for token in leaves_of(own[name])]
            layout.kinds.setdefault(name, self._kind(name, tokens, is_size=name in sizes))
            if layout.kinds[name] == DECIMAL:
                layout.decimals[name] = max(len(token.partition(".")[2]) for token in tokens)
        return layout

    def _kind(self, name: str, tokens: list[str], *, is_size: bool) -> str:
        if all(map(is_int, tokens)):
            return WORD if not is_size and self._are_strings(name, tokens) else INT
        return DECIMAL if all(map(is_decimal, tokens)) else WORD

    def _are_strings(self, name: str, tokens: list[str]) -> bool:
        """Whether tokens that look like numbers are strings of digits."""
        if any(token[0] == "-" for token in tokens):
            return False
        if name[0] != "_" and is_text(name, self._story):
            return True
        hinted = not self._story or _says_strings(self._story)
        are_bits = not "".join(tokens).strip("01") and sum(len(token) for token in tokens if token.strip("0")[1:]) >= 6
        is_unnamed = name[0] == "_" and _says_strings(self._section) and not _says_numbers(self._section)
        is_unnamed = is_unnamed and max(map(len, tokens), default=0) > 1
        is_sized = (hinted or "length" in self._section) and self._have_stated_lengths(tokens)
        return bool((hinted and are_bits) or is_sized or is_unnamed)

    def _have_stated_lengths(self, tokens: list[str]) -> bool:
        """Whether each token stands alone on its line, and the same earlier number of its example is its length."""
        sources: list[set[tuple[int, int]]] = []
        for lines in ([line.split() for line in text.split("\n")] for text in self._texts[:_MOST_SCANNED]):
            for at in (
                at for at, line in enumerate(lines) if len(line) == 1 and len(line[0]) > 1 and line[0] in tokens
            ):
                recent = {
                    (back, place): token for back in (1, 2, at) for place, token in enumerate(lines[max(at - back, 0)])
                }
                sources.append({(0, place) for (_, place), token in recent.items() if token == str(len(lines[at][0]))})
        return 2 * len(sources) >= min(len(tokens), _MOST_SCANNED) and bool(set.intersection(*sources or [set()]))

    def inferred(self) -> Layout | None:
        """Of the layouts that the examples could have, the one that the prose's names fit best."""
        is_silent, says_cases = not self._story, bool(_says_cases(self._story))
        hints = Hints(is_silent or bool(_says_lists(self._story)), says_cases, stated_widths(self._section))
        variables, options = variables_in(self._section), []
        rivals = [(cost, _parts_of(outline, says_cases), ()) for cost, outline in outlines(self._texts, hints)]
        for cost, parts, texts in [*rivals, *self._without_counts()]:
            if layout := self.fitted(parts, texts):
                fields = [place for place in places(layout.parts) if place.name not in layout.unwritten]
                score, names = paired(fields, [layout.kinds[one.name] in (WORD, TEXT) for one in fields], variables)
                options.append((score - _COST_OF_A_RIVAL * cost, parts, texts, names))
        if not options:
            return None
        _, parts, texts, names = max(options, key=lambda option: option[0])
        texts, named = tuple(names.get(name, name) for name in texts), _renamed(parts, names)
        return self.fitted(self._with_unnamed_rows(self._with_grids(_with_rows(named))), texts) or self.fitted(
            named, texts
        )

    def _without_counts(self) -> Iterator[tuple[float, Parts, tuple[str, ...]]]:
        """Layouts that the search does not try, each with a cost like the search's and its fields of text."""
        examples = [[line.split() for line in text.rstrip().split("\n")] for text in self._texts]
        widths = [list(map(len, lines)) for lines in examples]
        if len(set(map(len, examples))) == 1 and len(examples[0]) <= 12:
            parts: list[Part] = []
            texts = []
            for rows in zip(*examples, strict=True):
                count = len(parts) - parts.count(LINE_END)
                name, tokens = f"_{count + 1}", [token for row in rows for token in row]
                is_steady = len(set(map(len, rows))) == 1 and len(rows[0]) <= 12
                if is_steady:
                    parts += [*(f"_{count + at + 1}" for at in range(len(rows[0]))), LINE_END]
                elif all(map(is_decimal, tokens)):
                    parts += [Repeat(f"{name}0", (name,)), LINE_END]
                else:
                    parts += [name, LINE_END]
                    texts.append(name)
            is_fixed = len(set(map(tuple, widths))) == 1
            cost = 2.0 + 1.4 * len(examples[0]) + 4 * (not is_fixed)
            is_stated = is_fixed and self._story and not texts and not _says_counts(self._section)
            yield 0.0 if is_stated else cost, tuple(parts), tuple(texts)
        yield 12.0, ("_1", LINE_END, Repeat("_1", ("_2", LINE_END))), ("_2",)
        if len({width for lines in widths for width in lines}) == 1 and widths[0][0] <= 12:
            yield 20.0, (Repeat("_0", (*(f"_{at + 1}" for at in range(widths[0][0])), LINE_END)),), ()

    def _with_unnamed_rows(self, parts: Parts) -> Parts:
        """A line of "seven integers" that have no names is one list."""
        joined: list[Part] = []
        for is_unnamed, alike in groupby(parts, _is_unnamed):
            run = list(alike)
            is_row = (
                is_unnamed and joined[-1:] in ([], [LINE_END]) and len(run) in stated_widths(self._section) - {1, 2}
            )
            joined += [Repeat(str(len(run)), tuple(run[:1]))] if is_row else run
        return tuple(joined)

    def _with_grids(self, parts: Parts) -> Parts:
        """Three or more like lines at the end, whose values have no names, are the rows of a grid."""
        lines = [tuple(run) for is_end, run in groupby(parts, lambda part: part == LINE_END) if not is_end][::-1]
        rows = list(takewhile(lambda line: len(line) == len(lines[0]) and all(map(_is_unnamed, line)), lines))
        width, tokens = len(rows[0]) if rows else 0, [text.split() for text in self._texts]
        cells = [token for example in tokens for token in example[-len(rows) * width :]]
        are_words = len(set(map(len, cells))) == 1 and not all(len(cell) == 1 and is_int(cell) for cell in cells)
        if len(rows) < 3 or not (are_words if width == 1 else all(map(is_int, cells))):
            return parts
        row = rows[-1] if width == 1 else (Repeat(str(width), rows[-1][:1]),)
        return (*parts[: -len(rows) * (width + 1)], Repeat(str(len(rows)), (*row, LINE_END)))


def _is_unnamed(part: Part) -> bool:
    return type(part) is str and part[0] == "_"


def _has_a_name_twice(parts: Parts) -> bool:
    """The forms of a record may share names with each other, and with nothing else."""
    own = [place.name for place in places(parts) if not place.records]
    forms = [form for part in parts if isinstance(part, Records) for form in part.forms]
    return len(set(own)) < len(own) or any(_has_a_name_twice((*own, *form.body)) for form in forms)


def _parts_of(outline: Outline, says_cases: bool) -> Parts:
    """Its fields are named `_1`, `_2` and so on."""
    if says_cases and has_cases(outline) and not isinstance(outline[1], Line):
        return "_1", LINE_END, Records("_1", (Form("", _parts_of(outline[1].body, False)),), CASES)
    parts: list[Part] = []
    for node in outline:
        if isinstance(node, Line):
            parts += (f"_{node.first + at + 1}" for at in range(node.scalars))
            parts += [Repeat(_size_of(node.row), (f"_{node.first + node.scalars + 1}",))] if node.row else []
            parts.append(LINE_END)
        else:
            parts.append(Repeat(_size_of(node.size), _parts_of(node.body, False)))
    return tuple(parts)


def _size_of(term: Term) -> str:
    if term.field is None:
        return str(term.plus)
    return f"{term.times}*" * (term.times != 1) + f"_{term.field + 1}" + f"{term.plus:+}" * (term.plus != 0)


def _renamed(parts: Parts, names: dict[str, str]) -> Parts:
    def name(text: str) -> str:
        return re.sub(r"\b_\d+", lambda found: names.get(found[0], found[0]), text)

    def renamed(part: Part) -> Part:
        if isinstance(part, Records):
            forms = tuple(form._replace(body=_renamed(form.body, names)) for form in part.forms)
            return Records(name(part.size), forms, part.name)
        return Repeat(name(part.size), _renamed(part.body, names)) if isinstance(part, Repeat) else name(part)

    return tuple(map(renamed, parts))


def _with_rows(parts: Parts) -> Parts:
    """`a_1 a_2 a_3` side by side are the list `a`."""

    def stem(part: Part) -> object:
        return found[1] if type(part) is str and (found := re.fullmatch(r"([A-Za-z]+)_\d+", part)) else object()

    joined: list[Part] = []
    for name, alike in groupby(parts, stem):
        run = list(alike)
        is_row = len(run) > 1 and run[0] == f"{name}_1"
        joined += [Repeat(str(len(run)), (str(name),))] if is_row else run
    return tuple(joined)
