"""The grammar of a constraint sentence. It gives Python tests that keep the statement's own names and indexes."""

from __future__ import annotations

import ast
import re
import string
from functools import cache
from itertools import pairwise
from typing import Any

from lark import Lark, LarkError, Token, Transformer, v_args

_THINGS = (
    r"(?:integer|value|element|number|string|word|character|letter|pair|point|item|entr[yi]e?|edge|road|row|interval)s?"
)
_NONE = r"(there (are|is|will be) |the graph (has|contains) )?no"
# The lexer tries only the terminals that can come next, so `digits` is a name in one place and a word in another.
_GRAMMAR = rf"""
start: _LEAD? claim
?claim: chain
    | chain (_OR chain)+                                  -> either
    | chain _FOR (chain | _VALID)                         -> for_indexes
    | _FOR chain _THEN chain                              -> indexes_first
    | _PAIRS _IS _FILL* DISTINCT                          -> distinct_pairs
    | _THERE_IS LITERAL _IN terms                         -> occurs
    | _ALL_OF terms _OCCURS _FILL* TIMES                  -> occurs_at_most
    | _TWO_DIFFER                                         -> two_differ
    | terms _IS predicate                                 -> described
    | (_ALL | _ALL_OF) terms _IS predicate                -> described
    | _ALL_OF terms _APPEARS terms                        -> appears
    | terms (NO_ZERO | SPACING)                           -> lacks
    | NO_REPEATS (_IN terms)?                             -> no_repeats
    | _ONCE terms                                         -> once
    | _NO_LOOPS                                           -> no_loops
    | _UNNAMED _IS predicate                              -> unnamed
    | _ABOUT_OUTPUT                                       -> nothing
chain: terms (OP terms)+
terms: sum ((_COMMA | _AND | _COMMA _AND) sum)*

predicate: (_FILL | "(" | ")" | _AND | _OR | _COMMA | _IS | property)+
?property: SPACING | DISTINCT | SORTED | TREE | CONNECTED | PARITY | PRIME | POWER | SIGN | CLASS | NO_ZERO
    | FILLED | LITERAL | SPAN | SAME_LENGTH | SAME_WIDTH | PERMUTATION
    | _PERMUTATION_OF (sum | interval)                    -> permutation
    | _WITHIN? interval                                   -> within
    | BOUND sum                                           -> bound
    | _MULTIPLE sum                                       -> multiple
    | HOW_MANY LITERAL                                    -> counted
interval: "[" sum _COMMA sum "]" | _FROM sum (_TO | _AND) sum

?sum: product | sum ADD product                           -> binary
?product: signed | product MULTIPLY signed                -> binary
?signed: power | ADD signed                               -> unary
?power: atom | atom "^" signed                            -> raised
?atom: NUMBER | CHARACTER | place
    | "(" sum ")"                                         -> bracketed
    | "[" terms "]"                                       -> row
    | "|" sum "|"                                         -> size
    | place _LENGTH                                       -> length
    | _LENGTH_OF place                                    -> length
    | _SUM_OF place _LENGTH                               -> total_length
    | _SUM_OF _LENGTH_OF place                            -> total_length
    | _SUM_OF place                                       -> total
    | FUNCTION terms ")"                                  -> call
?place: NAME | place "[" sum "]"                          -> item

_LEAD.9: /(it('s| is) guaranteed|(the )?(input|test ?cases|test data|tests)s? (is|are) generated (such|so)) that\b/i
    | /you (may|can) assume( that)?\b/i
_ABOUT_OUTPUT.9: /(the )?(final )?(answer|result|output)s? .*\b(fits?|\d\d-bit)\b.*/i
_PAIRS.9: /(all|each)( the)? (pairs?|edges?|points?)( of)? [(\[]\w+, ?\w+[)\]]/i
_THERE_IS.9: /there (is|will be|exists) at least one\b/i
_TWO_DIFFER.9: /(there are )?at least two (\w+ (have|are) (different|distinct)( \w+)?|(different|distinct) \w+)$/i
_OCCURS.6: /(appears|occurs)(?= (either|at most|once))/
TIMES.5: /(at most |once or )twice\b/
_VALID.5: /valid( ind\w+)? [ijk]\b|[ijk]$/
_THEN: ":"
_ALL_OF.8: /((all|each|every)( of)? )?(the )?{_THINGS} (of|in)( the)?( array| string| list)?\b/i
_UNNAMED.7: /(all( the)?|the)( given)? (graph|{_THINGS})(?= (is|are|forms?)\b)/i
_ALL.6: /(all|each|every)( of)?( the)?( given)?( {_THINGS}(?= (?!are|is|and|consist|contain|ha[sv])\w))?\b/i
    | /the( given)?( input)? (array|string|list)\b|both\b/i
NO_REPEATS.8: /{_NONE} (self[- ]loops (and|or) (no )?)?(repeated|duplicated?|multiple) \w+( between .*| in the graph)?/i
    | /no two (edges|roads) are the same/i
    | /there is at most one (edge|road) (between|connecting) (any|each|every) (two|pair of) \w+/i
_NO_LOOPS.8: /{_NONE} self[- ](loop|edge)s?( in the graph)?/i
_ONCE.9: /each \w+ (occurs|appears) (at most|only|exactly) once in\b/i
_APPEARS.5: /(also )?(appears?|occurs?|exists?) in\b/
_IN.5: /(in|among)( the)?\b(?! graph)/
_FOR.7: /for( all| each| every)?\b/i
_IS.3: /(is|are|does(?= not exceed)|(will|must) (be|have|contain))\b/
    | /((only )?(consists?|contains?)|has|have|represents?|forms?)\b/
_AND.3: /and\b/
_OR.3: /or\b/
_COMMA: ","
_FILL.2: /(an?|the|only|of|either|one of|all|valid|in|English|english|guaranteed to be|made up|composed|inclusive)\b/
    | /(integer|value|element|number|string|character|array)s?\b/ | /\(inclusive\)|[{{}}]|both\b/
    | /(parenthes[ie]s|brackets?|plus|minus|dots?|commas?|stars?|asterisks?|hyphens?|dash(es)?|underscores?)\b/
DISTINCT.4: /(pairwise )?(distinct|unique)\b|no duplicates?\b/
SORTED.4: /(sorted )?(in )?(an? )?(strictly )?(non-?)?(ascending|increasing|descending|decreasing)( order)?|sorted\b/
TREE.4: /(undirected )?trees?\b/
CONNECTED.4: /connected( graph)?\b/
PARITY.4: /(even|odd)( length)?\b/
PRIME.4: /primes?\b/
POWER.4: /powers? of (two|2)\b/
SIGN.4: /(positive|non-?negative|non-?zero)\b/
CLASS.4: /(lower|upper)[- ]?case\b|(English |english |Latin )?(letters?|alphabets?)\b|digits?\b|spaces?\b|binary\b/
    | /symbols\b|printable( ASCII)?\b/
NO_ZERO.5: /(no|without|(does not|doesn't|do not) (have|contain)( any)?) leading zero(e?s)?( except.* itself)?/
FILLED.4: /(not |non-?)empty\b/
SAME_LENGTH.5: /(same|equal) (length|size)s?\b/
SAME_WIDTH.5: /same number of digits\b/
_PERMUTATION_OF.6: /(permutation|anagram) of( all)?( the)?( integers| numbers)?( in the range)?\b/
PERMUTATION.5: /permutation\b/
_WITHIN.5: /(with)?in (the )?(inclusive )?range( of)?\b/
_FROM.5: /(between|from)\b/
_TO.5: /to\b/
BOUND.5: /(at (most|least)|not exceed|(less|greater) than( or equal to)?|equal to)\b/
_MULTIPLE.5: /(divisible by|multiple of)\b/
HOW_MANY.6: /(exactly|at least|at most) one\b/
SPAN.7: /((digits?|letters?) )?(from )?\(?\[?'\w'( to | through |-| - )'\w'[)\]]?/
    | /(digits? )?\(?\d-9\b\)?|digits? (from|between) \d (to|and) \d\b/
SPACING.8: /((does not|doesn't) (have|contain)( any)?|no|without) leading (or|and) trailing spaces/
    | /separated by (a )?single spaces?/
LITERAL.1: /'[^']*'|"[^"]*"|-?\d+\b/
CHARACTER: /'[^']*'|"[^"]*"/
_LENGTH.4: /\.(length|size|len)\b(\(\))?/
_LENGTH_OF.8: /(the )?(length|size)s? of( each| all)?\b/i
_SUM_OF.8: /(the )?sum of( all)?\b/i
FUNCTION.4: /(len|min|max|sum|abs|floor|ceil)\(/
OP: /<=|>=|==|!=|<|>|=/
ADD: /[-+]/
MULTIPLY: /[*\/%]/
NUMBER: /\d{{1,30}}(\.\d+)?(e-?\d\d?)?/
NAME: /[A-Za-z_]\w*/
%ignore " "
"""
UNNAMED = "__"  # stands for the input that a sentence does not name, as in "there are no repeated edges"
_BOUNDS = {
    "at most": "<=",
    "not exceed": "<=",
    "at least": ">=",
    "less than": "<",
    "greater than": ">",
    "less than or equal to": "<=",
    "greater than or equal to": ">=",
    "equal to": "==",
}
_CLASSES = {
    "lower": string.ascii_lowercase,
    "upper": string.ascii_uppercase,
    "digit": string.digits,
    "space": " ",
    "binary": "01",
    "symbol": string.punctuation,
    "printable": string.printable[:95],
}
_WORDS = {
    "DISTINCT": "is_distinct(@)",
    "TREE": "is_tree(@)",
    "CONNECTED": "is_connected(@)",
    "PERMUTATION": "is_permutation(@, 1)",
    "FILLED": "len(@) >= 1",
    "PRIME": "all(is_prime(_x) for _x in leaves_of(@))",
    "POWER": "all(is_power_of_two(_x) for _x in leaves_of(@))",
    "NO_ZERO": "all(_x == '0' or _x[:1] != '0' for _x in map(str, leaves_of(@)))",
}
_SLOT = "\0"  # the subject's place in the test of a property


