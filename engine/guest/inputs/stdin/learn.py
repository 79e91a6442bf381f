"""Finds the invariants that hold on all examples.

A spurious invariant only costs variety, and a missing one makes an invalid test. So one is dropped only when the
examples could well show it by chance and the statement does not mention it either.
"""

from __future__ import annotations

import math
import re
import string
from collections import Counter
from itertools import combinations, pairwise
from typing import Any

from ...values.shape import PROMPT
from .layout import Cells, Index, Layout, Term, has_cases, is_int, places
from .rules import (
    FieldRules,
    Graph,
    InputModel,
    PartialInput,
    is_balanced,
    is_connected,
    is_decimal,
    is_prime,
    is_simple,
    measure,
)
from .statement import ContestStatement, Variable

_EVIDENCE = 8  # instances, past which an invariant is no accident
_MOST_CHOICES = 4
_DISTINCT = r"distinct|different|unique|permutation|no two|coincide|(?:exactly|at most|only) once|not? .{0,30}same"
_SORTED = r"sorted|(?:in|de)creasing|(?:a|de)scending|chronolog|_i <=? \w_i|<=? \.\.\."
_GRAPH = r"edge|road|vert(?:ex|ices)|tree|graph|connect|node"
_CEILINGS, _FLOORS = ((1, -1), (1, 0), (1, 1), (2, 0)), ((1, 1), (1, 0), (1, -1))  # the tightest first


def learn(layout: Layout, examples: list[Cells], statement: ContestStatement) -> InputModel:
    fields = [FieldRules(number, place) for number, place in enumerate(places(layout))]
    model = InputModel(layout, fields, has_cases(layout) and statement.has_cases)
    _Learner(model, examples, statement).learn()
    return model


def _contains(variable: Variable, field: FieldRules) -> bool:
    scale = 10**field.decimals
    return bool(variable.low * scale <= field.low and field.high <= variable.high * scale)


