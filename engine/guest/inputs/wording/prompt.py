"""A prompt's prose, in the forms in which phrases are looked for."""

from __future__ import annotations

import re

SEQUENCE = r"(?:list|array|arr|tuple|sequence|vector|set)s?"
NUMBERS = r"(?:integer|int|number|float|value|element)s?"
_questions = re.compile(r"((?:whether|(?:check|true|determine|test|tell)\w* (?:if|that))\b[^.]*?) (?:is|are|has) [^.]*")
_code = re.compile(r"^[ \t]*(>>>|assert\b|def |import |from \w+ import).*$|https?://\S+", re.MULTILINE)


class Prompt:
    """The text of a task, without its code."""

    def __init__(self, text: str) -> None:
        self.raw = text
        self.prose = " ".join(_code.sub("", text).lower().split())
        # A property that the function is asked to check is not a promise about its input.
        self.claims = _questions.sub(r"\1", self.prose)

    def says(self, pattern: str) -> bool:
        """Whether it states this, outside what it asks the function to check."""
        return re.search(pattern, self.claims) is not None

    def mentions(self, words: str) -> bool:
        """Whether any word begins like one of these, which are separated by `|`."""
        return re.search(rf"\b(?:{words})", self.prose) is not None
