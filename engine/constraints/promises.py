"""What a statement says of its inputs before its constraints. Each is a guess for the examples to confirm."""

from __future__ import annotations

import re
from collections.abc import Iterator

from fuzzeval.engine.constraints.names import Names
from fuzzeval.engine.constraints.text import Sections

# The words, where `@` is an input's name, the names that they can be about, and what they promise.
_PROMISES = (
    (r"(?<!spanning )\btrees?\b", r"\w*[eE]dges\d?|parents?|roads|connections", "is_tree(@)"),
    (r"(?<!not )(?<!be )\bconnected,? (?:[\w-]+,? ){0,3}graph", r"\w*[eE]dges\d?|roads", "is_connected(@)"),
    (r"\b@\b.* (?:is|are) (?:\w+ )?permutations?\b|permutation @\b", r".*", "is_distinct(@)"),
    (r"\b@\b.* (?:is|are) (?:\w+ )?permutations?\b|permutation @\b", r".*", "is_permutation(@, 1)"),
    (r"\b(?:character|letter|digit) @\b", r".*", "len(@) == 1"),
    *((rf"\b@\[\w\] = \[\w+(?:, ?\w+){{{size - 1}}}\]", r".*", f"len(@[i]) == {size}") for size in range(2, 6)),
    (r"\bbinary (?:array|matrix|grid|string)s? (?:\w+ and )?@\b", r".*", "is_among(@, [0, 1])"),
    (r"\b@ of even length|even[- ]length (?:\w+ ){1,2}@\b", r".*", "len(@) % 2 == 0"),
    (r"\b@ (?:of|with|containing) (?:\w+ )?(?:distinct|unique)\b", r".*", "is_distinct(@)"),
    (r"\b(?:distinct|unique) (?:\w+ ){1,2}@\b", r".*", "is_distinct(@)"),
)
_ASKS = re.compile(r"(?i)\b(?:return|determine|whether|check|if)\b.*")


def promises_in(sections: Sections, names: Names) -> Iterator[tuple[str, str]]:
    """Each as its sentence and its test. What the program is asked to check is no promise."""
    sentences = [_ASKS.sub("", part).strip()[:400] for part in re.split(r"\n|\. ", sections.story)]
    for words, about, test in _PROMISES:
        for name in (name for name in names.inputs if re.fullmatch(about, name)):
            if sentence := next(filter(re.compile(words.replace("@", name)).search, sentences), ""):
                yield sentence.rstrip("."), test.replace("@", name)
