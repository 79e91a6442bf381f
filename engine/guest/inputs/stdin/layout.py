"""The layout of a standard input: which named values it holds, and in what order and lines."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

INT, DECIMAL, WORD, TEXT = "int", "decimal", "word", "text"  # A text is the rest of its line, spaces included.
LINE_END = "\n"
TURN = "_i"  # in a size, how many times the enclosing lines have been repeated so far
FORM = "#form"  # in a record's values, the position of its form

Index = tuple[int, ...]  # which turn of each enclosing `Repeat`
Values = dict[str, Any]  # A field inside a `Repeat` has a list, and inside two a list of lists.

is_int = re.compile(r"0|-?[1-9][0-9]{0,999}").fullmatch
is_decimal = re.compile(r"-?(?:0|[1-9][0-9]{0,9})(?:\.[0-9]{1,12})?").fullmatch
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.Pow: lambda base, power: base ** min(max(power, 0), 64),
}


class Repeat(NamedTuple):
    """The items of a row, or several lines."""

    size: str  # arithmetic on earlier fields
    body: Parts


class Form(NamedTuple):
    """One way of writing a record."""

    keyword: str  # its first token, if there are several forms
    body: Parts


class Records(NamedTuple):
    """Test cases or queries. Each has values of its own, and rules hold for each in turn."""

    size: str
    forms: tuple[Form, ...]
    name: str  # "#cases" or "#queries": the key of their list


Part = str | Repeat | Records  # A string is a field's name, or `LINE_END`.
Parts = tuple[Part, ...]
CASES, QUERIES = "#cases", "#queries"


class Place(NamedTuple):
    """Where a field is in a layout."""

    name: str
    repeats: tuple[Repeat, ...]  # those around it, within its record
    records: tuple[Records, ...]
    line: str  # "2" is the second line, and "2.1" the first of each repetition there

    @property
    def counts(self) -> frozenset[str]:
        """The fields that say how often this one comes."""
        sizes = [repeat.size for repeat in self.repeats] + [records.size for records in self.records]
        return size_names(" ".join(sizes))


class Misfit(ValueError):
    """Raised when a text does not have the layout."""


class Layout(NamedTuple):
    """The parts of an input, and the kind of each field."""

    parts: Parts
    kinds: dict[str, str]
    decimals: dict[str, int]  # how many digits each decimal has after its point
    unwritten: tuple[str, ...] = ()  # counts that the input leaves out: their items run to the end of the line or text
    ends_line: bool = True  # whether a newline follows the last line

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(place.name for place in places(self.parts)))

    @property
    def annotations(self) -> tuple[str, ...]:
        """The Python type of each name's value."""
        depths = {place.name: len(place.repeats) for place in places(self.parts)}
        types = {INT: "int", DECIMAL: "float", WORD: "str", TEXT: "str"}
        return tuple("list[" * depth + types[self.kinds[name]] + "]" * depth for name, depth in depths.items())

    def values(self, text: str) -> Values | None:
        """None if the text has another layout."""
        reader, values = _Reader(self, text), Values()
        try:
            reader.read(self.parts, values, values, ())
        except (ValueError, LookupError, TypeError, ArithmeticError):
            return None
        return values if reader.is_done else None

    def text(self, values: Values) -> str:
        """Raises LookupError if a list is shorter than its size says."""
        tokens: list[str] = []
        self._write(self.parts, values, (), tokens)
        text = " ".join(tokens).replace(" \n", "\n").replace("\n ", "\n")
        return text if self.ends_line or text.endswith("\n\n") else text.removesuffix("\n")

    def _write(self, parts: Parts, values: Values, index: Index, tokens: list[str]) -> None:
        for part in parts:
            if isinstance(part, Repeat):
                size = size_at(part.size, values, index)
                if size > 0 and len(row := self._plain_row(part, values, index)) == size:
                    tokens += map(str, row)
                    continue
                for turn in range(size):
                    self._write(part.body, values, (*index, turn), tokens)
            elif isinstance(part, Records):
                for record in values[part.name]:
                    keyword, body = part.forms[record[FORM]]
                    tokens += [keyword] if keyword else []
                    self._write(body, {**values, **record}, (), tokens)
            elif part == LINE_END:
                tokens.append(part)
            elif part not in self.unwritten:
                value = item_at(values[part], index)
                tokens.append(f"{value:.{self.decimals[part]}f}" if part in self.decimals else str(value))

    def _plain_row(self, repeat: Repeat, values: Values, index: Index) -> list[Any]:
        """Its items if they are those of one field and are each written as they are, which is far quicker."""
        name, *others = repeat.body
        if others or not isinstance(name, str) or name == LINE_END or name in self.decimals or name in self.unwritten:
            return []
        row = item_at(values[name], index)
        return row if type(row) is list else []

    def plain(self) -> tuple[Any, ...]:
        """For a message to a jail."""
        return (_plain(self.parts), *self[1:])

    @classmethod
    def of(cls, plain: tuple[Any, ...]) -> Layout:
        return cls(_parts_of(plain[0]), *plain[1:])


def _plain(part: Any) -> Any:
    return part if type(part) is str else tuple(map(_plain, part))


def _parts_of(plain: Any) -> Parts:
    def part_of(part: Any) -> Part:
        if type(part) is str:
            return part
        if len(part) == len(Repeat._fields):
            return Repeat(part[0], _parts_of(part[1]))
        return Records(part[0], tuple(Form(keyword, _parts_of(body)) for keyword, body in part[1]), part[2])

    return tuple(map(part_of, plain))


