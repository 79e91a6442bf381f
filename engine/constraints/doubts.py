"""What can be told of a sentence that is not understood: whether it restricts the inputs, which ones, and how."""

from __future__ import annotations

import re

from fuzzeval.engine.constraints.names import Names

_GUARANTEE = re.compile(
    r"(?i)(?<!not )\b(?:gu\w{2,5}nteed|(?:may|can) (?:also |safely )?assume"
    r"|(?:generated|designed|constructed|chosen) (?:such|so|in (?:such )?a way))\b"
)
# In a description of the layout, these are the signs of a restriction.
_RESTRICTING = re.compile(
    r"(?i)\b(?:distinct|unique|no two|never|at (?:most|least)|exceed\w*|sorted|(?:in|de)creasing|(?:a|de)scending"
    r"|permutation|(?:no|not) (?:more|less|greater|longer)|coincide|differ|different|exactly|must)\b"
)
_DEMANDING = re.compile(
    r"(?i)\b(?:no two|always|satisf\w+|correct|valid|proper)\b"
    r"|\bform(?:at)?:? [\"'](?!hh:mm[\"'])|\bformat (?!hh:mm(?!:))[a-z]{1,4}[-:./]"
    r"|(?:\bnot|n't) (?:start|begin|end|contain|have(?! to))\b"
    r"|\b(?:characters|letters|symbols)\b.{0,30}\bfirst (?:is|one|character|letter|symbol|of them)\b"
)
_INPUT_NOUN = re.compile(r"(?i)\b(?:string|word|line|number|integer|sequence|array|input|it|they|no two)s?\b")
_PART = re.compile(
    r"(?i)\b(?:cell|(?<!perfect )square|grid|row|column|vert(?:ex|ice)|node|edge|graph|tree|road|town|city|citie|room"
    r"|point|string|character|letter|sequence|array|element|reach|path|quer)"
)
_PERMITTING = re.compile(r"(?i)\b(?:may|might|can(?! ?not)|possibl[ey]|not necessarily|not guaranteed)\b")
_ANSWER = re.compile(
    r"(?i)\b(?:answers?|solutions?|the (?:final )?(?:result|output)s?)\b|\b(?:always|is) possible to\b"
    r"|\b(?:required|such an?) \w+ exists|\bscore is an integer|\bat least one (?:query|operation) "
    r"|\bthere (?:is|will be|exists) (?:always )?at least one (?:query|operation)\b"
)
_WIDTH = re.compile(r"(?i)(?:\bfits?\b|\b\d\d[- ]bit\b)(?!.* and (?:that|all|is))")
_BOUNDED = re.compile(
    r"(?i)\b(?:at most|less than(?: or equal to)?|(?:not|n't) (?:exceed|(?:be )?(?:greater|more) than)) "
    r"(?:(?:\d ?\* ?)?10\^(?:9|1\d)|2\^[3-6]\d)(?: ?- ?1)?$"
)
_COMPARISON = re.compile(r"(?i)\b(?:(?:small|great|larg|bigg|few)er|less|more) than\b|\bexceed")
_COMPOUND = re.compile(r"(?i)\d|,|\b(?:and|if|sum|total|product|times|twice|half|any|each|every|all|exists?|answer)\b")
_LARGE_COUNT = re.compile(
    r"(?i)\b(?:number|length)s? of .{1,80} (?:at most|not exceed|n't exceed|no more than) "
    r"(?:[1-9]\d\d|(?:\d ?\* ?)?10\^)"
)
_EACH_ITEM = re.compile(
    r"(?i)(?!.*(?:\[j\]|\[i ?[-+]|unique|distinct|same|differ|other|sorted|previous))(?:each |every )?\w+\[i\] [a-z]"
)
_NO_TWO = re.compile(r"(?i)(?:there (?:are|is) )?no two\b")


def guarantee_in(sentence: str) -> str:
    """What a sentence says after "it is guaranteed that" or the like. Empty if it has no such words."""
    if not (found := _GUARANTEE.search(sentence)):
        return ""
    rest = sentence[found.end() :]
    return rest.partition("that ")[2] if re.match(r",? that ", rest) else sentence


