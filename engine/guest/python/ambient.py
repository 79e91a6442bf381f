"""Control over what a program can read besides its arguments: random numbers and the clock.

Each is pinned to a numbered variant. Variant 0 makes a search repeatable, and changing one variant at a time proves
what a flaky result depends on.
"""

from __future__ import annotations

import os
import random
import re
import sys
import time
from collections.abc import Callable, Iterable
from importlib.machinery import ExtensionFileLoader
from typing import Any

from ..packages import carried_code

_may_be_random = re.compile(r"\b(u?random|secrets|uuid)\b").search
_may_read_clock = re.compile(r"\b(import|from)\b[^\n]*\b(time|datetime|timeit)\b").search

_EPOCH_NS = 1_700_000_000 * 10**9
# 397 days, 5 hours, 7 minutes and 11.3 seconds: every field of a date differs from one variant to the next.
_VARIANT_NS = ((397 * 24 + 5) * 3600 + 431) * 10**9 + 301_700_113
# A result may change only around a date that the input names. These variants are at its first date and at its last.
_AT_DATE = {2: 0, 3: -1}
_DATE = r"(?:\$type:(?:date|datetime|timestamp)'[:,] \(|\b(?=\d{4}[-/]))(\d{1,4})(?:, |[-/])(\d\d?)(?:, |[-/])(\d\d?)"
NO_DRAWS = -1  # the random variant under which a call that draws a random number gives no output


def factors_of(source: str) -> list[str]:
    """Which of "random" and "clock" the source could depend on. Pinning costs microseconds a call, so only they are."""
    return [name for name, found in (("random", _may_be_random), ("clock", _may_read_clock)) if found(source)]


class Ambient:
    """Patches this process for good. Make it before loading the program, and call `reset` before each call."""

    def __init__(self, source: str, random_variant: int = 0, clock_variant: int = 0) -> None:
        self._random_variant, self._clock_variant = random_variant, clock_variant
        self.factors = factors_of(source + carried_code())
        self._entropy = random.Random(0)
        self._now_ns = 0
        if "random" in self.factors:
            self._pin_entropy()
        if "clock" in self.factors:
            self._pin_clock()
        self.reset()

    @classmethod
    def of(cls, factors: Iterable[str]) -> Ambient:
        """Pin just these factors, whatever the program mentions."""
        return cls("\n".join({"random": "import random", "clock": "import time"}[factor] for factor in factors))

    def reset(self) -> None:
        self._now_ns = _EPOCH_NS + self._clock_variant * _VARIANT_NS
        if "random" in self.factors:
            random.seed(self._random_variant)
            self._entropy.seed(self._random_variant + (1 << 32))
            if numpy_random := sys.modules.get("numpy.random"):
                numpy_random.seed(self._random_variant)

    def go_to_date_in(self, text: str) -> None:
        """Move the clock to noon on a date in an input's text, if this variant is one that does."""
        if self._clock_variant in _AT_DATE and "clock" in self.factors and (dates := re.findall(_DATE, text)):
            year, month, day = map(int, dates[_AT_DATE[self._clock_variant]])
            self._now_ns = int(time.mktime((year, month, day, 12, 0, 0, 0, 0, -1))) * 10**9

    def random_state(self) -> object:
        """It changes whenever a random number is drawn."""
        numpy_random = sys.modules.get("numpy.random")
        return random.getstate(), self._entropy.getstate(), numpy_random and numpy_random.get_state()[2]

    def _pin_entropy(self) -> None:
        seed, entropy = random.Random.seed, self._entropy

        def pinned_seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
            seed(generator, entropy.getrandbits(64) if a is None else a, version)

        _patch(random.Random, seed=pinned_seed)
        _patch(random, seed=lambda a=None, version=2: pinned_seed(vars(random)["_inst"], a, version))
        _patch(random, _urandom=entropy.randbytes)
        _patch(os, urandom=entropy.randbytes)
        if self._random_variant == NO_DRAWS:  # A choice of one thing leaves nothing to chance.
            below = vars(random.Random)["_randbelow"]
            _patch(random.Random, _randbelow=lambda generator, end: 0 if end == 1 else below(generator, end))

    def _read_ns(self) -> int:
        self._now_ns += 1_000_003 + 170_011 * self._clock_variant  # Time must pass, or a wait would never end.
        return self._now_ns

    def _read(self) -> float:
        return self._read_ns() / 1e9

    def _sleep(self, seconds: float) -> None:
        self._now_ns += int(seconds * 1e9)

    def _count_waits(self) -> None:
        """A real wait that times out moves the clock. Otherwise asyncio or a queue would wait again and again."""
        import selectors
        import threading

        def counting(wait: Callable[[Any, float | None], Any]) -> Callable[..., Any]:
            def waiting(owner: object, timeout: float | None = None) -> Any:
                if not (found := wait(owner, timeout)) and timeout:
                    self._sleep(max(timeout, 0))
                return found

            return waiting

        _patch(selectors.DefaultSelector, select=counting(selectors.DefaultSelector.select))
        _patch(threading.Condition, wait=counting(threading.Condition.wait))

    def _pin_clock(self) -> None:
        import datetime

        self._count_waits()
        read, localtime, strftime, asctime = self._read, time.localtime, time.strftime, time.asctime
        for name in ("time", "monotonic", "perf_counter", "process_time"):
            _patch(time, **{name: read, f"{name}_ns": self._read_ns})
        for name in ("localtime", "gmtime", "ctime"):
            _patch(time, **{name: _defaulting(getattr(time, name), read)})
        _patch(time, sleep=self._sleep, asctime=_defaulting(asctime, lambda: localtime(read())))
        _patch(time, strftime=lambda form, moment=None: strftime(form, moment or localtime(read())))

        real_date, real_datetime = datetime.date, datetime.datetime

        def now(tz: datetime.tzinfo | None = None) -> datetime.datetime:
            return real_datetime.fromtimestamp(read(), tz)

        _patch(datetime, date=_stand_in(real_date, today=lambda: now().date()))
        _patch(datetime, datetime=_stand_in(real_datetime, now=now, today=now, utcnow=now))

        def with_real_types(load: Callable[..., Any]) -> Callable[..., Any]:
            """A compiled module, as of pandas, relies on the layout of the real types, and crashes on a subclass."""

            def loading(*args: Any) -> Any:
                before = {"date": datetime.date, "datetime": datetime.datetime}
                _patch(datetime, date=real_date, datetime=real_datetime)
                try:
                    return load(*args)
                finally:
                    _patch(datetime, **before)

            return loading

        for name in ("create_module", "exec_module"):
            _patch(ExtensionFileLoader, **{name: with_real_types(getattr(ExtensionFileLoader, name))})


def _patch(owner: object, **replacements: Any) -> None:
    for name, replacement in replacements.items():
        setattr(owner, name, replacement)


def _defaulting(function: Callable[[Any], Any], default: Callable[[], Any]) -> Callable[..., Any]:
    return lambda moment=None: function(default() if moment is None else moment)


def _stand_in(real: type, **readers: Callable[..., Any]) -> type:
    """A subclass of a type written in C, which cannot be patched. Instances of the real type count as its own."""

    def has_instance(kind: type, value: object) -> bool:
        return type.__instancecheck__(real if kind is stand_in else kind, value)

    meta = type("Meta", (type,), {"__instancecheck__": has_instance})
    members = {name: staticmethod(reader) for name, reader in readers.items()}
    stand_in: type = meta(f"datetime.{real.__name__}", (real,), members)
    return stand_in
