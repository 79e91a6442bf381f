"""Kinds of value that a parameter without a type hint may take, ranked by what its name, words and use suggest."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from ..hints.examples import plain_examples
from ..hints.resolve import Hints
from .usage import Usage


class Family(NamedTuple):
    """Values of one kind, with a pattern for each sort of evidence for it."""

    values: Any  # a list of them, or a hint that gives them
    names: str = ""  # the last word of a parameter's name
    words: str = ""  # a type, as a docstring or `isinstance` names it
    uses: str = ""  # as `_uses` writes them


_TEXT_METHODS = (
    r"\.(?:[lr]?strip|r?split\w*|r?partition|lower|upper|title|capitalize|casefold|swapcase|(?:starts|ends)with|replace"
    r"|r?find|encode|format|translate|[lr]just|center|zfill|expandtabs|is[a-z]{5,9}|remove(?:pre|suf)fix)"
)
_ITEMS = r"for|\[i\]|\[:\]|in|(?:len|iter|list|tuple|set|sorted|reversed|enumerate|Counter|deque|islice|tee|cycle)\(0"
_ITEMS += r"|(?:zip|zip_longest|chain|product)\(\d|(?:combinations|permutations|groupby|accumulate|any|all)\(0"
_ITEMS += r"|(?:map|filter|filterfalse|reduce|takewhile|dropwhile)\(1"
_ARITHMETIC = r"arithmetic|(?:abs|round|float|pow|sqrt|floor|ceil|log\d*|exp|sin|cos|tan|radians|isfinite)\(\d"
_ROWS = [[[1, 2], [3, 4]], [[5, 1, 0], [2, 2, 7], [4, 9, 3]], [[6]], [[0, 1], [1, 0]], [[2, 7], [8, 3]]]

# Where the evidence is equal, the earlier family is tried first.
FAMILIES: dict[str, Family] = {
    "int": Family(
        [3, 12, 7, 1, 2, 20],
        r"[nkmijr]|num|number|target|limit|count|size|index|idx|pos|position|offset|length|len|width|height|depth|start"
        r"|stop|end|step|times|base|year|month|day|age|level|digits|places|precision|total|lo|hi|low|high|min|max|int"
        r"|nbytes|seconds|minutes|hours|days|port",
        r"int|integer|index|Integral|number|count",
        rf"{_ARITHMETIC}|bits|index|int|(?:range|chr|bin|hex|oct|divmod|gcd|isqrt|factorial|comb)\(\d"
        r"|(?:islice|repeat|combinations|permutations|tee)\([12]",
    ),
    "text": Family(
        ["hello world", "The quick brown fox, 42 times.", "CamelCase", "snake_case_name", "a-b c", "Apple"],
        r"s|st|str|string|te?xt|word|sentence|name|line|title|message|msg|phrase|label|prefix|suffix|sub|substring"
        r"|needle|haystack|content|paragraph|slug|identifier|password|term|query|doc",
        r"str|string|text|unicode|word|sentence",
        rf"{_TEXT_METHODS}|{_ITEMS}|text|re|(?:normalize\(1|(?:un)?(?:quote|escape)\(0)",
    ),
    "numbers": Family(
        [[3, 1, 2], [5, 0, 8, 8, 13], [7], [1, 2, 3, 4, 5, 6], [10, 4], [2, 2, 9, 1]],
        r"nums|numbers|arr|array|l|li|lst|list|[xy]s|values|vals|integers|ints|items|elements|seq|sequence|iterable|it"
        r"|iterator|data|vec|vector|scores|prices|weights|coefficients|collection|coll|samples",
        r"list|sequence|iterable|array|tuple|collection|vector",
        rf"{_ITEMS}|item:arithmetic|item:int|\.(?:append|extend|sort|reverse|insert|pop)|(?:sum|min|max|mean)\(0",
    ),
    "float": Family(
        [1.5, 0.25, 10.0, 2.75, 99.9, 0.5],
        r"rate|ratio|price|amount|radius|angle|weight|factor|scale|percent|percentage|temperature|temp|celsius"
        r"|fahrenheit|distance|speed|threshold|tolerance|tol|eps|epsilon|alpha|prob|probability|lat|lon",
        r"float|real|double",
        rf"{_ARITHMETIC}|float",
    ),
    "texts": Family(
        [["apple", "Bob", "cat"], ["a", "bb", "a", "ccc"], ["one"], ["x y", "z"], ["red", "green", "blue", "red"]],
        r"words|strings|strs|names|lines|tokens|texts|sentences|labels|keys|parts|args|tags|fields",
        r"(?:list|sequence|iterable|array)(?: of |\[)(?:str|word|name|line)\w*",
        rf"{_ITEMS}|join\(0|item:(?:{_TEXT_METHODS}|text|re)",
    ),
    "rows": Family(
        _ROWS,
        r"matrix|mat|grid|rows|table|board|lists|iterables|seqs|sequences",
        r"matrix|grid|(?:list|sequence|iterable)(?: of |\[)(?:list|sequence|iterable)s?",
        rf"{_ITEMS}|\*|from_iterable\(0|item:(?:{_ITEMS})",
    ),
    "pairs": Family(
        [[(1, 2), (3, 4)], [(0, 5), (2, 3), (4, 9)], [(2, 7)], [(1, 4), (1, 6), (5, 8), (7, 10)]],
        r"pairs|points|edges|intervals|ranges|coords|coordinates",
        r"pairs|(?:list|sequence|iterable)(?: of |\[)(?:tuple|pair)s?",
        rf"{_ITEMS}|item:pair|dict\(0",
    ),
    "dict": Family(
        [{"a": 1, "b": 2}, {"x": 5, "y": 0, "z": 5}, {"key": 3}, {"b": 7, "c": 1, "a": 4, "d": 2}],
        r"d|dict|dct|dictionary|mapping|map|counts|config|options|params|record",
        r"dict|dictionary|mapping",
        r"\.(?:items|keys|values|get|setdefault|update)|\[text\]|dict\(0",
    ),
    "set": Family(
        [{1, 2, 3}, {2, 5}, {7}, {0, 3, 4, 9}], r"set", r"set|frozenset", r"\.(?:union|intersection|\w*difference|add)"
    ),
    "pair": Family([(1, 2), (5, 3), (0, 7), (4, 4)], r"pair|point|pt|coord|interval", r"pair|point", "pair"),
    "bool": Family([True, False], r"flag|reverse|strict|enabled|verbose|is_\w+|has_\w+", r"bool|boolean"),
    "bytes": Family(
        [b"abc", b"hello world", b"\x00\xff\x10", b"A"],
        r"bytes|bytestring|buf|buffer|blob|payload",
        r"bytes|bytestring|bytearray",
        r"\.(?:decode|hex)|(?:b64encode|hexlify|md5|sha\d+|crc32|compress|from_bytes)\(0",
    ),
    "character": Family([*"aZ3 e-"], r"c|ch|char|character|letter", r"char|character|letter", r"ord\(0"),
    "separator": Family([*",- _"], r"sep|separator|delim|delimiter", r"separator|delimiter", r"\.join|r?split\(0"),
    "function": Family(
        Callable[[int], int], r"f|fn|func|function|callback|transform", r"callable|function", r"\(1\)|map\(0"
    ),
    "predicate": Family(
        Callable[[int], bool], r"pred|predicate|condition", r"predicate", r"\(1\)|(?:filter\w*|\w+while)\(0"
    ),
    "supplier": Family(Callable[[], int], r"factory|supplier", r"callable|function", r"\(0\)"),
    "operator": Family(Callable[[int, int], int], r"op|binop|operator", r"callable|function", r"\(2\)|reduce\(0"),
    "date": Family(date, r"date|birthday", r"date", r"\.(?:year|month|day|weekday|isoformat|strftime|toordinal)"),
    "moment": Family(
        datetime, r"dt|datetime|when|moment", r"datetime", r"\.(?:hour|minute|second|tzinfo|timestamp|strftime|date)"
    ),
    "duration": Family(timedelta, r"delta|timedelta|td|duration", r"timedelta", r"\.(?:days|seconds|total_seconds)"),
    "digits": Family(["42", "7", "1234", "905"], r"digits", r"digits", r"(?:int|float|Decimal)\(0|\.isdigit"),
    "bit text": Family(["1011", "0", "110010", "111"], r"binary|bits", r"binary"),
    "hex text": Family(["ff00aa", "1a2b3c", "000000", "c0ffee"], r"hex", r"hex|hexadecimal", r"fromhex\(0"),
    "roman": Family(["XIV", "IX", "MCMXC", "III", "XL"], r"roman|numeral", r"roman"),
    "date text": Family(
        ["2024-02-29", "1999-12-31", "2021-07-04"], r"date", r"YYYY-MM-DD", r"(?:strptime|fromisoformat)\(0"
    ),
    "time text": Family(["12:30", "09:05", "23:59"], r"time", r"HH:MM"),
    "url": Family(
        ["https://example.com/a/b?x=1", "http://www.example.org", "https://example.net:8080/i.html#top"],
        r"url|uri|link",
        r"url|uri",
        r"url(?:parse|split)\(0",
    ),
    "email": Family(["ann@example.com", "bob.lee@mail.example.org", "x1@example.net"], r"email", r"e-?mail"),
    "address": Family(["192.0.2.1", "198.51.100.24", "203.0.113.255"], r"ip|ipv4", r"ipv4|ip address"),
    "path": Family(
        ["docs/readme.txt", "/usr/lib/a.tar.gz", "photo.JPG"],
        r"path|filename|filepath",
        r"path|file ?name",
        r"(?:basename|dirname|splitext|normpath)\(0",
    ),
    "version": Family(["1.2.3", "0.10.0", "2.0.11"], r"version", r"version"),
    "json": Family(['{"a": 1}', "[1, 2, 3]", '{"k": ["x", null]}'], r"json", r"json", r"loads\(0"),
    "html": Family(["<p>Hi <b>you</b></p>", '<a href="x">a &amp; b</a>', "plain<br>"], r"html|xml", r"html|xml"),
}
GENERAL = ("int", "text", "numbers", "float", "texts", "rows", "dict", "bytes")  # worth trying without any evidence
ITEM_OF = {"numbers": "int", "texts": "text", "rows": "numbers", "pairs": "pair"}
_NAMED, _DECLARED, _MENTIONED, _CHECKED, _USED = 3, 6, 2, 4, 2  # the weight of each sort of evidence
_MOST_USES = 3


def values_of(family: str, hints: Hints) -> list[Any]:
    values = FAMILIES[family].values
    return values if type(values) is list else plain_examples(hints, values)


def evidence(name: str, prose: str, usage: Usage) -> Counter[str]:
    """A weight for each family that anything speaks for."""
    last = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower().rstrip("0123456789_")
    declared, described = _said_of(name, prose)
    uses, weights = set(_uses(name, usage)), Counter[str]()
    checked = " ".join(use.removeprefix("is ") for use in uses if use.startswith("is "))
    for key, family in FAMILIES.items():
        weights[key] += _NAMED * bool(re.fullmatch(rf"(?:\w+_)?(?:{family.names})", last))
        for text, weight in ((declared, _DECLARED), (described, _MENTIONED), (checked, _CHECKED)):
            # "A list of numbers" is a list, so the first type that is named counts for more.
            if found := re.search(rf"(?i)\b(?:{family.words})\b", text):
                weights[key] += weight - bool(re.search(r"\bof\b|\[", text[: found.start()])) * weight
                weights[key] += bool(re.search(r" of |\[", found[0]))
        weights[key] += _USED * min(sum(bool(re.fullmatch(family.uses, use)) for use in uses if use), _MOST_USES)
    return +weights


def likeliest_values(name: str, prose: str, usage: Usage, hints: Hints) -> list[Any]:
    ranked = (values_of(family, hints) for family, _ in evidence(name, prose, usage).most_common())
    return next(filter(None, ranked), None) or values_of("int", hints)


def _said_of(name: str, prose: str) -> tuple[str, str]:
    """The type that a docstring in Sphinx, Google or NumPy style declares, and the words that describe the name."""
    it = rf"(?<![\w.])[*`]*{re.escape(name)}\b[*`]*"
    declared = rf":type {it}:(.*)|:param ([^:\n]+) {it}:|^\s*{it} ?\((.*?)\) ?:|^\s*{it} : (.*)"
    described = rf"(?:^\s*|:param |@param ){it} ?(?::|--?) ?(.{{,60}})"
    described += rf"|((?:\w+ ){{1,3}}){it}|{it},? (?:is |an? )(.{{,30}})"
    first, second = (
        " ".join("".join(groups) for groups in re.findall(pattern, prose, re.MULTILINE))
        for pattern in (declared, described)
    )
    return first, second


def _uses(name: str, usage: Usage, function: Any = None) -> Iterator[str]:
    """A short text for each thing that is done with it, such as `.split`, `range(0` or `item:arithmetic`."""
    for node, parent, scope in usage.uses(name, function):
        yield from _use(node, parent)
        match parent:
            case ast.For(target, source) | ast.comprehension(target, source) if source is node and function is None:
                items = _uses(target.id, usage, scope) if isinstance(target, ast.Name) else ["pair"]
                yield from (f"item:{use}" for use in items)
            case ast.Subscript(owner, index) if owner is node and not isinstance(index, ast.Slice):
                yield from (f"item:{use}" for use in _use(parent, usage.parent(parent)))


def _use(node: ast.AST, parent: ast.AST | None) -> Iterator[str]:
    match parent:
        case ast.Attribute(_, attribute):
            yield f".{attribute}"
        case ast.Call(callee, arguments) if callee is node:
            yield f"({len(arguments)})"
        case ast.Call(ast.Name("isinstance"), [first, kinds]) if first is node:
            yield f"is {ast.unparse(kinds)}"
        case ast.Call(callee, arguments) if node in arguments:
            owner, _, called = ast.unparse(callee).rpartition(".")
            is_searched = re.fullmatch(r"subn?|(?:full)?match|search|findall|finditer", called) or owner == "re"
            yield "re" if is_searched and node is arguments[-1] else f"{called}({arguments.index(node)}"
        case ast.For(_, source) | ast.comprehension(_, source) if source is node:
            yield "for"
        case ast.Subscript(owner, index) if owner is node:
            is_named = isinstance(index, ast.Constant) and type(index.value) is str
            yield "[:]" if isinstance(index, ast.Slice) else "[text]" if is_named else "[i]"
        case ast.Slice():
            yield "index"
        case ast.Starred():
            yield "*"
        case ast.Assign([ast.Tuple([_, _])]):
            yield "pair"
        case ast.Compare(_, [ast.In() | ast.NotIn()], [container]) if container is node:
            yield "in"
        case ast.Compare(left, _, [right, *_]) | ast.BinOp(left, _, right) | ast.AugAssign(left, _, right):
            other, op = right if left is node else left, getattr(parent, "op", None)
            # The other operand of `"..." % value` or of `"-" * count` need be no text.
            if isinstance(other, ast.Constant) and not (type(other.value) is str and type(op) in (ast.Mod, ast.Mult)):
                yield {str: "text", int: "int", float: "float"}.get(type(other.value), "")
            if isinstance(op, ast.BitAnd | ast.BitXor | ast.LShift | ast.RShift):
                yield "bits"
            elif isinstance(op, ast.Sub | ast.Mult | ast.Div | ast.FloorDiv | ast.Pow):
                yield "arithmetic"
