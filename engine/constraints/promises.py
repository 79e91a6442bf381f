"""What a statement says of its inputs in passing. Each is a guess for the examples to confirm."""

from __future__ import annotations

import re
from collections.abc import Iterator

from fuzzeval.engine.constraints.binding import bound
from fuzzeval.engine.constraints.clauses import reading_of
from fuzzeval.engine.constraints.doubts import is_about_squares
from fuzzeval.engine.constraints.names import Names
from fuzzeval.engine.constraints.pronouns import Pronouns
from fuzzeval.engine.constraints.text import Sections, sentences_of
from fuzzeval.engine.constraints.tokens import tokens_of

# The words, where `@` is an input's name, and what they promise of it.
_OF_ANY = (
    (
        r"\b@\b.* (?:is|are) (?:\w+ )?permutations?\b|permutation (?:of \w \w+ )?@\b",
        "is_distinct(@) and is_permutation(@, 1)",
    ),
    (r"\b(?:character|letter|digit) @(?![\w[])", "len(@) == 1"),
    *((rf"\b@\[\w\] = \[\w+(?:, ?\w+){{{size - 1}}}\]", f"len(@[i]) == {size}") for size in range(2, 6)),
    (r"\bbinary (?:array|matrix|grid|string)s? (?:\w+ and )?@\b", "is_among(@, [0, 1])"),
    (r"\b@ of even length|even[- ]length (?:\w+ ){1,2}@\b", "len(@) % 2 == 0"),
    (
        r"\b@ (?:of|with|containing) (?:\w+ )?(?:distinct|unique)\b|\b(?:distinct|unique) (?:\w+ ){1,2}@\b",
        "is_distinct(@)",
    ),
    (r"\b(?:(\w) ?[x*] ?\1|square) (?:[\w-]+ ){0,3}@\b|\b@ of size (\w) ?[x*] ?\2\b", "len(@[i]) == len(@)"),
    (r"\b(?:2-?D (?:\w+ )?array|matrix|grid)(?: of \w+)?,? (?:called |named )?@\b", "len(@[i]) == len(@[0])"),
    (r"\bnon-?overlapping intervals,? @\b", "are_disjoint(@)"),
    (r"\b@\b.* rotated|rotated (?:\w+ ){1,2}@\b", "is_rotated(@)"),
    (r"\b(?:valid|balanced) parenthes[ie]s string,? @\b|\bVPS,? @\b", "is_balanced(@)"),
    (r"\b@\b.*\b(?:HH:MM|hh:mm)\b(?!:)", "is_time(@)"),
    (r"\b@\b.*\bYYYY-MM-DD\b", "is_date(@)"),
    (r"\b@\b.* permutation of (?:the )?lowercase", "is_rearranged(@, 'abcdefghijklmnopqrstuvwxyz')"),
)
_OF_EDGES = (
    (r"(?<!spanning )(?<!search )\btrees?\b", "is_tree(@)"),
    (r"(?<!not )(?<!be )\bconnected,? (?:[\w-]+,? ){0,3}graph", "is_connected(@)"),
    (r"\bacyclic\b|\bDAG\b", "is_acyclic(@)"),
    (r"\bsimple,? (?:[\w-]+,? ){0,3}graph", "has_distinct_edges(@) and _from != _to"),
)
# What a layout need not say, since everybody knows it.
_OF_UNBOUNDED = (
    (r"\b@\b.*(?:\b(?:die|dice) (?:roll|throw)|\b(?:roll|throw)s? of (?:a|the) (?:die|dice)\b)", "1 <= @ and @ <= 6"),
    (r"\b@\b — the number of (?:a|the) month\b(?! ?s)", "1 <= @ and @ <= 12"),
)
_OF_LINKED = (
    (r"(?i)search[ _-]trees?|\bbsts?\b", "is_search_tree(@)"),
    (r"(?:[Gg]iven|of|is) an? complete (?:binary )?tree", "is_complete_tree(@)"),
    (r"perfect (?:binary )?tree", "is_perfect_tree(@)"),
    (
        r"full binary tree|(?:0|zero) or (?:2|two) (?:child|sub-?node)|two or zero (?:child|sub-?node)",
        "is_full_tree(@)",
    ),
    (r"(?:given|of|takes?) an? (?:height[- ])?balanced", "is_balanced_tree(@)"),
    (
        r"sorted (?:\w+ )?(?:linked[- ])?lists?|(?:is|are|be) sorted|(?:ascending|non-decreasing) order",
        "is_sorted(@, False)",
    ),
    (r"\b(?:unique|distinct)\b|\b(?:no|without) duplicate", "is_distinct(@)"),
    (r"\bleading zero", "has_no_zero_end(@)"),
)
_is_for_edges = re.compile(r"\w*[eE]dges\d?|parents?|roads|connections").fullmatch
_ASKS = re.compile(r"(?i)\b(?:return|determine|whether|check|if|convert|find|print|make|delete|remove|your task)\b.*")
_introduces = re.compile(r"(?i)\b(?:given|there (?:is|are)|has an?|have an?)\b|^each ").search
_MARK = "_name"
_MOST_SENTENCES = 12