def is_promise_in_story(sentence: str, names: Names) -> bool:
    """What a story lets the reader assume is mostly about its world, as "the barrels are infinitely large" is."""
    if not (promise := guarantee_in(sentence)):
        return False
    is_of_inputs = names.named_in(promise) or re.search(r"\b(?:input|given|exists?|answer|solution|majority)", promise)
    return bool(is_of_inputs or re.search(r"(?:teed|such|so),? that", sentence))


def is_promise_of_a_query(sentence: str) -> bool:
    """One that holds at the moment of a query, such as that a queue is not empty then."""
    moment = r"(?i)\b(?:this|that|such an?) (?:query|time|point|moment)\b"
    return bool(guarantee_in(sentence) and re.search(moment, sentence) and not _ANSWER.search(sentence))


def restates(promise: str, tests: list[str], names: Names) -> bool:
    """Whether a story's promise that one thing is less than another is the `a <= b` that the layout already gives."""
    pairs = [{*test.split()[::2]} for test in tests if re.fullmatch(r"\w+ [<>]=? \w+", test)]
    is_given = any({*names.named_in(promise)} <= pair <= {*names.inputs} for pair in pairs)
    are_numbers = not any(map(names.has_items, names.inputs))
    return bool(is_given and are_numbers and _COMPARISON.search(promise) and not _COMPOUND.search(promise))


def restricts(sentence: str, unread: list[str], names: Names) -> bool:
    """Whether the words that were left over in a description of the layout look like a restriction."""
    is_of_inputs = names.named_in(sentence) or _INPUT_NOUN.search(sentence)
    is_restricting = _RESTRICTING.search(" ".join(unread)) or (unread and is_of_inputs and _DEMANDING.search(sentence))
    return bool(is_restricting) and not _PERMITTING.search(sentence)


def is_about_squares(text: str) -> bool:
    """Those of a chessboard, written as in "e4"."""
    return bool(re.search(r"\ba\W{0,3} ?(?:to|through|-) ?\W{0,3}h\b", text) and re.search(r"\b1\W.{0,10}8\b", text))


def has_restricting_words(sentence: str) -> bool:
    return _RESTRICTING.search(sentence) is not None


def topic_of(sentence: str, names: Names) -> str:
    """One of "answer", "32 bits", "64 bits" or "large" if it restricts only the answer or only large inputs."""
    if (found := _ANSWER.search(guarantee_in(sentence) or sentence)) and found[0] not in names:
        if names.is_of_standard_input and _BOUNDED.search(sentence):
            return "32 bits"
        if not _WIDTH.search(sentence):
            return "answer"
        return "32 bits" if re.search("32[- ]?bit", sentence) else "64 bits"
    return "large" if _LARGE_COUNT.search(sentence) else ""


def valid_parts(sentence: str) -> str:
    """Of an input that keeps it, the parts that do too: "items" for any list of its items, "runs" for any slice."""
    return "items" if _EACH_ITEM.match(sentence) else "runs" if _NO_TWO.match(sentence) else ""


def doubted_by(sentence: str, names: Names) -> tuple[str, ...]:
    """The inputs that it speaks of, or none if it may be about any.

    A guarantee that names only numbers mostly ties them to something that it does not name, as "cell (n, m)" does.
    """
    named = names.named_in(sentence)
    if not named and re.search(r"(?i)\b(?:string|word|character|letter|grid|cell)s?\b", sentence):
        named = tuple(filter(names.is_text, names.inputs))
    if not named and re.search(r"(?i)\b(?:graph|edge|road|tree)s?\b", sentence):
        return () if names.is_of_standard_input else names.named_in("_edges")
    are_numbers = not any(map(names.has_items, named))
    is_tied = guarantee_in(sentence) or (names.is_of_standard_input and _PART.search(sentence))
    return () if are_numbers and is_tied else named
