"""Large standard inputs. The planner chooses their named values, which are then written out as lines."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import groupby
from typing import Any

from ...values.recipes import Builder, recipe_of
from ..domain import Values
from ..stated.checks import CHECKS
from ..stated.clause import FAULTS
from ..stated.doubts import Evidence
from ..stdin.layout import CASES, LINE_END, QUERIES, TEXT, TURN, Parts, Records, Repeat, has_lines, places
from ..stdin.rules import InputRules, cases_of
from .arguments import fits_32_bits
from .bounds import Impossible
from .contents import side_by_side
from .planner import Planner
from .styles import Pattern, Style

_MOST_CHARS, _MOST_CASES = 1_000_000, 100_000  # where one test case is repeated
_SHRINK_CASES = 0.05


class LargeStdin:
    """The large inputs of one layout. Each field of a query is planned as a list, with an item for each query."""

    def __init__(self, rules: InputRules, kept_small: Collection[str]) -> None:
        """Raises Impossible if the input cannot be planned."""
        self._rules = rules
        self._layout = layout = rules.layout._replace(parts=_with_sure_queries(rules.layout.parts, rules))
        self._places = list(places(layout.parts))
        sizes = [repeat.size for place in self._places for repeat in place.repeats]
        if layout.decimals or QUERIES in rules.doubted or TURN in " ".join(sizes):
            raise Impossible
        self._in_queries = {one.name for one in self._places if one.records and one.records[-1].name == QUERIES}
        self._cases = rules.case_count
        tests = [rule.test for rule in rules.rules if {*rule.names} <= {*layout.names}]
        self._tests = [*map(self._over_lists, _with_open_grids(tests)), *self._size_tests()]
        examples = [self._flat(case) for example in rules.examples for case in cases_of(example)]
        texts = (name for name, kind in layout.kinds.items() if kind == TEXT)
        self._planner = Planner(self._tests, examples, {*rules.doubted, *kept_small, *texts})

    def _over_lists(self, test: str) -> str:
        test = re.sub(r"\b_j\b", "i", re.sub(r"\b_k\b", "j", test))
        names = [name for name in re.findall(r"'[^']*'|\w+", test) if name in self._in_queries]
        if not names:
            return test
        each = re.sub(r"'[^']*'|\w+", lambda found: found[0] + "[i]" * (found[0] in names), test)
        return f"all({each} for i in range(len({names[0]})))"

    def _size_tests(self) -> Iterator[str]:
        for place in self._places:
            name, sizes = place.name, [repeat.size.replace("/", "//") for repeat in place.repeats]
            if len(sizes) > 2 or (sizes and name in self._in_queries):
                raise Impossible
            if name in self._in_queries:
                yield f"len({name}) * {len(place.records[-1].forms)} == {place.records[-1].size}"
            elif sizes:
                yield f"len({name}) == {sizes[0]}"
            for size in sizes[1:]:
                lists = "|".join(one.name for one in self._places if one.repeats)
                size = re.sub(rf"\b({lists})\b", r"\1[i]", size)
                yield f"all(len({name}[i]) == {size} for i in range(len({name})))"

    def _flat(self, case: Mapping[str, Any]) -> dict[str, Any]:
        names = [*self._layout.names]
        queries = case.get(QUERIES, ())
        listed = {name: [query[name] for query in queries if name in query] for name in self._in_queries}
        return {name: listed[name] if name in listed else case[name] for name in names}

    def recipe(self, style: Style, shrunk: int, seed: int, builder: Builder) -> str:
        if not (written := self._planner.plan(style, shrunk, seed)):
            return ""
        values = {name: builder.value(expression) for name, expression in written.items()}
        if self._cases in values:
            values[self._cases] = self._case_count(style, shrunk, values)
            written[self._cases] = str(values[self._cases])
        try:
            is_valid = all(eval(test, {**CHECKS, **values}) for test in self._tests)
            text = _Lines(self._rules, written, values).of(self._layout.parts)
            return recipe_of([text if self._rules.layout.ends_line else f"put({text}, -1, '')"]) if is_valid else ""
        except (*FAULTS, Impossible):
            return ""

    def _case_count(self, style: Style, shrunk: int, values: Mapping[str, Any]) -> int:
        """How often the one test case comes. It takes all that a sum over the cases allows."""
        least, most = self._rules.fields[self._cases].low, values[self._cases]
        if self._rules.totals or style.pattern in (Pattern.RANDOM, Pattern.RISING):
            return 1
        most = min(
            max(most, self._rules.fields[self._cases].high), _MOST_CASES, style.longest, _MOST_CHARS // len(str(values))
        )
        return int(max(least, 1, most * _SHRINK_CASES**shrunk))

    def allows_output(self, values: Values, output: str) -> bool:
        is_small = any(doubt.evidence is Evidence.SMALL_RESULT for doubt in self._rules.doubts)
        return not is_small or fits_32_bits(output)


def _with_sure_queries(parts: Parts, rules: InputRules) -> Parts:
    """Without the forms of query that are valid only at some moments."""
    if not (rules.queries and rules.queries.doubted):
        return parts
    records = rules.queries.records
    if records not in parts or not rules.queries.sure:
        raise Impossible
    sure = records._replace(forms=tuple(records.forms[form] for form in rules.queries.sure))
    return tuple(sure if part == records else part for part in parts)


def _with_open_grids(tests: list[str]) -> list[str]:
    """A grid of one letter takes the last of its alphabet. Where some cells must be free, that is to be `.`."""
    if not any(re.search(r"\]\[.*(?:[=!]= '.'|, '\.'\))", test) for test in tests):
        return tests
    return [re.sub(r"^(is_made_of\(\w+, '[^']*)\.([^']*)'\)$", r"\1\2.')", test) for test in tests]


class _Lines:
    """Writes the expression for a text, from those for its fields."""

    def __init__(self, rules: InputRules, written: Mapping[str, str], values: Mapping[str, Any]) -> None:
        self._written, self._values, self._unwritten = written, values, rules.layout.unwritten

    def of(self, parts: Parts) -> str:
        pieces, line = [], list[str]()
        for part in parts:
            if part == LINE_END:
                pieces.append(f"line({', '.join(line)})")
                line = []
            elif not has_lines(part):
                line += self._on_a_line(part)
            elif line or isinstance(part, str):
                raise Impossible
            else:
                pieces.append(self._records(part) if isinstance(part, Records) else self._repeated(part))
        return " + ".join(pieces + [f"line({', '.join(line)})"] * bool(line))

    def _on_a_line(self, part: Any) -> list[str]:
        if isinstance(part, str):
            return [] if part in self._unwritten else [self._written[part]]
        columns = [column for inner in part.body for column in self._on_a_line(inner)]
        return columns if len(columns) == 1 else [side_by_side("rows", columns)]

    def _repeated(self, repeat: Repeat) -> str:
        lines = [list(line) for is_end, line in groupby(repeat.body, lambda part: part == LINE_END) if not is_end]
        if any(has_lines(part) or (type(part) is Repeat and part.body[1:]) for line in lines for part in line):
            raise Impossible
        texts = [side_by_side("lines", [one for part in line for one in self._on_a_line(part)]) for line in lines]
        return texts[0] if len(texts) == 1 else f"in_turn({', '.join(texts)})"

    def _records(self, records: Records) -> str:
        if (count := self._values.get(records.size)) is None:
            raise Impossible
        if records.name == CASES:
            case = self.of(records.forms[0].body)
            return case if count == 1 else f"({case}) * {count}"
        texts = []
        for keyword, body in records.forms:
            if LINE_END in body[:-1]:
                raise Impossible
            keywords = [f"[{keyword!r}] * {count // len(records.forms)}"] * bool(keyword)
            texts.append(side_by_side("lines", keywords + [self._written[str(name)] for name in body[:-1]]))
        return texts[0] if len(texts) == 1 else f"in_turn({', '.join(texts)})"
