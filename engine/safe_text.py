"""Users' text, made safe to put on a terminal. Stored data stays exact."""

from __future__ import annotations

import re

# Control characters other than tab and newline, line separators, marks that reorder text, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """Spell out, as Python would, every character that could drive a terminal. Tabs and newlines are kept."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    """Like `visible`, with tabs and newlines spelt out too."""
    return visible(text).replace("\n", "\\n").replace("\t", "\\t")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
