"""Finding Python programs that must behave alike, so that one of them can be run for all."""

from __future__ import annotations

import warnings
from collections.abc import Hashable
from types import CodeType

# Through these, a program could read its own text or the names of its variables.
_REFLECTION = """breakpoint compile dir eval exec getattr globals help locals open vars attrgetter methodcaller
ast dis doctest gc importlib inspect linecache logging pdb sys traceback warnings"""
_REFLECTIVE = frozenset(_REFLECTION.split())
_REFLECTIVE_PREFIXES = ("_", "co_", "f_", "gi_", "cr_", "ag_", "tb_")
_HARMLESS = frozenset(("_", "__name__", "__module__", "__qualname__", "__init__"))


class _Reflects(Exception):
    pass


def behaviour_key(source: str) -> Hashable:
    """Equal for programs that differ only in comments, layout and the names of local variables.

    Their outcomes are the same, except that a message may name a line or such a variable. Nothing is run.
    """
    with warnings.catch_warnings(action="ignore"):
        try:
            return _key_of(compile(source, "", "exec", dont_inherit=True, optimize=0))
        except (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError, _Reflects):
            return source


def _key_of(code: CodeType) -> Hashable:
    for name in code.co_names:
        if name in _REFLECTIVE or (name.startswith(_REFLECTIVE_PREFIXES) and name not in _HARMLESS):
            raise _Reflects
    # A caller may name a parameter. `repr` keeps 1, 1.0 and True apart.
    counts = (code.co_posonlyargcount, code.co_argcount, code.co_kwonlyargcount)
    signature = (code.co_qualname, code.co_flags, counts, code.co_varnames[: sum(counts[1:])])
    constants = tuple([_key_of(one) if type(one) is CodeType else repr(one) for one in code.co_consts])
    return signature, code.co_code, code.co_exceptiontable, code.co_names, constants
