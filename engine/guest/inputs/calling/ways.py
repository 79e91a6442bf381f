"""Ways to call a function that no seed shows: with other options, or another number of arguments."""

from __future__ import annotations

from collections.abc import Iterator
from inspect import Parameter
from itertools import cycle, islice
from typing import Any, NamedTuple

from ...values.literals import is_plain
from ...values.shape import Shape
from ..domain import Context, Domain, Domains
from ..hints.binding import Binder
from ..infer import shape_of
from ..shape import kind_of
from .options import Options, keep_formats

_MOST_WAYS = 24
_MOST_EXAMPLES = 4  # of each way
_MORE_VARIADIC = 3  # than any seed has


class _Way(NamedTuple):
    positional: list[str]
    keywords: list[str]
    variadic: int = 0
    is_sure: bool = True


def with_other_ways(domains: Domains, context: Context) -> Domains:
    """The seeds' domains, and one for each other way that the prompt's signature allows."""
    keep_formats(domains, context)
    signature = context.signature
    if not (domains and signature and context.hints) or len(signature.required) == len(signature.parameters):
        return domains
    ways, found = _Ways(list(domains.values()), context, signature.parameters), dict(domains)
    for way in islice(ways, _MOST_WAYS):
        key = len(way.positional) + way.variadic, tuple(way.keywords)
        if key not in found and (domain := ways.domain(way)):
            found[key] = domain
    return found


class _Ways:
    def __init__(self, seeded: list[Domain], context: Context, parameters: list[Parameter]) -> None:
        self._context, self._options = context, Options(context)
        self._seeded = seeded = sorted(seeded, key=lambda domain: -len(domain.seeds))
        self._positional = [one.name for one in parameters if one.kind < one.VAR_POSITIONAL]
        self._named = {one.name: one for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)}
        self._shapes: dict[str, Shape] = {}
        for domain in seeded:
            for at, name in enumerate(domain.names):
                option, is_last = self._named.get(name), at == len(domain.names) - 1
                # A default that only fills a gap before a later argument shows nothing about other values.
                is_default = option and all(repr(one[at]) == repr(option.default) for one in domain.seeds)
                if option and is_default and not is_last and (shape := self._options.shape(option)):
                    domain.replace(at, shape)
                else:
                    self._shapes.setdefault(name, domain.shapes[at])
        for name in self._options.names & self._named.keys() - self._shapes.keys():
            if shape := self._options.shape(self._named[name]):
                self._shapes[name] = shape
        self._rest = next((one.name for one in parameters if one.kind is one.VAR_POSITIONAL), "")
        self._extras = [self._variadic(domain, seed) for domain in seeded for seed in domain.seeds]
        self._item = self._variadic_shape()

    def _variadic(self, domain: Domain, seed: tuple[Any, ...]) -> tuple[Any, ...]:
        return seed[len(self._positional) : len(seed) - len(domain.keywords)]

    def _variadic_shape(self) -> Shape | None:
        hints, values = self._context.hints, [one for extra in self._extras for one in extra]
        if hints and self._rest in hints.of:
            return Binder(hints, list(self._context.strings)).shape(values, hints.of[self._rest])
        return shape_of(values, list(self._context.strings)) if values else None

    def __iter__(self) -> Iterator[_Way]:
        options, first = self._options, self._seeded[0]
        fixed = [name for name in first.names if name in self._named and name not in options.names]
        least = max((at + 1 for at, name in enumerate(self._positional) if name in fixed), default=0)
        most = next((at for at, name in enumerate(self._positional) if name not in self._shapes), len(self._positional))
        needed = [name for name in first.keywords if name in fixed]
        others = dict.fromkeys(name for domain in self._seeded for name in domain.keywords if name not in self._named)
        kept = [] if options.has_keywords else [name for name in first.keywords if name in others]
        by_keyword = [
            name
            for name, one in self._named.items()
            if name in options.names and name in self._shapes and name not in self._positional[:most]
            if one.kind is not one.POSITIONAL_ONLY
        ] + [*(others if options.has_keywords else ())]
        extra = len(self._variadic(first, first.seeds[0]))
        least = max(least, len(self._positional) if extra else 0)

        def way(count: int, keywords: list[str], variadic: int = extra, is_sure: bool = True) -> _Way:
            chosen = [name for name in (*self._named, *others) if name in (*needed, *kept, *keywords)]
            return _Way(self._positional[:count], chosen, variadic, is_sure)

        yield from (way(count, []) for count in range(least, most + 1))
        if options.has_variadic and self._item and most == len(self._positional):
            seen = set(map(len, self._extras))
            kinds = {float if type(one) is int else kind_of(one) for extra in self._extras for one in extra}
            # Without a hint, values of several types may each have their own position.
            is_alike = len(kinds) == 1 or bool(self._context.hints and self._rest in self._context.hints.of)
            counts = range(min(max(seen), _MOST_WAYS // 3) + _MORE_VARIADIC + 1)
            yield from (way(most, [], count, is_alike and (count > 0 or 0 in seen)) for count in counts)
        if by_keyword:
            yield way(max(most, least), by_keyword)
            yield from (way(least, [name]) for name in by_keyword)

    def domain(self, way: _Way) -> Domain | None:
        """Its examples are seeds with the arguments that they lack filled in."""
        names, model = [*way.positional, *way.keywords], self._seeded[0]
        if not all(name in self._shapes for name in names) or (way.variadic and not self._item):
            return None
        rows = []
        for turn, seed in enumerate(islice(cycle(model.seeds), _MOST_EXAMPLES)):
            given = dict(zip(model.names, seed, strict=True))
            row = [given[name] if name in given else self._sample(name, turn + at) for at, name in enumerate(names)]
            extra = [*self._variadic(model, seed)]
            # Values that other seeds have make a more telling call, unless they must fit with this seed's own.
            extra += self._item.samples[::-1] if self._item and not (extra and model.relations) else []
            row[len(way.positional) : len(way.positional)] = islice(cycle(extra), way.variadic)
            rows.append(tuple(row))
        shapes = [self._shapes[name] for name in names]
        shapes[len(way.positional) : len(way.positional)] = [self._item] * way.variadic if self._item else []
        left_out = {name: one.default for name, one in self._named.items() if name not in names}
        domain = Domain(rows, tuple(way.keywords), self._context._replace(hints=None), shapes)  # bound already
        domain.derive_from(self._seeded, {name: one for name, one in left_out.items() if is_plain(one)}, way.is_sure)
        return domain

    def _sample(self, name: str, turn: int) -> Any:
        samples = self._shapes[name].samples
        return samples[turn % len(samples)]