def promises_in(sections: Sections, names: Names, known: frozenset[str]) -> Iterator[tuple[str, list[str]]]:
    """Each as its sentence and its tests. What the program is asked to check or to make is no promise."""
    story = [part for sentence in sentences_of(sections.story) if (part := _ASKS.sub("", sentence).strip(" ,"))]
    for name in names.inputs:
        yield from _matches(_OF_LINKED if name in names.linked else _OF_ANY, name, story, names)
        if _is_for_edges(name):
            yield from _matches(_OF_EDGES, name, story, names)
        if not any(re.match(rf"{name} <", test) for test in known):
            yield from _matches(_OF_UNBOUNDED, name, sentences_of(sections.layout), names)
    has_edges = re.search(r"(?i)\b(?:edges?|roads?|connect\w+)\b", sections.story + sections.layout)
    if names.is_of_standard_input and has_edges:
        yield from _matches(_OF_EDGES, "_edges", story + sentences_of(sections.layout), names)
    if sections.layout or sections.constraints:
        yield from _introduced(story, names)
    if names.is_of_standard_input and is_about_squares(sections.layout + sections.story):
        yield from _squares(names)
    yield from _quoted_alphabets(sections.layout, names, known)


def stronger_readings(sentence: str, tests: list[str], names: Names) -> Iterator[str]:
    """What a sentence with these tests may also mean. "All values are distinct" may be across rows, or across lists."""
    distinct = [found[1] for test in tests if (found := re.fullmatch(r"is_distinct\((\w+)\)", test))]
    if re.search(r"\b(?:integers|numbers|values|elements|entries)\b|…", sentence):
        yield from (f"is_distinct(list(leaves_of({name})))" for name in distinct if names.kinds[name].depth > 1)
        lists = [name for name in distinct if names.kinds[name].depth == 1]
        if len(lists) > 1 and names.is_of_standard_input:
            yield f"is_distinct({' + '.join(lists)})"
    if re.search(r"\} ?!= ?\{", sentence):
        yield from (test.replace("is_distinct", "has_distinct_edges") for test in tests if "(rows_of(" in test)


def _matches(
    table: tuple[tuple[str, str], ...], name: str, story: list[str], names: Names
) -> Iterator[tuple[str, list[str]]]:
    # One word for any name keeps the number of patterns to compile small.
    marked = {re.sub(rf"\b{name}\b", _MARK, sentence): sentence for sentence in story}
    for words, test in table:
        if sentence := next((marked[one] for one in marked if re.search(words.replace("@", _MARK), one)), ""):
            tests = bound(test.replace("@", name), (), names) or []
            yield sentence, [one for one in tests if _suits(one, name, names)]


def _suits(test: str, name: str, names: Names) -> bool:
    is_tree = "Tree" in names.annotations.get(name, "")
    return not ("_tree(" in test and name in names.linked and not is_tree) and not (is_tree and "is_sorted" in test)


def _introduced(story: list[str], names: Names) -> Iterator[tuple[str, list[str]]]:
    """As in "You are given an array xs sorted in ascending order"."""
    pronouns = Pronouns(names)
    for sentence in [one for one in story if _introduces(one) and names.named_in(one)][:_MOST_SENTENCES]:
        reading = reading_of(tokens_of(sentence, names), names, pronouns, is_prose=True)
        tests = (one for test in reading.tests + reading.later for one in bound(test, reading.conditions, names) or ())
        named = set(names.named_in(sentence))
        yield (
            sentence,
            [test for test in tests if _is_telling(test, sentence) and named.issuperset(names.named_in(test))],
        )


def _is_telling(test: str, sentence: str) -> bool:
    """A bound or a value that is found among unknown words is mostly about something else."""
    if test.startswith("is_made_of("):
        return "consist" in sentence
    return bool(
        re.match(
            r"(?:all\()?(?:is_(?!tree|conn|among|made)|are_|has_)|len\(\w+\) == (?:len\(\w+\)|[a-z]\w*)( - 1)?$", test
        )
    )


def _squares(names: Names) -> Iterator[tuple[str, list[str]]]:
    for name in filter(names.is_text, names.inputs):
        test = f"size({name}) == 2 and is_made_of({name}[:1], 'abcdefgh') and is_made_of({name}[1:], '12345678')"
        yield "A square is a letter from a to h and a digit from 1 to 8", bound(test, (), names) or []


def _quoted_alphabets(layout: str, names: Names, known: frozenset[str]) -> Iterator[tuple[str, list[str]]]:
    """A string with no stated alphabet may have the characters that the layout explains one by one."""
    characters = "".join(dict.fromkeys(re.findall(r"""(?<!\w)['"](\S)['"](?!\w)""", layout)))
    for name in filter(names.is_text, names.inputs if len(characters) > 1 else ()):
        if not any(re.match(rf"(?:is_made_of|is_among)\({name}\b", test) for test in known):
            yield f"The characters are {', '.join(characters)}", [f"is_made_of({name}, {characters!r})"]