def places(
    parts: Parts, repeats: tuple[Repeat, ...] = (), records: tuple[Records, ...] = (), prefix: str = ""
) -> Iterator[Place]:
    """Of each field in reading order. A name that several forms share comes once for each."""
    line = 1
    for part in parts:
        if isinstance(part, Records):
            for form in part.forms:
                yield from places(form.body, (), (*records, part), f"{prefix}{line}.")
        elif isinstance(part, Repeat):
            inside = places(part.body, (*repeats, part), records, f"{prefix}{line}.")
            yield from inside if has_lines(part) else (one._replace(line=f"{prefix}{line}") for one in inside)
        elif part != LINE_END:
            yield Place(part, repeats, records, f"{prefix}{line}")
        line += has_lines(part)


def has_lines(part: Part) -> bool:
    return any(map(has_lines, part.body)) if isinstance(part, Repeat) else part == LINE_END or type(part) is Records


def scopes(values: Values, outer: Values | None = None) -> Iterator[tuple[Values, Values]]:
    """For the whole input and then each record: its own values, and those together with the ones around it."""
    known = {**outer, **values} if outer else values
    yield values, known
    for name in (CASES, QUERIES):
        for record in values.get(name, ()):
            yield from scopes(record, known)


def copied(value: Any) -> Any:
    if type(value) is list:
        return list(map(copied, value))
    return {name: copied(item) for name, item in value.items()} if type(value) is dict else value


def item_at(value: Any, index: Index) -> Any:
    for turn in index:
        if type(value) is not list:
            break
        value = value[turn]
    return value


@cache
def size_names(size: str) -> frozenset[str]:
    return frozenset(re.findall(r"\b[A-Za-z_]\w*\b(?!\()", size)) - {TURN}


def size_at(size: str, values: Values, index: Index) -> int:
    return count if type(count := values.get(size)) is int else _number(_parsed(size), values, index)


@cache
def _parsed(size: str) -> ast.expr:
    try:
        return ast.parse(size, mode="eval").body
    except (SyntaxError, RecursionError):
        raise Misfit(size) from None


def _number(node: ast.expr, values: Values, index: Index) -> int:
    match node:
        case ast.Name(name):
            return index[-1] if name == TURN else int(item_at(values[name], index))
        case ast.Constant(int() as number):
            return number
        case ast.BinOp(left, sign, right):
            return _OPERATORS[type(sign)](_number(left, values, index), _number(right, values, index))
        case ast.Call(ast.Name("len"), [ast.Name(name)]):
            return len(item_at(values[name], index))
    raise Misfit(ast.unparse(node))


@cache
def names_in(repeat: Repeat) -> tuple[str, ...]:
    return tuple(place.name for place in places(repeat.body))


def put(values: Values, name: str, index: Index, value: Any) -> None:
    """The item goes at the end of its list, unless the list has room for it already."""
    if not index:
        values[name] = value
    else:
        item_at(values[name], index[:-1])[index[-1] : index[-1] + 1] = [value]


class _Reader:
    def __init__(self, layout: Layout, text: str) -> None:
        self._layout, self._at = layout, 0
        self._tokens = re.findall(r"\S+|\n", text.rstrip())

    @property
    def is_done(self) -> bool:
        return self._at >= len(self._tokens)

    @property
    def _next(self) -> str:
        return LINE_END if self.is_done else self._tokens[self._at]

    def read(self, parts: Parts, own: Values, known: Values, index: Index) -> None:
        """`known` has the values of the records around these too."""
        for part in parts:
            if isinstance(part, Repeat):
                self._repeat(part, own, known, index)
            elif isinstance(part, Records):
                own[part.name] = [self._record(part, known) for _ in range(self._count(part.size, known, index))]
            elif part == LINE_END:
                # An example may leave out the line of an empty row.
                if self._next != LINE_END and self._at and self._tokens[self._at - 1] != LINE_END:
                    raise Misfit(self._next)
                self._at += self._next == LINE_END
            elif part not in self._layout.unwritten:
                put(own, part, index, self._value(self._layout.kinds.get(part, WORD)))
                known[part] = own[part]

    def _count(self, size: str, known: Values, index: Index) -> int:
        if not 0 <= (count := size_at(size, known, index)) <= max(len(self._tokens) - self._at, 0):
            raise Misfit(size)
        return count

    def _repeat(self, repeat: Repeat, own: Values, known: Values, index: Index) -> None:
        for name in names_in(repeat):
            put(own, name, index, [])
            known[name] = own[name]
        if repeat.size in self._layout.unwritten and repeat.size not in known:
            count = 0
            while self._next != LINE_END:
                self.read(repeat.body, own, known, (*index, count))
                count += 1
            own[repeat.size] = known[repeat.size] = count
        else:
            for turn in range(self._count(repeat.size, known, index)):
                self.read(repeat.body, own, known, (*index, turn))

    def _record(self, records: Records, known: Values) -> Values:
        keywords = [form.keyword for form in records.forms]
        record: Values = {FORM: keywords.index(self._value(WORD)) if keywords[0] else 0}
        self.read(records.forms[record[FORM]].body, record, dict(known), ())
        return record

    def _value(self, kind: str) -> Any:
        if (token := self._next) == LINE_END:
            raise Misfit("the line is too short")
        self._at += 1
        if kind == TEXT:
            words = [token]
            while self._next != LINE_END:
                words.append(self._value(WORD))
            return " ".join(words)
        if kind != WORD and not (is_int if kind == INT else is_decimal)(token):
            raise Misfit(token)
        return token if kind == WORD else int(token) if kind == INT else float(token)
