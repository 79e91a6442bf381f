"""The list of languages, and telling which one a program is in."""

from __future__ import annotations

import re
from typing import NamedTuple

_C_STRING = r'"(?:[^"\\\n]|\\.)*"'


class Syntax(NamedTuple):
    """How one language is named and how its text looks. All but the first two fields are regular expressions."""

    title: str
    suffix: str
    spelling: str  # its name in a dataset or on a code fence, in lower case
    sign: str = ""  # a line that shows a program to be in this language
    unit_test: str = ""  # the start of a test in its test framework
    comment: str = r"//[^\n]*|/\*.*?\*/"  # used for splitting code by its braces, which Python never is
    string: str = _C_STRING  # a string literal
    function: str = ""  # the head of a function, with its name as group 1; empty if that is written as in C


# To add a language, list it here, and write `toolchains/NAME.py` and `toolchains/drivers/NAME.py`.
# Signs are tried from the last language to the first, since C's would also match much C++, Rust and Go.
LANGUAGES = {
    "python": Syntax(
        "Python",
        ".py",
        spelling=r"py(?:thon|py)?\b|py(?:thon|py)[23]",
        unit_test=r"^(?:async )?def test\w*\(|^class (?:Test|\w+\([\w.]*TestCase\))",
    ),
    "c": Syntax(
        "C",
        ".c",
        spelling=r"(?:gnu )?c(?:[0-9]{2})?$",
        sign=r"^[ \t]*# ?include ?[<\"]|^(?:int|void|char|long|double|float|bool|unsigned|static|struct)\b[^=\n:]*\(",
    ),
    "cpp": Syntax(
        "C++",
        ".cpp",
        spelling=r".*c\+\+|cpp\b|cxx\b|cc\b|g\+\+",
        sign=r"^[ \t]*# ?include ?<(?:[\w/]+|bits/[\w+.]+)>|^[ \t]*using namespace\b|\bstd::|^template ?<",
        unit_test=r"^[ \t]*TEST(?:_[FP])?\s*\(",
        string=rf'\bR"(\w*)\(.*?\)\1"|{_C_STRING}',
    ),
    "rust": Syntax(
        "Rust",
        ".rs",
        spelling=r"rust\b|rs$",
        sign=r"^[ \t]*(?:pub )?fn \w+\s*[(<]|^use \w+::",
        unit_test=r"#\[test\]",
        string=r'\bb?r(#*)".*?"\1|"(?:[^"\\]|\\.)*"',
        function=r"\bfn\s+(\w+)",
    ),
    "go": Syntax(
        "Go",
        ".go",
        spelling=r"go(?:lang|_test)?\b",
        sign=r"^package \w+|^func (?:\(\w+ \*?\w+\) )?\w+ ?[(\[]",
        unit_test=r"^func Test\w*\(",
        string=f"`[^`]*`|{_C_STRING}",
        function=r"^func\s*(?:\([^()]*\)\s*)?\b(\w+)",
    ),
}
TITLES = {name: syntax.title for name, syntax in LANGUAGES.items()}
SUFFIXES = {name: syntax.suffix for name, syntax in LANGUAGES.items()}
_SIGNS = {name: syntax.sign for name, syntax in reversed(LANGUAGES.items()) if syntax.sign}
_stated = re.compile(r"(?m)^(?://|#) language: (\w+)\s*\Z").search


def language_named(name: str) -> str | None:
    """However a dataset or a code fence spells it. None if FuzzEval has no such language."""
    plain = name.strip().casefold()
    return next((language for language, syntax in LANGUAGES.items() if re.match(syntax.spelling, plain)), None)


def language_of(source: str) -> str:
    """By the program's text, unless its last line says."""
    if (stated := _stated(source[-200:])) and stated[1] in TITLES:
        return stated[1]
    return next((language for language, sign in _SIGNS.items() if re.search(sign, source, re.MULTILINE)), "python")


def with_language(source: str, language: str) -> str:
    """The program, with a last line that names its language if its text would be taken for another's."""
    if not source or language_of(source) == language:
        return source
    return f"{source}{'#' if language == 'python' else '//'} language: {language}\n"
