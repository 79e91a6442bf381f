"""The values to pass for an optional parameter that no seed passes."""

from __future__ import annotations

import ast
import re
from contextlib import suppress
from inspect import Parameter
from typing import Any

from ...loading import definition_of
from ...values.literals import NotPlain, decode, encode
from ...values.shape import HINTS, REFERENCE, SEEDS, Shape
from ..choices import Alternative, Choices, OneOf
from ..domain import SIGNATURE, Context, Domains
from ..hints.binding import Binder
from ..hints.examples import mild_examples
from ..infer import shape_of
from ..seeding.families import likeliest_values
from ..seeding.header import defaults_of, header_of
from ..seeding.usage import Usage
from ..shape import kind_of

_SEPARATORS = ["-", "_", ",", " "]
_is_punctuation = re.compile(r"[^a-zA-Z0-9%{\\]*").fullmatch

_has_field = re.compile(r"[%{]|^[<>^,.\d]+[a-z]?$").search


class Options:
    """What the prompt's signature lets a caller choose. A candidate need not have what only the reference has."""

    def __init__(self, context: Context) -> None:
        shown, self._prose = header_of(context.prompt, context.entry_point, context.source)
        self._context, self.names = context, set[str]()
        self.has_variadic, self.has_keywords = bool(shown and shown.vararg), bool(shown and shown.kwarg)
        if shown and (function := definition_of(tree := ast.parse(context.source), context.entry_point)):
            self._usage, own = Usage(tree, function), defaults_of(function.args)
            self.names = {name for name, text in defaults_of(shown).items() if own.get(name) == text}
            self.names -= _moved(shown, function.args)

    def shape(self, option: Parameter) -> Shape | None:
        """None if a caller is not meant to pass it, or if no value can be made for it."""
        name, default, hints = option.name, option.default, self._context.hints
        if name not in self.names or self._is_internal(option) or hints is None:
            return None
        binder, hint = Binder(hints), hints.of.get(name, Any)
        listed = [one for one in self._usage.keywords(name) if binder.fits(one, hint)]
        with suppress(NotPlain):
            listed.insert(0, decode(encode(default, as_input=True)))
        hinted = [] if Any in hints.members(hint) else mild_examples(hints, hint)
        if not hinted and (default is None or not listed):
            # Nothing vouches for any other value, so the likeliest ones make edge tests.
            beyond = likeliest_values(name, self._prose, self._usage, hints)
            return Choices(listed, SIGNATURE, shape_of(beyond, [])) if listed else None
        alternatives = []
        for kind in dict.fromkeys(map(kind_of, listed + hinted)):
            own, more = ([one for one in values if kind_of(one) == kind] for values in (listed, hinted))
            part = self._of_one_kind(binder, hint, own, more)
            alternatives.append(Alternative(part.has_type, part, HINTS if more else SIGNATURE))
        return OneOf(listed + hinted, alternatives)

    def _of_one_kind(self, binder: Binder, hint: Any, listed: list[Any], hinted: list[Any]) -> Shape:
        samples = listed + hinted
        if type(samples[0]) is bool:
            samples = [*listed, True, False] if not hinted else samples
        elif type(samples[0]) in (str, bytes) and listed and not binder.is_listed(hint):
            if len(listed) > 1 or type(listed[0]) is bytes or not _is_punctuation(listed[0]):
                # It may name one of a few things, such as a mode or an encoding, or have a syntax of its own.
                return Choices(list(dict.fromkeys(listed)), REFERENCE, shape_of(samples, []))
            samples = listed + _SEPARATORS
        elif type(samples[0]) in (int, float) and len(set(listed)) > 2:
            return Choices(list(dict.fromkeys(listed)), REFERENCE, shape_of(samples, []))
        return binder.bound(shape_of(samples, []), hint, widen=False)

    def _is_internal(self, option: Parameter) -> bool:
        """Whether it is an accumulator, a memo or the like, which right programs are free to use otherwise."""
        if option.name.startswith("_"):
            return True
        is_filled = option.default is None or type(option.default) in (list, dict, set)
        is_described = re.search(rf"\b{re.escape(option.name)}\b", self._prose)
        return not is_described and self._usage.is_changed_by_recursion(option.name, is_filled=is_filled)


def keep_formats(domains: Domains, context: Context) -> None:
    """Only the seeds' own formats are core, since programs need not agree on a malformed one such as `%.`."""
    formats: dict[str, list[Any]] = {}
    for domain in domains.values():
        for name, column in zip(domain.names, zip(*domain.seeds, strict=True), strict=True):
            formats.setdefault(name, []).extend(column)
    formats = {
        name: seen for name, seen in formats.items() if any(type(one) is str and _has_field(one) for one in seen)
    }
    if (
        formats
        and context.hints
        and (function := definition_of(tree := ast.parse(context.source), context.entry_point))
    ):
        usage = Usage(tree, function)
        for domain in domains.values():
            for at, name in enumerate(domain.names):
                if name in formats and usage.is_format(name):
                    listed = list({repr(one): one for one in formats[name]}.values())
                    domain.replace(at, Choices(listed, SEEDS, domain.shapes[at]))


def _moved(shown: ast.arguments, own: ast.arguments) -> set[str]:
    """The names that the prompt and the reference have at different positions."""
    places = ([one.arg for one in (*args.posonlyargs, *args.args)] for args in (shown, own))
    theirs, ours = ([name for name in names if name not in ("self", "cls")] for names in places)
    return {name for at, name in enumerate(ours) if theirs[at : at + 1] != [name]}
