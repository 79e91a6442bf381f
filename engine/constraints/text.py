"""A statement's sections and sentences in one plain spelling, from plain text, Markdown, HTML or LaTeX."""

from __future__ import annotations

import html
import re
from functools import lru_cache
from typing import Any, NamedTuple

from fuzzeval.engine.regexes import Regex

_MARKS = r"(?:</?\w+>|[-=*_:#}]|[^\S\n]|\\\w+\*?\{){0,99}"
HEADING = rf"(?im)^{_MARKS}(?:%s){_MARKS}$"  # for a line that holds only a title and its markup
# An indented heading is in a docstring, which the search reads as loose wording.
_CONSTRAINTS = Regex(rf"(?im)^ ?(?! ){_MARKS}(?:constraints?|limits|bounds|restrictions){_MARKS}$")
# Codeforces begins with the lines "input", "standard input", "output" and "standard output", which head no section.
INPUT_HEADING, OUTPUT_HEADING = (
    Regex(HEADING % f"{stream}(?: format| specification| data)?" + rf"(?!\s*standard {stream}\s*$)")
    for stream in ("input", "output")
)
_EXAMPLES = Regex(r"(?im)^[^\w\n]{0,20}(?:examples?|samples?)(?: \w+){0,2}[-*_ ]{0,9}(?::|$)")
_END = Regex(
    r"(?im)^[^\w\n]{0,20}(?:follow[- ]?up|"
    r"(?:examples?|samples?|input|output|notes?|hints?|constraints|limits|bounds|restrictions|subtasks|scoring)"
    r"(?: \w+){0,2}[-*_ ]{0,9}(?::|$))|^(?:#+ \w|class |def |from \w+ import|import )"
)
_MARKED_HEADING = Regex(
    r'<(?:h\d[^<>]{0,200}|div class="section-title")>([^<>]{1,40})</\w+>|\\(?:sub)*section\*?\{([^{}]{1,40})\}'
    r"|<p>\s{0,9}<(?:b|strong)>([^<>]{1,40})</\w+>:?\s{0,9}</p>"
    r"|\\(Input|Output)File\b|\\(Examples?|Notes?|Scoring)\b"  # olymp.sty, in which Polygon writes statements
)
_Spellings = tuple[tuple[str, Any], ...]
_HTML: _Spellings = (
    (r"(?<=<su[bp]) [^<>]{0,200}", ""),
    (r"<sup>\s*(-?\w+)\s*</sup>", r"^\1"),
    (r"<sub>([^<>]{1,20})</sub>", r"_{\1}"),
    (r"(?i)<br ?/?>|</(?:p|pre|div|li|h\d|ul|ol)>|\\item\b", "\n"),
    (
        r"(?i)</?(?:p|pre|div|li|h\d|ul|ol|code|sub|strong|em|b|i|var|span|font|section|hr ?/?)(?: \w+=[^<>]{0,200})?>",
        "",
    ),
    (r"&#?\w{1,9};", lambda found: html.unescape(found[0])),
)
_LATEX: _Spellings = (
    (r"\\(?:begin|end|color)\{\w+\}|\\(?:left|right|displaystyle|limits|rm|bigl?|bigr)\b|\\[()!]|[`$\u200b\r]", ""),
    (r"\\(?:text\w*|math\w+|operatorname)\{([^{}]{0,200})\}", r"\1"),
    (r"(?<=\d)(?:\\,|\{,\}|\\ )(?=\d)|\\(?=[\[\]_*.#%&{}-])", ""),
    (r"\\[,;: ]|\\q?quad|\\hspace\{\w+\}|[\xa0\t\u2009\u202f]", " "),
    (r" {2,}", " "),
    (r"\\leq?(?:slant|q)?(?![a-z])|[≤≦⩽]", "<="),
    (r"\\geq?(?:slant|q)?(?![a-z])|[≥≧⩾]", ">="),
    (r"\\neq?(?![a-z])|≠|\\not ?=", "!="),
    (r"\\lt(?![a-z])", "<"),
    (r"\\gt(?![a-z])", ">"),
    (r"\\in(?![a-z])", "∈"),
    (r"\\(?:implies|[Rr]ightarrow|Longrightarrow)|[⇒⟹]", " implies "),
    (r"\\times|\\cdot(?!s)|[×·⋅]|(?<=\d )x(?= 10)", "*"),
    (r"\\[lc]?dots[bc]?|(?<![.'\"])\.\.\.(?![.'\"])|⋯", "…"),
    (r"\\lbrace", "{"),
    (r"\\rbrace", "}"),
    (r"\\[lr]?vert|\\mid\b", "|"),
    (r"\\lfloor|⌊", "floor("),
    (r"\\lceil|⌈", "ceil("),
    (r"\\r(?:floor|ceil)|[⌋⌉]", ")"),
    (r"\\b?mod\b", "%"),
    (r"\\(min|max|gcd) ?", r"\1"),
    (r"\\ell\b", "l"),
    (r"(?<=\w)\. (?=\(\w+ ?[<!])", " "),
    (r" ?([_^]) (?=[\w{])", r"\1"),
    (r"(?<=[\^_])\{ ?(\w+) ?\}(?!\w)", r"\1"),
    (r"(?:\\sum|[∑Σ])(?:[_^](?:\{[^{}]{1,30}\}|\w)){0,2}", "∑ "),
    (r"\\binom\{(\w+)\}\{2\}", r"(\1 * (\1 - 1) / 2)"),
    (r"\\equiv ?(\d+) ?\\pmod ?\{?(\w+)\}?", r"% \2 == \1"),
    (r"\^\{([^{}]{1,30})\}", r"^(\1)"),
    (r"\\[dt]?frac ?\{((?:[^{}]|\{[^{}]*\}){1,60})\} ?\{([^{}]{1,60})\}", r"((\1) / (\2))"),
)
_TYPOGRAPHY: _Spellings = (
    (r"(?<=[\w)]) ?\*\* ?(?=\d+(?!\d|.{0,200}\*\*))", "^"),
    (r"\*\*", ""),
    (r"(?<=[a-z)] )\u2013(?= [a-z]{2})", "—"),
    (r"[\u2212\u2013]", "-"),
    (r"[\u2018\u2019]", "'"),
    (r"[\u201c\u201d«»]", '"'),
    (r"(?<![\[\d,])\d{1,3}(?:,\d{3})+\b(?!\])", lambda found: found[0].replace(",", "")),
    (r"(?<![\w^])\d{1,3}(?: 000)+\b", lambda found: found[0].replace(" ", "")),
    (r"[⁰¹²³⁴-⁹]+", lambda found: "^" + found[0].translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789"))),
)
# What stands among constraints and restricts no input: a table's header and labels, and the judge's limits.
_NO_RULES: _Spellings = (
    (r"(?m)^ ?\|[^<>=\d\n]{1,200}\n ?\|[-:| ]{3,200}$", ""),
    (r"(?m)^ ?\| ?([A-Za-z][^\s|]{0,20}) ?\|(?=[^|\n]{0,200}<=? ?\1 ?<)([^|\n]{1,200})\| ?$", r"\2"),
    (r"(?im)^[-*• ]{0,4}(?:time|memory) limit: ?[\d.]{1,9} ?[a-z]{1,12}(?: per test(?: \w+)?)?[. ]{0,2}$", ""),
)
# 100, 200 and 250 are common bounds as they stand, and 105 and 231 are not.
_FLATTENED = Regex(
    r"(?<![\w.'\"])(?<!code )(10(?=(?:[3-9]|1[0-8])\b)|2(?=(?:1[4-79]|3[012]|53|6[34])\b|[1-6]\d ?- ?1\b))(?!\d+\.\d)"
)
_SENTENCE_END = Regex(
    r"\n|(?<!i\.e\.)(?<!e\.g\.)(?<=\S[.?]) (?=[A-Z]|[a-z][_[])|(?<=[a-z]{2}[.?])(?=[A-Z][a-z]+\b[ '])"
)
_LONGEST_STATEMENT, _LONGEST_SENTENCE, _MOST_SENTENCES = 30_000, 600, 80


class Sections(NamedTuple):
    """The parts of a statement that can restrict its inputs, in plain spelling."""

    story: str
    layout: str  # the section on standard input
    constraints: str
    output: str = ""  # the section on standard output


def with_headings_apart(statement: str) -> str:
    """Each heading of HTML or LaTeX as bare words on a line of their own."""
    return _MARKED_HEADING.sub(r"\n\1\2\3\4\5\n", statement)


@lru_cache(maxsize=256)  # It is asked for each program.
def lists_constraints(statement: str) -> bool:
    return _CONSTRAINTS.search(with_headings_apart(statement)) is not None


def respelled(text: str, spellings: _Spellings) -> str:
    for pattern, spelling in spellings:
        text = re.sub(pattern, spelling, text)
    return text


def plain(text: str) -> str:
    """A number or a word that is longer than any sentence is not read, since searching it would take minutes."""
    text = re.sub(rf"\b\w{{{_LONGEST_SENTENCE},}}", "something too long to read", text[:_LONGEST_STATEMENT])
    return respelled(text, _HTML + _LATEX + _TYPOGRAPHY)


def sections_of(statement: str) -> Sections:
    statement = with_headings_apart(statement)
    constraints, examples = _CONSTRAINTS.search(statement), _EXAMPLES.search(statement)
    headings = list(INPUT_HEADING.finditer(statement, 0, examples.start() if examples else len(statement)))
    # A line "input" without a capital may only label the stream or a file.
    layout = next((one for one in headings if "I" in one[0]), headings[-1] if headings else None)
    output = OUTPUT_HEADING.search(statement, layout.end()) if layout else None
    story_end = min((found.start() for found in (constraints, layout, examples) if found), default=None)
    story = plain(statement[:story_end])
    if not layout and re.search(r"(?i)\b(?:first|only|single) line\b|\bstandard input\b", story):
        return Sections("", story, _under(constraints))
    return Sections(story, _under(layout), _under(constraints), "\n" + _under(output))


def _under(heading: re.Match[str] | None) -> str:
    """Where no power is written, `105` has lost its superscript and becomes `10^5`."""
    if not heading:
        return ""
    section = _END.split(plain(re.split(r"```\w", heading.string[heading.end() :])[0]))[0]
    section = respelled(section, _NO_RULES)
    keeps_powers = re.search(r"\d\^", section) or re.search(r"10(?:<sup\b|\^\{|[⁴-⁹])", heading.string)
    return section if keeps_powers else _FLATTENED.sub(r"\1^", section)


def sentences_of(section: str) -> list[str]:
    """A full stop after a space or another stop is a character that the sentence names."""
    parts = (" ".join(part.split()) for part in _SENTENCE_END.split(section))
    bare = (re.sub(r"^(?:[-+] |[*•] ?|\d+[.)] )|(?<! )[.,;]$", "", part) for part in parts)
    return [sentence[:_LONGEST_SENTENCE] for sentence in bare if re.search(r"\w", sentence)][:_MOST_SENTENCES]
