"""A statement as plain text, whether it was saved as that, as Markdown or as HTML."""

from __future__ import annotations

import html
import re

from fuzzeval.engine.regexes import Regex

_is_html = Regex(r"</(?:p|pre|code|strong|div|li|b)>|<br ?/?>").search
_BREAK = Regex(r"(?i)<br ?/?>|</(?:p|pre|div|li|h\d|ul|ol|tr)>")
_TAG = Regex(r"(?s)<!--.*?-->|</?[A-Za-z]\w*(?:\s[^<>]*)?/?>")
_LABEL = Regex(r"(?m)^[ \t>*_#-]*(Input|Output|Explanation)(?:[*_]* ?:[*_]*|[*_]*[ \t]*$)[ \t]*")


def without_html(statement: str) -> str:
    if not _is_html(statement):
        return statement
    text = re.sub(r"<sup>\s*(-?\w+)\s*</sup>", r"^\1", statement)
    text = html.unescape(_TAG.sub("", _BREAK.sub("\n", text))).replace("\xa0", " ")
    return re.sub(r"\n\s*\n", "\n\n", text).strip()


def with_plain_examples(statement: str) -> str:
    """Each label becomes a bare `Input: ` or `Output: `, and Markdown's marks are taken off the values."""
    text = without_html(statement).replace("\xa0", " ").replace("\u200b", "")
    if re.search(r"(?m)(?:= ?|Output\W{0,6}|^)\\\[", text):
        text = re.sub(r"\\([\\\[\]_*#.()+!-])", r"\1", text)
    text = _LABEL.sub(r"\1: ", re.sub(r"(?m)^[ \t]*```\w*[ \t]*\n?", "", text))
    text = re.sub(r"(?m)^(?:(?:In|Out)put: |`).*", lambda line: _without_ticks(line[0]), text)
    return re.sub(r"(?m)^((?:In|Out)put: )\s+", r"\1", text)


def _without_ticks(line: str) -> str:
    return re.sub(r'("(?:[^"\\]|\\.)*")|`', lambda found: found[1] or "", line)