class _Learner:
    def __init__(self, model: InputModel, examples: list[Cells], statement: ContestStatement) -> None:
        self._model, self._fields, self._statement = model, model.fields, statement
        self._sheets = [PartialInput(model) for _ in examples]
        self._seen: list[list[tuple[PartialInput, Index, str]]] = [[] for _ in model.fields]
        for so_far, cells in zip(self._sheets, examples, strict=True):
            for (number, index), token in cells.items():
                self._seen[number].append((so_far, index, token))
        self._bounded: set[int] = set()  # the fields with a name whose range is stated in full

    def learn(self) -> None:
        sizes = {size.field for field in self._fields for size in field.place.sizes}
        for field in self._fields:
            field.is_size = field.number in sizes
            self._find_kind(field)
        self._match_names()
        for field in self._fields:
            if field.samples:
                self._compare(field)
                (self._learn_word if field.is_word else self._learn_number)(field)
                self._learn_columns(field)
        for field, following in pairwise(self._fields):
            self._learn_graph(field, following)
        self._keep_formulas()

    def _scope(self, field: FieldRules) -> list[FieldRules]:
        """The earlier fields that have one value for each instance of this one, rows side by side included."""
        return [
            other
            for other in self._fields[self._model.cases : field.number]
            if other.place.sizes == field.place.sizes[: len(other.place.sizes)]
        ]

    def _beside(self, field: FieldRules, other: FieldRules) -> list[int]:
        depth = len(other.place.sizes)
        return [so_far.measures[other.number, index[:depth]] for so_far, index, _ in self._seen[field.number]]

    def _columns(self, field: FieldRules) -> list[list[Any]]:
        runs = dict.fromkeys((so_far, index[:-1]) for so_far, index, _ in self._seen[field.number])
        return [so_far.columns[field.number, outer] for so_far, outer in runs]

    def _find_kind(self, field: FieldRules) -> None:
        tokens = [token for _, _, token in self._seen[field.number]]
        if all(map(is_int, tokens)):
            field.is_word = bool(tokens) and not field.is_size and self._are_digit_strings(field, tokens)
        elif all(map(is_decimal, tokens)) and any("." in token for token in tokens):
            field.decimals = max(len(token.partition(".")[2]) for token in tokens)
        else:
            field.is_word = True
        for so_far, index, token in self._seen[field.number]:
            field.samples.append(field.value(token))
            so_far.put(field.number, index, field.samples[-1])
        # A field that no example has gets an empty range, so that no mutant has it.
        sizes = list(map(measure, field.samples))
        field.low, field.high = min(sizes, default=1), max(sizes, default=0)

    def _are_digit_strings(self, field: FieldRules, tokens: list[str]) -> bool:
        lengths = list(map(len, tokens))
        if max(lengths) < 2 or field.place.line.row or any(token[0] == "-" for token in tokens):
            return False
        hinted = self._statement.suggests(r"string|digits|binary|character")
        if hinted and sum(lengths) >= _EVIDENCE and not "".join(tokens).strip("01") and field.place.line.scalars == 1:
            return not all(token.rstrip("0") in ("", "1") for token in tokens)
        sized = any(self._beside(field, other) == lengths for other in self._scope(field))
        return sized and (hinted or len(set(lengths)) > 2)

    def _match_names(self) -> None:
        """Pair names with fields in order. Failing that, a field may go as far as every range that could be its own."""
        for words in (False, True):
            fields = [field for field in self._fields if field.is_word == words]
            variables = [each for each in self._statement.variables if each.name.startswith("len_") == words]
            pairs = list(zip(variables, fields, strict=False))
            if len(variables) == len(fields) and all(
                _contains(each, field) and (field.place.sizes or not each.name.endswith("_i")) for each, field in pairs
            ):
                for variable, field in pairs:
                    field.name = variable.name
                    self._widen(field, [variable])
                    if math.isfinite(variable.high - variable.low):
                        self._bounded.add(field.number)
            else:
                for field in fields:
                    self._widen(field, [each for each in variables if _contains(each, field)])

    def _widen(self, field: FieldRules, variables: list[Variable]) -> None:
        if not variables or not field.samples:
            return
        low, high = max(each.low for each in variables), min(each.high for each in variables)
        scale = 10**field.decimals
        if math.isfinite(low):
            field.low, field.origin = (
                min(field.low, max(math.ceil(low * scale), 1 if field.is_word else -(10**18))),
                PROMPT,
            )
        if math.isfinite(high):
            field.high, field.origin = max(field.high, min(math.floor(high * scale), 9 * 10**18)), PROMPT
            if self._statement.says(rf"(?:sum|total) (?:of |all |values |the ){{1,4}}{field.name.lower() or '$^'}\b"):
                totals = Counter[PartialInput]()
                for so_far, index, _ in self._seen[field.number]:
                    totals[so_far] += so_far.measures[field.number, index]
                field.total = max(field.high, *totals.values()) if self._model.cases else math.inf

    def _compare(self, field: FieldRules) -> None:
        mine, scope = list(map(measure, field.samples)), self._scope(field)
        outer, caps = {}, self._statement.caps
        for other in scope:
            if other.decimals != field.decimals:
                continue
            theirs, term = self._beside(field, other), Term(other.number, len(other.place.sizes))
            pairs = set(zip(mine, theirs, strict=True))
            if field.is_word and (form := _first_fit(pairs, ((1, 0), (1, -1), (2, 0), (1, 1)), 0)):
                exact = term._replace(times=form[0], plus=form[1])
                field.floors, field.ceilings, other.is_size = [exact], [exact], True
                field.low, field.high = 1, max(field.high, other.high * form[0] + form[1])
                return
            if term.depth < len(field.place.sizes) and not field.is_word:
                outer[term] = theirs
            is_free = {field.number, other.number} <= self._bounded
            is_free = is_free and (len(set(theirs)) < _EVIDENCE or not self._statement.says("guarantee"))
            if (not is_free or caps(field.name, other.name)) and (form := _first_fit(pairs, _CEILINGS, 1)):
                field.ceilings.append(self._loosened(term, form, field, other, -1))
            if (not is_free or caps(other.name, field.name)) and (form := _first_fit(pairs, _FLOORS, -1)):
                field.floors.append(self._loosened(term, form, field, other, 1))
            signs = {1 if a > b else -1 if a < b else 0 for a, b in pairs}
            is_pair = field.place.sizes == other.place.sizes and not field.is_word
            if (
                is_pair
                and 0 not in signs
                and ((len(signs) == 2 and not is_free) or self._statement.promises(f"!=|{_DISTINCT}"))
            ):
                field.unlike.append(term)
        if len(mine) >= 2 * _EVIDENCE or self._statement.suggests(r"\\in\b|∈|either"):
            for first, second in combinations(list(outer)[-6:], 2):
                if all(value in pair for value, *pair in zip(mine, outer[first], outer[second], strict=True)):
                    field.among = [first, second]

    def _loosened(self, term: Term, form: tuple[int, int], field: FieldRules, other: FieldRules, strict: int) -> Term:
        """Examples that never reach a limit do not make it strict, if the statement says that it is not."""
        for formula in self._statement.formulas:
            sides = {getattr(side, "id", None) for side in (formula.left, formula.right)}
            if formula.sign in ("<=", ">=") and sides == {field.name, other.name} and form[0] == 1:
                is_ceiling = (getattr(formula.left, "id", None) == field.name) == (formula.sign == "<=")
                if form[1] == strict == (-1 if is_ceiling else 1):
                    return term
        return term._replace(times=form[0], plus=form[1])

    def _learn_number(self, field: FieldRules) -> None:
        values, suggests = sorted(set(field.samples)), self._statement.suggests
        if len(values) >= _EVIDENCE or self._statement.promises(r"\b(?:even|odd)\b|divisible by 2"):
            field.parity = values[0] % 2 if len({value % 2 for value in values}) == 1 else None
        field.prime = self._statement.says(r"\bprime") and all(map(is_prime, values))
        is_few = len(values) <= _MOST_CHOICES and len(field.samples) >= max(3 * len(values), _EVIDENCE)
        if is_few and not field.name and not field.is_size and not self._grows_with_ceiling(field):
            field.choices = values
        if self._statement.promises(r"power of (?:\w+ )?(?:2|two)") and all(
            n > 0 and n.bit_count() == 1 for n in values
        ):
            field.choices = [1 << bits for bits in range(field.high.bit_length()) if 1 << bits >= field.low] or values
        if self._is_column(field) and suggests(r"parent|_i <=? i\b"):
            past = max(so_far.measures[field.number, at] - at[-1] for so_far, at, _ in self._seen[field.number])
            field.past_index = past if past <= 2 else None

    def _grows_with_ceiling(self, field: FieldRules) -> bool:
        """Whether the field meets a ceiling at every height that the examples give it, as an index would."""
        seen = self._seen[field.number]
        for term in field.ceilings:
            pairs = {(so_far.measures[field.number, at], term.at(so_far.measures, at)) for so_far, at, _ in seen}
            tops = {top for _, top in pairs}
            if len(tops) > 1 and all((top, top) in pairs for top in tops):
                return True
        return False

    def _learn_word(self, field: FieldRules) -> None:
        words, statement = field.samples, self._statement
        kinds, seen = sorted(set(words)), set("".join(words))
        quoted = all(re.search(rf"\b{re.escape(word)}\b", statement.section) for word in kinds[:20])
        is_keyword = field.high > 1 and not field.ceilings[:1] == field.floors[:1] != [] and "".join(kinds).isalpha()
        is_few = len(kinds) <= _MOST_CHOICES and len(words) >= 3 * len(kinds)
        is_formatted = any(char.isdigit() for char in seen) and not seen.isdisjoint("/:-,")
        if is_formatted or (is_keyword and (is_few or (quoted and min(map(len, kinds)) > 1))):
            field.choices = kinds
        for members, phrase in (
            (string.ascii_lowercase, r"(?:lower-? ?case|small) (?:latin |english )?letters"),
            (string.ascii_uppercase, r"(?:upper-? ?case|capital) (?:latin|english) letters"),
        ):
            is_limited = statement.says(r"first \w+ (?:\w+ ){0,3}letters|letters (?:from )?['\"]")
            if not seen.isdisjoint(members) and statement.says(phrase) and not is_limited:
                seen.update(members)
        field.alphabet = "".join(sorted(seen))
        field.balanced = field.alphabet == "()" and all(map(is_balanced, words))
        field.no_leading_zero = field.alphabet.isdigit() and not any(word[0] == "0" and word[1:] for word in words)
        if statement.suggests(r"exactly one|(?:exactly|only) once|only one|unique"):
            texts = ["".join(column) for column in self._columns(field)] if self._is_column(field) else []
            field.once = "".join(char for char in field.alphabet if {text.count(char) for text in texts} == {1})
            field.once *= field.once != field.alphabet and len(field.once) <= _MOST_CHOICES
        if statement.promises(r"\b(?:even|odd)\b") and len({len(word) % 2 for word in words}) == 1:
            field.parity = len(words[0]) % 2

    def _is_column(self, field: FieldRules) -> bool:
        return len(field.place.sizes) > self._model.cases

    def _learn_columns(self, field: FieldRules) -> None:
        if not self._is_column(field):
            return
        columns, suggests = self._columns(field), self._statement.suggests
        steps = [pair for column in columns for pair in pairwise(column) if pair[0] != pair[1]]
        repeats = {count for column in columns for count in Counter(column).values()}
        if repeats == {1} and (suggests(_DISTINCT) or len(steps) >= 3 * _EVIDENCE):
            field.repeats = 1
        elif repeats == {2} and (suggests("twice|pair|two") or len(steps) >= _EVIDENCE):
            field.repeats = 2
        if steps and not field.is_word and (suggests(_SORTED) or len(steps) >= _EVIDENCE):
            rises, falls = all(a < b for a, b in steps), all(a > b for a, b in steps)
            field.order = 0 if rises == falls else 1 if rises else -1
            field.repeats = 1 if field.order and repeats == {1} else field.repeats
        line = field.place.line
        if field.number == line.first and line.scalars > 1 and not line.row and suggests(_DISTINCT):
            parts = [self._columns(other) for other in self._fields[line.first : line.first + line.scalars]]
            runs = [list(zip(*run, strict=True)) for run in zip(*parts, strict=True)]
            field.unique_lines = all(len(set(run)) == len(run) for run in runs)

    def _learn_graph(self, start: FieldRules, end: FieldRules) -> None:
        line, ends = start.place.line, (start, end)
        if start.number != line.first or line.scalars < 2 or not self._is_column(start) or not start.samples:
            return
        if any(each.is_word or each.decimals or min(each.samples) < 1 for each in ends):
            return
        depth = len(start.place.sizes) - 1
        runs = {
            (so_far, index[:-1]): list(zip(so_far.column(start, index), so_far.column(end, index), strict=True))
            for so_far, index, _ in self._seen[start.number]
            if not index[-1]
        }
        tops = list(map(max, start.samples, end.samples))
        counts = [
            Term(other.number, len(other.place.sizes))
            for other in self._scope(start)
            if len(other.place.sizes) <= depth and all(map(int.__le__, tops, self._beside(start, other)))
        ]
        spanned = [
            term
            for term in counts
            if all(is_connected(term.at(so_far.measures, outer), edges) for (so_far, outer), edges in runs.items())
        ]
        if not counts or not self._statement.suggests(_GRAPH):
            return
        vertices, edges = (spanned or counts)[0], [edge for run in runs.values() for edge in run]
        is_rooted = end.repeats == 1 and self._statement.suggests(r"\broot|parent|\bdirected")
        ascending = all(a < b for a, b in edges) and self._statement.suggests(r"\bdirected|acyclic|\w < \w")
        start.graph = Graph(vertices, bool(spanned), all(map(is_simple, runs.values())), ascending or is_rooted)
        # Any other relation between an edge's two ends only reflects how the examples' author listed the edges.
        for each in ends:
            each.low, each.high, each.floors, each.ceilings = 1, self._fields[vertices.field or 0].high, [], [vertices]
            each.order, each.repeats, each.parity, each.past_index = 0, 0, None, None
            each.unlike, each.among, each.choices, each.prime = [], [], [], False
        end.unlike = [Term(start.number, depth + 1)] if all(a != b for a, b in edges) else []
        end.floors = [Term(start.number, depth + 1, plus=1)] if ascending else []
        end.repeats = int(is_rooted)
        self._fields[vertices.field or 0].is_size |= bool(spanned)

    def _keep_formulas(self) -> None:
        named = {field.name: field for field in self._fields if field.name and not field.decimals}
        for formula in self._statement.formulas:
            if len(formula.names) < 2 or not formula.names <= named.keys():
                continue
            *others, last = sorted((named[name] for name in formula.names), key=lambda field: field.number)
            if not {other.number for other in others} <= {other.number for other in self._scope(last)}:
                continue
            depths = [(field, len(field.place.sizes)) for field in (*others, last)]
            if all(
                formula.holds({field.name: so_far.measures[field.number, index[:depth]] for field, depth in depths})
                for so_far, index, _ in self._seen[last.number][:200]
            ):
                last.formulas.append(formula)


def _first_fit(pairs: set[tuple[int, int]], forms: tuple[tuple[int, int], ...], side: int) -> tuple[int, int] | None:
    """The first multiple and offset that put each pair's second number above (1), below (-1) or at (0) its first."""
    for times, plus in forms:
        gaps = (theirs * times + plus - mine for mine, theirs in pairs)
        if all(gap * side >= 0 if side else not gap for gap in gaps):
            return times, plus
    return None
