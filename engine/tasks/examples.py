"""The inputs and outputs that a task's own text gives.

A misread example rejects a right program, so whatever could be read in two ways is left out.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple

from fuzzeval.engine.regexes import Regex
from fuzzeval.engine.source.literals import LiteralReader

_LONGEST_QUOTE, _NEARBY, _MOST_PAIRED = 200, 80, 200
_TOLERANCE = 1e-4
_ARROW = r"={1,3}>|-{1,2}>|[➞→⇒⟶➔➜]"
_VERB = (
    r"(?:(?:should|must|will|would) )?(?:returns?|gives?|yields?|outputs?|produces?|equals?(?: to)?"
    r"|evaluates? to|results? in|(?:be|is)(?: equal to)?)\b:?"
)
_CALL = Regex(r"\b([A-Za-z_]\w*) ?\(")
WRAPPERS: dict[str, Callable[[Any], Any]] = {"list": list, "tuple": tuple, "set": set, "dict": dict, "sorted": sorted}
# What may stand between a doctest's prompt and the call: a wrapper, a way to await it, and an instance for a method.
_LEAD = Regex(
    rf"(?<![\w.])(?:({'|'.join(WRAPPERS)})\()?(asyncio\.run\()?(?:await )?(?:Solution\(\)\.|(?:s|sol|solution)\.)?\Z"
)
_LINK = Regex(
    rf"[`;]?[ \t]{{0,40}}(?:(?:#|//) ?)?(?:(?:{_ARROW}|={{1,3}})(?: ?{_VERB})?|(?:, )?{_VERB})[ \t]{{0,40}}`?", re.I
)
_NEXT_LINE = Regex(r";?[ \t]*(?:(?:#|//)[^\n]{0,200})?\n[ \t]*(?:///?[ \t]*)?(?=[^\s#/])")
_DOCTEST = Regex(r">>>[ \t]*\Z")
_BULLET = Regex(r"\n[ \t]*(?:[-*+•]|//+|/?\*+)[ \t]*\Z")
_OPERAND = Regex(r"(?:[-+*/%^×·!~<=&|]|\b(?:not|if|when|whether|unless|of|times|plus|minus))[ \t`]*\Z", re.I)
_ENDING = Regex(
    r"[ \t]*(?:\n|\Z|#|//(?! ?\d)|/?\*/|\"\"\"|''')|`|;|\)[ \t]*(?:;|\n|\Z)|\.(?:\s(?!\.)|\Z)"
    r"|,?[ \t]+(?:because|since|as|Explanation)\b|,[ \t]*(?:\n(?!\s*[-\d\"'\[({])|\Z)"
    r"|(?:,|,? and|,? but|,? while)[ \t]+(?:`?\w+\(|[Ff]or\b)|[ \t]+\((?!mod|or\b|in any|approx)[A-Za-z]{2}"
)
_PLAIN_NUMBER = Regex(r"[-+−]?(?:(?:0|[1-9][\d_]*)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?[fFlLuU]{0,3}")
_EQUALS = Regex(r"[ \t]*==?[ \t]*")
_MORE_OUTPUT = Regex(r"[ \t]*\n[ \t]*(?:False\b|false\b|[-\d.]+[ \t]*(?:\n|\Z)|[\[{'\"](?!\"\"|''))")
_KEYWORD = Regex(r"\s{0,80}`?([A-Za-z_]\w*)`?[ \t]*(?:=(?![=>])|:(?!:))")
_BETWEEN = Regex(r"`?[ \t]*(?:,? and\b|[,;]|(?=\n))\s{0,80}`?")
_NEXT_ARGUMENT, _CLOSING = Regex(r"\s{0,80},"), Regex(r"\s{0,80}(?:,\s{0,80})?\)")
_OPENING = Regex(r"\b(?:(Input)\*{0,2} ?:\*{0,2}[ \t]*`?|(?:for|given)[ \t]+(?=`?\w+`?[ \t]*=))", re.I)
_OUTPUT = Regex(r"[`,.;]?\s{0,80}\*{0,2}(?:Expected )?Output\*{0,2} ?:\*{0,2}\s{0,80}`?", re.I)
_OUTCOME = Regex(
    rf"`?(?:,?[ \t]*(?:{_ARROW})|(?:,[^\n=.]{{0,60}}?|,?)\s{{1,9}}(?:the )?(?:output|result|answer|function) {_VERB}"
    r"|,? (?:(?:it|you) should )?returns?\b)[ \t]*`?",
    re.I,
)
_HEADING = Regex(r"\b(?:examples?|samples?)\b|\be\.g\.|>>>|\bassert\b", re.I)
_LIST_HEADING = Regex(r"\bexamples?:?[ \t]*\n", re.I)
_DEFINED = Regex(r"\b(?:def|func|fn)\s+(\w+)|\b(\w+)\([A-Za-z][^()\n]{0,200}\)\s{0,9}\{")
_COMMON = frozenset(
    {"abs", "bin", "chr", "float", "gcd", "int", "len", "max", "min", "ord", "pow", "round", "sorted", "str", "sum"}
    | {"ceil", "floor", "lcm", "log", "print", "range", "sqrt", "assert"}
)
_SAMPLE_LABEL = Regex(
    r"(?:(?:sample|example|test)(?: ?#?\d+)? )?(?:(input)|output)(?: for (?:the )?sample input)?(?: ?#?\d+)?", re.I
)
_SAMPLES = Regex(r"(?:sample|example)s?(?: (?:test|case)s?)*(?: ?#?\d+)?", re.I)
_SECTION = Regex(
    r"-{3,}[^-].*-{3}|#{1,6} +[A-Za-z]{3}.*|\*\*[A-Za-z]{3}.*|(?:Notes?|Hints?|Constraints|Scoring):?|Explanation\b.*"
)


class WrittenExample(NamedTuple):
    """One example from a task's text: its arguments, its result and the words that gave them."""

    arguments: tuple[Any, ...]
    expected: Any
    quote: str
    wrapper: str = ""  # one of WRAPPERS, where the text shows that function of the result