def _is_number(term: str) -> bool:
    return not re.search(r"[A-Za-z_]{2}|[A-DF-Za-df-z]|(?<!\d)e", term)


def _order(words: str) -> str:
    is_rising = bool(re.search("desc|decr", words)) == ("non" in words)
    tests = [f"is_sorted(@, {not is_rising})", *["is_distinct(@)"] * ("strictly" in words)]
    return " and ".join(tests)


def _between(words: str) -> str:
    first, last = re.findall(r"\b\w\b", words)[-2:]
    return "".join(map(chr, range(ord(first), ord(last) + 1)))


def _worded(token: Token) -> str:
    if token.type == "SPACING":
        return "@ == @.strip()" if "leading" in token else "@.split(' ') == @.split()"
    if token.type == "SORTED":
        return _order(token)
    if token.type == "PARITY":
        rest = int("odd" in token)
        return f"len(@) % 2 == {rest}" if "length" in token else f"@ % 2 == {rest}"
    if token.type == "SIGN":
        return f"all(_x {'!=' if 'zero' in token else '>=' if 'non' in token else '>'} 0 for _x in leaves_of(@))"
    return _WORDS[token.type]


@v_args(inline=True)
class _Tests(Transformer[Token, list[str]]):
    """Each method takes the parts of the grammar's rule of the same name."""

    def start(self, tests: list[str]) -> list[str]:
        return tests

    def terms(self, *terms: str) -> list[str]:
        return list(terms)

    def chain(self, *parts: Any) -> list[str]:
        """Each neighbouring pair. In `n <= 9, 1 <= m` the comma ends one chain and begins another."""
        groups, tests = parts[::2], []
        if set(parts[1::2]) <= {"=", "=="} and all(map(_is_number, groups[-1])):
            return [f"{term} == {groups[-1][0]}" for group in groups[:-1] for term in group]
        for at, op in enumerate(parts[1::2]):
            left, right = groups[at], groups[at + 1]
            if at and len(left) == 2 and any(map(_is_number, left)):
                left = left[1:]
            if at + 2 < len(groups) and len(right) == 2 and any(map(_is_number, right)):
                right = right[:1]
            tests += [f"{a} {'==' if op == '=' else op} {b}" for a in left for b in right]
        return tests

    def for_indexes(self, tests: list[str], where: list[str] | None = None) -> list[str]:
        """A condition that compares an index with a length says only that it is in range."""
        between = " and ".join(test for test in where or () if re.fullmatch(r"(?:[ijk]|\d) \S+ (?:[ijk]|\d)", test))
        if "i < j" in between and (found := re.fullmatch(r"(\w+)\[i\] (<=?) \1\[j\]", tests[0])):
            return _order("strictly" * (found[2] == "<")).replace("@", found[1]).split(" and ")
        return [f"not ({between}) or {test}" if between else test for test in tests]

    def either(self, *chains: list[str]) -> list[str]:
        return [" or ".join(" and ".join(tests) for tests in chains)]

    def indexes_first(self, where: list[str], tests: list[str]) -> list[str]:
        return self.for_indexes(tests, where)

    def described(self, subjects: list[str], properties: list[Any]) -> list[str]:
        tokens = [one for one in properties if isinstance(one, Token)]
        tests = [one for one in properties if not isinstance(one, Token)]
        classes = " ".join(token for token in tokens if token.type == "CLASS")
        literals = [ast.literal_eval(token) for token in tokens if token.type == "LITERAL"]
        letters = "".join(members for word, members in _CLASSES.items() if word in classes)
        if re.search("letter|alphabet", classes) and "case" not in classes:
            letters += string.ascii_letters
        if spans := "".join(_between(token) for token in tokens if token.type == "SPAN"):
            # In "lowercase letters 'a' to 'e'" the range narrows the class.
            narrowed = "".join(members for members in _CLASSES.values() if spans[0] in members and len(members) < 27)
            letters = "".join(letter for letter in letters if letter not in narrowed) + spans
        if letters:
            marks = "".join(map(str, literals)) + "".join(re.findall(r"count_in\(., '(.)'\)", " ".join(tests)))
            tests.append(f"is_made_of({_SLOT}, {''.join(sorted(set(letters + marks)))!r})")
        elif literals and all(type(one) is str and (len(one) == 1 or not re.search(r"\w", one)) for one in literals):
            tests.append(f"is_made_of({_SLOT}, {''.join(literals)!r})")
        elif literals:
            tests.append(f"is_among({_SLOT}, {literals!r})")
        joint = []
        for token in tokens:
            if token.type in ("SAME_LENGTH", "SAME_WIDTH"):
                size = "len({})" if token.type == "SAME_LENGTH" else "len(str({}))"
                whole = subjects[0].removesuffix("[i]")
                pairs = pairwise(subjects if len(subjects) > 1 else [f"{whole}[i]", f"{whole}[0]"])
                joint += [f"{size.format(a)} == {size.format(b)}" for a, b in pairs]
            elif token.type not in ("CLASS", "LITERAL", "SPAN"):
                tests += _worded(token).replace("@", _SLOT).split(" and ")
        each = [test.replace(_SLOT, subject) for subject in subjects for test in tests]
        # "All `pairs[i]` are unique" is about the whole list.
        return joint + [re.sub(r"^(is_distinct\(\w+)\[i\]\)", r"\1)", test) for test in each]

    def lacks(self, subjects: list[str], what: Token) -> list[str]:
        return self.described(subjects, [what])

    def unnamed(self, properties: list[Any]) -> list[str]:
        return self.described([UNNAMED], properties)

    def appears(self, parts: list[str], wholes: list[str]) -> list[str]:
        return [f"{part}[i] in {whole}" for part in parts for whole in wholes]

    def no_repeats(self, words: str, subjects: list[str] | None = None) -> list[str]:
        test = "has_distinct_edges" if re.search("edge|road|connection", words) else "is_distinct"
        return [f"{test}({subject})" for subject in subjects or [UNNAMED]] + self.no_loops() * ("loops" in words)

    def distinct_pairs(self, _: str) -> list[str]:
        return [f"has_distinct_pairs({UNNAMED})"]

    def occurs(self, literal: str, subjects: list[str]) -> list[str]:
        return self.described(subjects, [self.counted("at least one", literal)])

    def occurs_at_most(self, subjects: list[str], _: str) -> list[str]:
        return [f"count_in({subject}, {subject}[i]) <= 2" for subject in subjects]

    def two_differ(self) -> list[str]:
        return [f"len(set({UNNAMED})) >= 2"]

    def once(self, subjects: list[str]) -> list[str]:
        return self.no_repeats("", subjects)

    def no_loops(self) -> list[str]:
        return [f"{UNNAMED}[i][0] != {UNNAMED}[i][1]"]

    def nothing(self) -> list[str]:
        return []

    def predicate(self, *properties: Any) -> list[Any]:
        return [test for one in properties for test in (one if isinstance(one, list) else [one])]

    def interval(self, low: str, high: str) -> tuple[str, str]:
        return low, high

    def permutation(self, of: str | tuple[str, str]) -> list[str]:
        if isinstance(of, tuple):
            return [f"is_permutation({_SLOT}, {of[0]})", f"len({_SLOT}) == {of[1]} + 1 - {of[0]}"]
        return [f"is_rearranged({_SLOT}, {of})"]

    def within(self, ends: tuple[str, str]) -> list[str]:
        low, high = ends
        return [f"{low} <= {_SLOT}", f"{_SLOT} <= {high}"]

    def bound(self, words: str, limit: str) -> str:
        return f"{_SLOT} {_BOUNDS[words]} {limit}"

    def multiple(self, of: str) -> str:
        return f"{_SLOT} % ({of}) == 0"

    def counted(self, words: str, literal: str) -> str:
        return f"count_in({_SLOT}, {ast.literal_eval(literal)!r}) {_BOUNDS.get(words.removesuffix(' one'), '==')} 1"

    def binary(self, left: str, op: str, right: str) -> str:
        return f"{left} {op} {right}"

    def unary(self, sign: str, term: str) -> str:
        return f"{sign}{term}"

    def raised(self, base: str, exponent: str) -> str:
        return f"{base} ** {exponent}" if _is_number(exponent) else f"{base} ** min({exponent}, 64)"

    def bracketed(self, term: str) -> str:
        return f"({term})"

    def row(self, terms: list[str]) -> str:
        return f"[{', '.join(terms)}]"

    def size(self, term: str) -> str:
        return f"magnitude_of({term})"

    def length(self, place: str) -> str:
        return f"len({place})"

    def total_length(self, place: str) -> str:
        return self.total(self.length(place))

    def total(self, place: str) -> str:
        return self.call("sum(", [place])

    def call(self, function: str, terms: list[str]) -> str:
        inner = ", ".join(terms)
        if function == "sum(" and (found := re.fullmatch(r"(len\()?(\w+)\[i\]\)?", inner)):
            inner = f"map(len, {found[2]})" if found[1] else found[2]
        rounded = {"floor(": f"(({inner}) // 1)", "ceil(": f"(-(-({inner}) // 1))"}
        return rounded.get(function, f"{function}{inner})")

    def item(self, place: str, index: str) -> str:
        return f"{place}[{index}]"


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", transformer=_Tests())


def tests_in(sentence: str) -> list[str] | None:
    """What must all hold if the sentence does, or None if it is not understood."""
    try:
        tests: Any = _parser().parse(sentence)
    except (LarkError, SyntaxError, ValueError):
        return None
    return list(tests)
