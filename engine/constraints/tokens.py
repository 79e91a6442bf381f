"""A sentence as a row of words, terms, formulas and literals, which phrases are matched against."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from fuzzeval.engine.constraints.formulas import chain_in, is_constant, joined
from fuzzeval.engine.constraints.names import Names
from fuzzeval.engine.constraints.text import respelled

TERM, NUMBER, FORMULA, LITERAL = "#", "%", "$", "'"
UNREAD = "?"  # a formula that the grammar does not take
NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_QUOTED = r"""(?<![\w\]])'(?:[^']{0,40}|')'(?!\w)|"[^"]{0,80}\""""
_REMARKS = (
    (
        r"\((?:i\.e\.|e\.g\.|that is|in other words|for example|without|see |quotes|where|ASCII|an? [a-z]{3})[^()]*\)",
        "",
    ),
    (r",? (?:i\.e\.|e\.g\.|that is,|in other words,|which means|for example,) .*", ""),
    (r"\([^()]*<= ?(?:hh|mm|HH|MM) ?<[^()]*\)", ""),
    (r"\(\|\w+\| (?:is|denotes|means) the length[^()]*\)| \([a-z]{3,}s\)|^Note: ", ""),
)
_WORDING = (
    (r"(?i)\bcannot\b|\bcan't\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"n't\b", " not"),
    (r"(?i)\bit's\b", "it is"),
    (r"(?i)\bgu\w{2,5}nteed\b", "guaranteed"),
    (r"\b([01])-(?:indexed|based)\b,?|\b[12]D\b", ""),
    (r"\b(\d+)-(?=[a-z]{3})", r"\1 "),
    (r"(?<=[a-z]{2})'s\b|(?<=[a-z]{2}s)'(?= )", ""),
    (r"\b(?:Tree|List)?[nN]ode\.val(?:ue)?\b", "_nodes[i]"),
    (r"\b(\w{1,2})(?:-th|'th)\b|\b[ijk]th\b|\b[ijk]\^th\b", "nth"),
    (r"\b(?:an? )?(?:length|size)-(\w) (string|sequence)", r"a \2 of length \1"),
    (r"(?i)[\"']?\b(hh:mm|yyyy-mm-dd)\b[\"']?", lambda found: found[1].lower().replace("-", " ")),
    (r"\b(is|be|not|both|to) zero\b", r"\1 0"),
    (
        rf"\b({'|'.join(NUMBER_WORDS[2:])})(?= (?:characters|letters|digits))",
        lambda found: str(NUMBER_WORDS.index(found[1])),
    ),
    (r"(?i)\btype-(?=\d)", "type "),
    (r"(?i)\bascii-(?=[a-z])", "ascii "),
    (r"(?<=one of )the following(?: [a-z]+){0,2}: ", ""),
    (r"(?i)\bnon[- ](?=[a-z])", "non"),
    (r"(?i)\b(lower|upper)[- ]case", r"\1case"),
    (r"(?<=[a-z]{2})-(?=[a-z]{2})", " "),
    (r"\b([a-zA-Z\d])-([zZ9])\b|(?<=, )([A-Z])-([A-Z])\b", lambda found: "'{}' to '{}'".format(*found[0].split("-"))),
    (r"('\w') ?(?:-|…|\.\.) ?('\w')", r"\1 to \2"),
)
_NOTATION = (
    (r"(?<![\w'])([A-Za-z])'(?![\w'])", r"\1_"),
    (r"\b([a-z])([ij]), ?([jk])\b(?! ?\))", r"\1_{\2,\3}"),
    # Items listed with dots stand for their list.
    (r"\b(\w+)_\{(\w), ?\d\}(?:,? ?\1_\{[^{}]*\})*,? ?…,? ?(?:and )?\1_\{[^{}]*\}", r"whole(\1[\2])"),
    (
        r"\b([A-Za-z]+)(?:_?\d|\[\d\])(?:,? ?\1(?:_?\d|\[\d\]))*,? ?…,? ?(?:and )?"
        r"\1(?:_\{[^{}]*\}|\[[^]]*\]|\w+(?: - 1)?)",
        r"whole(\1)",
    ),
    (r"\b(\w+) ?= ?\(whole\(\1\)\)", r"\1"),
    (r"(?<=[\w}] )==? (-?\d+) or (-?\d+)\b(?! ?[<=>])", r"∈ [\1, \2]"),
    (r"[\[({](\d)(?:, ?\d)*,? ?(?:…|\.\.),? ?([^\])}]+)[\])}]", r"[\1, \2]"),
    (r"\b(\d)(?:, ?\d)*,? ?(?:…|\.\.),? ?(?:and )?(\w+(?: ?[-+] ?1)?)", r"[\1, \2]"),
    (r"(?<=\w)_\{([^{}]{1,30})\}", r"[\1]"),
    (r"\b([A-Za-z]+)_([A-Za-z]|\d+)\b", r"\1[\2]"),
    (r"\| ?([^|]{1,40}?) ?\|", r"abs(\1)"),
    (r"\b(min|max|gcd) ?\{([^{}]*)\}", r"\1(\2)"),
    (r"\{([^{}]*,[^{}]*)\}", r"[\1]"),
    (r"^\{(.*)\}$", r"\1"),
    (r"\b(\d+)(?!e-?\d)(?=[A-Za-z]{1,2}\b(?<!st|nd|rd|th|\dD)|\((?![^()]*[<>=]))", r"\1 * "),
    (r"(?<!\w)([A-Za-z])(?=\(\w ?[-+] ?\d\))|(\))(?=\()", r"\1\2 * "),
)
_ALL_ITEMS = re.compile(r"\b([A-Za-z]+)_?1(?:, ?\1_?[2-9])+\b(?!,? ?…)")
_BARE = r"(?:[A-Z][A-Za-z]*|[^\s,])"
_BARE_LIST = re.compile(
    r"\b(of|characters?:?|letters?|symbols?|is|are|be|either|than|only|digits,|letters,|and|or) "
    rf"({_BARE}(?:, ?{_BARE})*,? (?:and|or) {_BARE}|{_BARE}(?:, ?{_BARE})+)(?=$|[,;]? (?!is|are|have|cons|cont))"
)
_BARE_ONE = re.compile(
    r"\b(with|of|one|two|three|and|or|character|contains?|not|is|are) "
    r"([^\w\s,'\"]|(?<=with )\w+$|(?:(?<=one )|(?<=two ))(?:[A-Z]|[a-z]$))(?=$|,? )"
)
_BARE_WORD = re.compile(r"\b(is|are|permutation of|rearrangement of) ([A-Z]{3,})\b")
_BARE_WORDS = re.compile(r"\b(is|either) (?!.*case)([a-z]+(?:, [a-z]+)*,? or [a-z]+)$")
_BARE_CHARACTERS = (
    (r"(\} ?!?= ?)([^\w\s'\"])(?=$| [a-z(])", r"\1'\2'"),
    (r"^(\S) and (\S)(?= (?:each )?(?:appear|occur|exist)\w* exactly)", r"'\1' and '\2'"),
    (
        r"(?:permutation of|obtained by (?:rearranging|permuting)) ((?:[A-Za-z], )+(?:and )?[A-Za-z])$",
        lambda found: f"permutation of '{re.sub(', (?:and )?', '', found[1])}'",
    ),
)
_COUNTED_NOUN = re.compile(r"(?<= one | two )([a-z]{3,}?)s?(?: cells?| squares?)?(?: in the grid)?$")
_PLURAL = re.compile(r"(?<= )([^a-z\s'(\[{-])s(?![\w|[])(?<!Is)")  # as in "0s and 1s"
_PIECE = re.compile(
    rf"(?P<operand>{_QUOTED}|\d+(?:\.\d+)?(?:e-?\d+)?|…|\\?[A-Za-z_]\w*(?:\.[a-z]+(?:\(\))?)*)"
    r"|(?P<operator>[<>=!]=|[-+*/%^<>=∈])|\S"
)
_SUFFIX = re.compile(r"\.(?:length|size|len)\b(?:\(\))?")
_VERBS = ("is", "are", "occurs", "appears")
_BEFORE_A_CONDITION = ("if", "when", "for", "all", "each", "every")
_BEFORE_A_SIGN = re.compile(r"(?:is|are|be|has|either|or|and|to|from|between|than|least|most|of|equals?|not|that) [-+]")
_PROSE = re.compile(r"[a-z]{2,} (?!and\b|for\b|is\b|if\b|or\b)[a-z]")
_LONGEST_GROUP = 120  # characters between two brackets of a formula
_CLOSERS = {"(": ")", "[": "]"}
_FUNCTIONS = ("len", "min", "max", "sum", "abs", "floor", "ceil", "gcd", "whole")
# The word after a variable named `a`, where an article would have a noun or an adjective.
_AFTER_A_NAME = re.compile(
    r" ?(?:$|[^\w '\"]|(?:is|are|and|or|has|have|of|in|to|does|do|will|must|can|consists?|contains?|over|for|with)\b)"
)


class Tokens(NamedTuple):
    """Each token ends with a space. One that is no word is its sign and then its place in `values`."""

    text: str
    values: list[Any]

    def value_of(self, token: str) -> Any:
        return self.values[int(token[1:])]


def without_remarks(sentence: str) -> str:
    """Without what only explains or repeats the rest."""
    return respelled(sentence, _REMARKS)


def tokens_of(sentence: str, names: Names) -> Tokens:
    sentence = respelled(without_remarks(sentence), _WORDING)
    if names.speaks_of_text(sentence):
        sentence = _with_quotes(sentence, names)
    sentence = _ALL_ITEMS.sub(lambda found: f"whole({found[1]})" if found[1] in names else found[0], sentence)
    quoted = re.findall(_QUOTED, sentence)
    outside = respelled(re.sub(_QUOTED, "\0", sentence.replace("\0", "")), _NOTATION)
    sentence = re.sub("\0", lambda _: quoted.pop(0) if quoted else "", _with_usual_indexes(outside, names))
    values: list[Any] = []
    text = ""
    for sign, value in _with_formulas(list(_pieces(sentence, names))):
        text += f"{sign}{len(values)} " if sign else f"{value} "
        values.append(value)
    return Tokens(text, values)


def _with_usual_indexes(sentence: str, names: Names) -> str:
    """`a[k] != a[l]` becomes `a[i] != a[j]`."""
    subscripts = re.findall(r"\b(\w+)\[([a-z])(?:, ?([a-z]))?\]", sentence) if names.is_of_standard_input else []
    letters = (letter for stem, *both in subscripts if names.has_items(stem) for letter in both)
    used = [letter for letter in dict.fromkeys(letters) if letter not in names and letter not in ("", "n", "m")]
    if len(used) > 2 or set(used) <= {"i", "j"}:
        return sentence
    usual = dict(zip(sorted(used), "ij", strict=False))
    return re.sub(r"\b[a-z]\b", lambda found: usual.get(found[0], found[0]), sentence)


def _with_quotes(sentence: str, names: Names) -> str:
    """Some judges print the characters of an alphabet bare, as in "consisting of R, L, and .."."""

    def quoted(found: re.Match[str]) -> str:
        items = re.split(r",? (?:and|or) |, ?", found[2])
        is_measured = re.search(r"(?i)\b(?:lengths?|each|sum|between \w+)(?: of \w+)? $", sentence[: found.start()])
        if (
            is_measured
            or (found[1] not in ("of", "one", "two") and all(map(names.is_text, items)))
            or {"'", '"'} & {*found[2]}
        ):
            return found[0]
        return f"{found[1]} {', '.join(map(repr, items))}"

    if (found := _COUNTED_NOUN.search(sentence)) and (character := names.character_for(found[1])):
        return sentence[: found.start()] + repr(character)
    sentence = respelled(_PLURAL.sub(r"\1", sentence), _BARE_CHARACTERS)
    for pattern in (_BARE_LIST, _BARE_ONE, _BARE_WORD, _BARE_WORDS):
        sentence = pattern.sub(quoted, sentence)
    return sentence


def _pieces(sentence: str, names: Names) -> Iterator[tuple[str, Any]]:
    at = 0
    while found := _PIECE.search(sentence, at):
        start, end = found.start(), _end_of_formula(sentence, found.start())
        formula = sentence[start:end]
        if not formula or (formula.isalpha() and not _is_name(formula, sentence, end, names)):
            at = found.end()
            if found[0] not in "()[]{}":
                yield "", found[0].lower() if re.fullmatch(r"[A-Za-z]+|[,;:—]", found[0]) else "-"
            continue
        at = end
        if re.fullmatch(_QUOTED, formula):
            yield LITERAL, formula[1:-1]
        elif chain := chain_in(formula):
            yield TERM, chain
        else:
            yield "", UNREAD


def _is_name(word: str, sentence: str, end: int, names: Names) -> bool:
    if word == "a" or (word == "A" and end == 1):
        return bool(_AFTER_A_NAME.match(sentence, end)) and (word in names or not sentence[end:].startswith(" of"))
    return len(word) == 1 or names.is_mentioned_by(word, sentence[: end - len(word)])


def _end_of_formula(sentence: str, start: int) -> int:
    """Operands and operators take turns, so it ends before the second operand in a row."""
    if _BEFORE_A_SIGN.match(sentence, start):
        return start
    at = end = start
    wants_operand = True
    while found := _PIECE.search(sentence, at):
        piece, is_attached = found[0], found.start() == at
        if piece in _CLOSERS and (wants_operand or (is_attached and _takes(sentence[start:at], piece))):
            if not (at := _end_of_group(sentence, found.start())):
                break
            end, wants_operand = at, False
        elif not wants_operand and (suffix := _SUFFIX.match(sentence, at)):
            end = at = suffix.end()
        elif wants_operand and found["operand"]:
            if at > start and sentence[at - 1] == "-" and _PROSE.match(sentence, found.start()):
                break
            end = at = found.end()
            wants_operand = False
        elif piece in "-+∑" if wants_operand else found["operator"]:
            at, wants_operand = found.end(), True
        else:
            break
    return end


def _takes(before: str, bracket: str) -> bool:
    return bracket == "[" or before.endswith(_FUNCTIONS)


def _end_of_group(sentence: str, start: int) -> int:
    """Past the closing bracket, or 0 if there is none or if prose or a relation is inside."""
    depth = 0
    for at in range(start, min(len(sentence), start + _LONGEST_GROUP)):
        depth += (sentence[at] in "([") - (sentence[at] in ")]")
        if not depth:
            inside = sentence[start : at + 1]
            is_a_word = re.fullmatch(r"\([a-z]{4,}\)", inside) and not sentence[:start].endswith(_FUNCTIONS)
            return 0 if is_a_word or re.search(r"[<>=∈]|\w \w|' to '", inside) else at + 1
    return 0


def _with_formulas(pieces: list[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """A run of chains with commas between them becomes one formula, whose value is its tests."""
    shape = "".join(sign or ("," if value == "," else "v" if value in _VERBS else "w") for sign, value in pieces)
    for run in re.finditer(r"#(?:,#)*|.", shape):
        values = [value for _, value in pieces[run.start() : run.end() : 2]]
        last = max((at for at, chain in enumerate(values) if run[0][0] == TERM and chain.relations), default=-1)
        # Terms after the last relation belong to it, unless they are the subjects of a verb.
        count = last + 1 if last < 0 or shape[run.end() :][:1] == "v" else len(values)
        if chains := joined(values[:count]):
            if run.start() and pieces[run.start() - 1][1] in _BEFORE_A_CONDITION and len(chains) > 1:
                yield FORMULA, chains.pop(0).tests()
            yield FORMULA, [test for chain in chains for test in chain.tests()]
        for sign, value in pieces[run.start() + 2 * count : run.end()]:
            term = value.groups[0][0] if sign == TERM else value
            yield NUMBER if sign == TERM and is_constant(term) else sign, term