_Given = list[tuple[str, Any]]  # arguments as written, each with its keyword or with ""


def examples_in(text: str, name: str, parameters: Sequence[str], *, wrapped: bool = False) -> list[WrittenExample]:
    """The examples that the text gives for a function, with their arguments in the order of `parameters`.

    Those that have a wrapper, as `list(evens(5))` has, are left out unless `wrapped` is set.
    """
    found = _Prose(text.replace("\r\n", "\n").replace("\xa0", " "), parameters).examples(name)
    return [written for written in found if wrapped or not written.wrapper]


def _folded(name: str) -> str:
    return name.replace("_", "").lower()


def _is_container(value: Any) -> bool:
    return isinstance(value, list | tuple | dict | set | frozenset)


class _Prose:
    def __init__(self, text: str, parameters: Sequence[str]) -> None:
        self.text, self.reader = text, LiteralReader(text)
        self.parameters = [_folded(parameter) for parameter in parameters]
        heading = _HEADING.search(text)
        self.heading = heading.start() if heading else len(text)

    def examples(self, name: str) -> list[WrittenExample]:
        by_name: dict[str, dict[int, WrittenExample]] = {}
        for call in _CALL.finditer(self.text):
            if call[1] not in WRAPPERS.keys() - {name} and (written := self._call(call)):
                by_name.setdefault(_folded(call[1]), {})[call.start()] = written
        found = by_name.get(_folded(name), {}) | dict(self._labelled()) or self._under_another_name(by_name)
        # Above its examples, a text may use the name for the terms of the sequence that the function lists.
        last = max((heading.start() for heading in _LIST_HEADING.finditer(self.text)), default=len(self.text))
        shapes = {_is_container(written.expected) for at, written in found.items() if at >= last}
        kept = [
            written
            for at, written in sorted(found.items())
            if at >= last or not shapes or _is_container(written.expected) in shapes
        ]
        return list({repr(written[:2]): written for written in kept}.values())

    def _under_another_name(self, by_name: dict[str, dict[int, WrittenExample]]) -> dict[int, WrittenExample]:
        taken = _COMMON | {_folded(found[1] or found[2]) for found in _DEFINED.finditer(self.text)}
        others = [found for name, found in by_name.items() if name not in taken]
        return others[0] if len(others) == 1 and min(others[0]) >= self.heading else {}

    def _call(self, call: re.Match[str]) -> WrittenExample | None:
        before = (
            ("\n" if call.start() < _NEARBY else "") + self.text[max(0, call.start() - _NEARBY) : call.start()]
        ).rstrip("`")
        lead = _LEAD.search(before)
        wrapper, awaits = lead.groups("") if lead else ("", "")
        start = call.start() - (len(lead[0]) if lead else 0)
        before = before[: lead.start()].rstrip("`") if lead else before
        if _OPERAND.search(before) and not _BULLET.search(before):
            return None
        given, at = self._given(call.end(), _NEXT_ARGUMENT)
        closing = _CLOSING.match(self.text, at)
        for _ in filter(None, (awaits, wrapper)):
            closing = closing and _CLOSING.match(self.text, closing.end())
        if not closing:
            return None
        link = _LINK.match(self.text, closing.end())
        is_doctest = bool(_DOCTEST.search(before))
        if is_doctest and (not link or link[0].lstrip(" \t;").startswith(("#", "//"))):
            link = _NEXT_LINE.match(self.text, closing.end()) or link
        written = self._written(start, given, link.end(), is_doctest=is_doctest) if link else None
        return written and written._replace(wrapper=wrapper)

    def _labelled(self) -> Iterator[tuple[int, WrittenExample]]:
        for opening in _OPENING.finditer(self.text):
            given, at = self._given(opening.end(), _BETWEEN)
            link = (_OUTPUT if opening[1] else _OUTCOME).match(self.text, at)
            # "for i = 0 the result is 1" may be about a step on the way.
            is_ours = opening[1] or all(keyword in self.parameters for keyword, _ in given)
            if link and given and is_ours and (written := self._written(opening.start(), given, link.end())):
                yield opening.start(), written

    def _given(self, at: int, separator: Regex) -> tuple[_Given, int]:
        given: _Given = []
        end = at
        while len(given) <= len(self.parameters):
            keyword = _KEYWORD.match(self.text, at)
            if keyword and keyword[1].lower() == "output":
                break
            start = keyword.end() if keyword else at
            try:
                value, stop = self.reader.read(start)
            except ValueError:
                break
            if re.match(r"\s*0\d", self.text[start:stop]):  # binary digits or a date, with the quotes left off
                break
            end = stop
            given.append((_folded(keyword[1]) if keyword else "", value))
            if not (gap := separator.match(self.text, end)):
                break
            at = gap.end()
        return given, end

    def _in_order(self, given: _Given) -> tuple[Any, ...] | None:
        if len(given) != len(self.parameters):
            return None
        pairs = list(zip(self.parameters, given, strict=True))
        named = {keyword or parameter: value for parameter, (keyword, value) in pairs}
        if len(named) == len(given) and set(named) == set(self.parameters):
            return tuple(named[parameter] for parameter in self.parameters)
        if any(keyword != parameter and keyword in self.parameters for parameter, (keyword, _) in pairs):
            return None
        return tuple(value for _, value in given)

    def _written(self, start: int, given: _Given, at: int, *, is_doctest: bool = False) -> WrittenExample | None:
        arguments = self._in_order(given)
        if arguments is None or self.text[at : at + 1] in "\n#":
            return None
        try:
            expected, end = self._result(at)
        except ValueError:
            return None
        if not _ENDING.match(self.text, end) or (is_doctest and _MORE_OUTPUT.match(self.text, end)):
            return None
        return WrittenExample(arguments, expected, self.text[start : min(end, start + _LONGEST_QUOTE)])

    def _result(self, at: int) -> tuple[Any, int]:
        value, end = self.reader.read(at)
        if type(value) not in (int, float) or _PLAIN_NUMBER.fullmatch(self.text, at, end):
            return value, end
        # `1/2` or `3-4` may stand for a string. A sum that is worked out, as in `7 - 2 = 5`, cannot.
        if equals := _EQUALS.match(self.text, end):
            total, end = self.reader.read(equals.end())
            if total == value:
                return total, end
        raise ValueError("not plainly a number")


