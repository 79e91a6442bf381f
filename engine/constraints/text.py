"""The sentences of a statement's constraints in one plain spelling, from plain text, Markdown, HTML or LaTeX."""

from __future__ import annotations

import html
import re
from typing import Any

# An indented heading is in a docstring, which the search reads as loose wording.
_HEADING = re.compile(r"(?im)^ ?(?:#+ *)?(?:<\w+>|[*_]|\\\w+\*?\{)*constraints?(?:</\w+>|[*_:} \t\r\xa0])*$")
_END = re.compile(
    r"(?im)^\W*(?:follow[- ]?up|(?:examples?|samples?|input|output|notes?|hints?)(?: \w+){0,2}[*_]* ?(?::|$))"
    r"|^(?:#|class |def |from \w+ import|import )"
)
_SPELLINGS: tuple[tuple[str, Any], ...] = (
    (r"<sup>\s*(-?\w+)\s*</sup>", r"^\1"),
    (r"(?i)<br ?/?>|</(?:p|pre|div|li|h\d|ul|ol)>|\\item\b", "\n"),
    (r"(?i)</?(?:p|pre|div|li|h\d|ul|ol|code|sub|strong|em|b|i|var|span|font)(?: \w+=[^<>]*)?>", ""),
    (r"\\(?:begin|end)\{\w+\}|\\(?:left|right)\b|\\[()]|[`$\u200b\r]", ""),
    (r"\\(?:text\w*|math\w+|operatorname)\{([^{}]*)\}", r"\1"),
    (r"\\leq?(?:slant|q)?(?![a-z])|[≤≦⩽]", "<="),
    (r"\\geq?(?:slant|q)?(?![a-z])|[≥≧⩾]", ">="),
    (r"\\neq?(?![a-z])|≠", "!="),
    (r"\\lt(?![a-z])", "<"),
    (r"\\gt(?![a-z])", ">"),
    (r"\\times|\\cdot(?!s)|[×·⋅]", "*"),
    (r"(?<=\d)(?:\\,|\{,\})(?=\d)|\\(?=[\[\]_*.-])", ""),
    (r"\\[,; ]|[\xa0\t]", " "),
    (r"(?<=[\^_])\{(\w+)\}", r"\1"),
    (r"(?<=[\w)]) ?\*\* ?(?=\d+(?!\d|.*\*\*))", "^"),
    (r"\*\*", ""),
    (r"[\u2212\u2013]", "-"),
    (r"[\u2018\u2019]", "'"),
    (r"[\u201c\u201d]", '"'),
    (r"(?<![\[\d,])\d{1,3}(?:,\d{3})+\b(?!\])", lambda found: found[0].replace(",", "")),
    (r"[⁰¹²³⁴-⁹]+", lambda found: "^" + found[0].translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789"))),
)
_FLATTENED = re.compile(r"(?<![\w.'\"])(10(?=(?:[3-9]|1[0-8])\b)|2(?=(?:3[012]|63)\b))(?!\d+\.\d)")
_LONGEST_SENTENCE, _MOST_SENTENCES = 400, 60


def lists_constraints(statement: str) -> bool:
    return _HEADING.search(statement) is not None


def plain(text: str) -> str:
    for pattern, spelling in _SPELLINGS[:3]:
        text = re.sub(pattern, spelling, text)
    text = re.sub(r"&#?\w+;", lambda found: html.unescape(found[0]), text)
    for pattern, spelling in _SPELLINGS[3:]:
        text = re.sub(pattern, spelling, text)
    return text


def sentences_of(statement: str) -> list[str]:
    """Those under the heading. Where no power is written, `105` has lost its superscript and becomes `10^5`."""
    if not (heading := _HEADING.search(statement)):
        return []
    section = _END.split(plain(re.split(r"```\w", statement[heading.end() :])[0]))[0]
    if "^" not in section:
        section = _FLATTENED.sub(r"\1^", section)
    section = re.sub(r"(?m)^(\W*For [^,\n]*[<>=][^,\n]*),", r"\1:", section).replace(", for ", " for ")
    section = re.sub(r"\[?\b(\d)(?:, ?\d)*,? ?(?:\.\.\.?|…|\\l?dots),? ?([^\]\n.]+)\]?", r"[\1, \2]", section)
    section = re.sub(r"\b(\d+(?=[nm]\b)|[nm](?=\([nm] ?[-+]))", r"\1 * ", section)
    parts = re.split(r"\n|(?<!i\.e)(?<!e\.g)\. +(?=[A-Z])|; ", section)
    bare = (re.sub(r"^(?:[-+] |[*•] ?|\d+[.)] )", "", " ".join(part.split())).rstrip(".,; ") for part in parts)
    return [sentence[:_LONGEST_SENTENCE] for sentence in bare if re.search(r"\w", sentence)][:_MOST_SENTENCES]
