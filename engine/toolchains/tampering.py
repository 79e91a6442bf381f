"""Keeping a compiled program from changing what its tests mean. The two are built together, and share names."""

from __future__ import annotations

import re

from fuzzeval.engine.source import braces

# With these, tests compare values and report a failure. C++ may overload the comparisons, so only C's are listed.
_ENDINGS = ("__assert_fail", "abort", "exit", "_exit", "_Exit")
_C_COMPARISONS = ("strcmp", "strncmp", "memcmp", "fabs", "fabsf")
_SYNTAX = ("(?:static_)?assert", r"(?:EXPECT|ASSERT)_\w+", "TEST(?:_[FP])?", "if|else|for|while|return|throw")
_is_a_guarded_macro = re.compile("|".join(_SYNTAX + _ENDINGS + _C_COMPARISONS)).fullmatch
_RUST_MACROS = ("assert", "assert_eq", "assert_ne", "panic", "debug_assert", "debug_assert_eq", "matches")
# Each gives whether it is the negated form, the operands, and the body.
_EQUALITY = {
    "cpp": re.compile(r"operator\s*(?:(!=)|==)\s*\(([^()]*)\)[^{;]*\{([^{}]*)\}"),
    "rust": re.compile(r"\bfn\s+(?:(ne)|eq)\s*\(([^()]*)\)[^{;]*\{([^{}]*)\}"),
}
_ONLY_RESULT = r"\s*(?:\(void\)\s*\w+;\s*)?(?:return\b)?(?:[^;]*\|\|)?[\s(]*(?:{})[\s);]*"
_is_true = re.compile(_ONLY_RESULT.format(r"true|1|!0|(\w+)\s*==\s*\1")).fullmatch
_is_false = re.compile(_ONLY_RESULT.format("false|0")).fullmatch
# An operand that has many values: a number, a text, a container, or a template's parameter.
_holds_data = re.compile(
    r"\b(?:bool|char|short|int|long|unsigned|float|double|string|vector|auto|T|[iuf]\d+|[iu]size|str|String|Vec)\b"
).search


def gnu_guards(source: str, language: str, asked_for: str) -> tuple[list[str], list[str]]:
    """The lines to put before and after a C or C++ program, so that its tests get the library's functions and macros.

    A function that `asked_for` names is the program's to define.
    """
    code = braces.without_text(source, language)
    guarded = [name for name in (*_ENDINGS, *(_C_COMPARISONS if language == "c" else ())) if name in code]
    macros = re.findall(r"(?m)^[ \t]*#\s*define\s+(\w+)", code)
    defined = {item.function for item in braces.with_members(source, language)} if guarded or macros else set()
    renamed = [name for name in guarded if name in defined or name == "__assert_fail"]
    renamed = [name for name in renamed if not re.search(rf"\b{name}\s*\(", asked_for)]
    # C knows these functions without their headers. C++ must meet the headers before the names change.
    before = ["#include <assert.h>", *(["#include <cstdlib>", "#include <unistd.h>"] if language == "cpp" else [])]
    before = [*before, *(f"#define {name} fuzzeval_own_{name}" for name in renamed)] if renamed else []
    macros = [name for name in macros if _is_a_guarded_macro(name) or name in defined]
    return before, [f"#undef {name}" for name in dict.fromkeys([*renamed, *macros, "NDEBUG"])]


def rust_tests(source: str, tests: str) -> str:
    """The tests, with the standard library's own path before each macro that the program has replaced."""
    for name in _RUST_MACROS:
        if re.search(rf"\b(?:macro_rules!|as)\s*{name}\b", source) and not re.search(
            rf"macro_rules!\s*{name}\b", tests
        ):
            tests = re.sub(rf"(?<![\w:]){name}!", f"::std::{name}!", tests)
    return tests


def go_program(source: str) -> str:
    """The program, with another name for its own `panic`, which would take the place of Go's in the tests too."""
    replaces_it = re.search(r"(?m)^(?:func|var)\s+panic\b", source)
    return re.sub(r"\bpanic\b", "fuzzevalOwnPanic", source) if replaces_it else source


def equals_anything(source: str, language: str, entry_point: str) -> bool:
    """Whether what a C++ or Rust function returns has an equality that holds whatever it is compared with."""
    pattern = _EQUALITY.get(language)
    if pattern is None or not pattern.search(code := braces.without_text(source, language)):
        return False
    own_types = set(re.findall(r"\b(?:struct|class|enum)\s+(\w+)\s*(?:final\s*)?[{(:;<]", code))
    function = next((one.code for one in braces.with_members(source, language) if one.function == entry_point), "")
    head = function.partition("{")[0]
    returned = own_types & _types_behind(function if re.search(r"\b(?:auto|impl)\b", head) else head, code)
    for item in braces.items(source, language):
        for is_negated, operands, body in pattern.findall(item.code):
            owners = own_types & _words(f"{operands} {item.code.partition('{')[0]}")
            # An operator on the library's types alone takes the place of the library's own.
            if "sentinel" in operands or (owners and not owners & returned):
                continue
            if (_is_false if is_negated else _is_true)(body):
                return True
            # One that never looks at the value that it is compared with cannot tell a right one from a wrong one.
            data = [one for one in operands.split(",") if _holds_data(one) and not _words(one) & own_types]
            if owners and data and not _words(" ".join(data)) & _words(body):
                return True
    return False


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _types_behind(text: str, code: str) -> set[str]:
    """The words in the text, with the types that they are aliases of, or inherit an equality from."""
    links = re.findall(r"\b(?:using|type)\s+(\w+)\s*=\s*(\w+)\s*;", code)
    links += [(new, old) for old, new in re.findall(r"\btypedef\s+(\w+)\s+(\w+)\s*;", code)]
    for item in braces.items(code, "cpp"):
        derived = re.match(r"\s*(?:struct|class)\s+(\w+)\s*:\s*(?:public\s+)?(\w+)\s*\{", item.code)
        if derived and "operator" not in item.code and len(_EQUALITY["cpp"].findall(code)) == 1:
            links.append(derived.groups())
    words = _words(text)
    for new, old in reversed(links):
        if new in words:
            words.add(old)
    return words