def stdin_examples(text: str) -> list[tuple[str, str]]:
    """The sample inputs and outputs of a contest statement."""
    blocks: list[tuple[bool, list[str]]] = []
    lines: list[str] = []
    in_samples = fenced = False
    for line in text.replace("\r\n", "\n").replace("\xa0", " ").split("\n"):
        bare = line.strip("-#*_=: \t")
        label, colon, rest = line.partition(":")
        inline = _SAMPLE_LABEL.fullmatch(label.strip("#* \t")) if colon and rest.strip("*- \t") else None
        if line.lstrip().startswith("```"):
            fenced = not fenced
            if not fenced:
                lines = []
        elif found := _SAMPLE_LABEL.fullmatch(bare) or inline:
            lines = [rest.strip("*` \t")] if inline else []
            # A bare "Input" above the examples heads the description of the format.
            if in_samples or not found[0].lower().startswith(("input", "output")) or found[0][-1].isdigit():
                blocks.append((bool(found[1]), lines))
        elif not fenced and _SAMPLES.fullmatch(bare):
            in_samples, lines = True, []
        elif not fenced and _SECTION.fullmatch(line.strip()[:_LONGEST_QUOTE]):
            in_samples, lines = in_samples and bare.startswith("Explanation"), []
        else:
            lines.append(line)
    pairs = [
        (_block(given), _block(printed).partition("\n\n")[0] if _has_remarks(printed) else _block(printed))
        for (is_input, given), (is_next_input, printed) in pairwise(blocks)
        if is_input and not is_next_input
    ]
    return [
        (f"{given}\n", f"{printed}\n")
        for given, printed in pairs
        if given and printed and not re.match(r"[A-Za-z_]\w* = ", given)
    ]


def _block(lines: list[str]) -> str:
    return "\n".join(line if line.strip() else "" for line in lines).strip("\n")


def _has_remarks(lines: list[str]) -> bool:
    """Whether sentences follow the output under no heading of their own, as on AtCoder."""
    output, _, rest = _block(lines).partition("\n\n")
    words = re.compile(r"\b[A-Za-z]{2,}\b")
    return len(words.findall(rest)) > 1 and not set(words.findall(rest)[:1]) & set(words.findall(output))


def as_written(expected: Any, actual: Any) -> bool:
    """Whether a function's result agrees with a value that a person wrote in prose."""
    if expected is None or actual is None:
        other = actual if expected is None else expected
        return other is None or (not other and (_is_container(other) or isinstance(other, str)))
    if not _is_container(actual):
        return not _is_container(expected) and _same_scalar(expected, actual)
    if not _is_container(expected):
        # `("a")` is a list of one, short of its comma.
        return len(actual) == 1 and all(not _is_container(item) and as_written(expected, item) for item in actual)
    wanted, got = (list(side.items() if isinstance(side, dict) else side) for side in (expected, actual))
    if len(wanted) != len(got):
        return False
    if isinstance(expected, list | tuple) and isinstance(actual, list | tuple):
        return all(map(as_written, wanted, got))
    return _same_items(wanted, got)


def _same_items(wanted: list[Any], got: list[Any]) -> bool:
    def spelling(item: Any) -> str:
        return repr(list(item) if isinstance(item, tuple) else item)

    left: dict[str, list[Any]] = {}
    for item in got:
        left.setdefault(spelling(item), []).append(item)
    unpaired = []
    for item in wanted:
        if twins := left.get(spelling(item)):
            twins.pop()
        else:
            unpaired.append(item)
    rest = [item for twins in left.values() for item in twins]
    if len(rest) > _MOST_PAIRED:  # too many to try in every order, and a doubt must not reject a program
        return True
    for item in unpaired:
        partner = next((index for index, other in enumerate(rest) if as_written(item, other)), None)
        if partner is None:
            return False
        del rest[partner]
    return True


def _same_scalar(expected: Any, actual: Any) -> bool:
    if expected == actual:
        return True
    if isinstance(expected, str) != isinstance(actual, str):
        text, other = (expected, actual) if isinstance(expected, str) else (actual, expected)
        if isinstance(other, bool):
            return text.lower() == str(other).lower()
        if len(text) == 1 and isinstance(other, int) and ord(text) == other:
            return True
        if len(text) > 1000 or not re.fullmatch(r"-?[0-9]+(?:\.[0-9]+)?", text):
            return False
        number = float(text) if "." in text else int(text)
        expected, actual = (number, actual) if isinstance(expected, str) else (expected, number)
    if {type(expected), type(actual)} not in ({float}, {int, float}):
        return bool(expected == actual)
    try:
        return _close(expected, float(actual))
    except OverflowError:
        return False


def _close(expected: float, actual: float) -> bool:
    if math.isclose(expected, actual, rel_tol=_TOLERANCE, abs_tol=1e-9):
        return True
    if isinstance(expected, int) or not math.isfinite(expected):
        return False
    step = 10.0 ** min(-1, int(Decimal(repr(expected)).as_tuple().exponent))
    beyond = (actual - expected) * math.copysign(1, expected) / step
    return -0.5 - 1e-9 <= beyond < 1 - 1e-9
