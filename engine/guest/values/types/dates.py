"""Dates, times, durations and time zones, each written as the arguments of its constructor."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Any

from ..shape import SearchRandom, Shape
from .base import Example, Infer, Read, Smaller, Write, call_parts, call_text, dotted_name
from .library import MALFORMED, Described, Strictness, is_a, names

_DAY, _CLOCK = ("year", "month", "day"), ("hour", "minute", "second", "microsecond")
_MIDNIGHT = (0, 0, 0, 0)
_CLOCKS = (_MIDNIGHT, (12, 0, 0, 0), (23, 59, 59, 0), (0, 30, 0, 0), (12, 30, 0, 0), (11, 59, 0, 0), (13, 0, 0, 0))
_NAMED_ZONES = ("UTC", "America/New_York", "Europe/London", "Asia/Kolkata", "Australia/Sydney")
_OFFSETS = ((0,), (3600,), (-18_000,), (19_800,), (43_200,))
_SPARE_YEARS = 8  # around those of the seeds, so that there are leap years on both sides
_SECOND_US = 10**6
_DAY_US = 86_400 * _SECOND_US
_USUAL_SPANS_US = (1, 1000, *(s * _SECOND_US for s in (1, 60, 3600)), *(days * _DAY_US for days in (1, 7, 30, 365)))


def _fields(value: object, kind: type, *fields: str) -> tuple[Any, ...]:
    return tuple(vars(kind)[field].__get__(value) for field in fields)


def _builds(kind: Any, data: Any) -> bool:
    try:
        kind.from_plain(data, {})
    except MALFORMED:
        return False
    return True


class _Zone:
    """The key of a ZoneInfo, or a tuple of an offset in seconds and perhaps a name."""

    def to_plain(self, value: Any) -> Any:
        if type(value) is timezone:
            offset, *name = value.__getinitargs__()  # type: ignore[attr-defined]
            return offset // timedelta(seconds=1), *name
        return value.key if is_a(value, "zoneinfo", "ZoneInfo") else None

    def from_plain(self, data: Any, module: dict[str, Any]) -> tzinfo:
        if type(data) is not str:
            return timezone(timedelta(seconds=data[0]), *data[1:])
        from zoneinfo import ZoneInfo

        return ZoneInfo(data)

    def shape(self, samples: list[Any], infer: Infer) -> Shape:
        return _Zones(samples, is_free=True)

    def examples(self, hint: Any, example: Example) -> list[Any] | None:
        zones = _OFFSETS if hint in (timezone, tzinfo) else _NAMED_ZONES if names(hint, "zoneinfo", "ZoneInfo") else ()
        return [self.from_plain(zone, {}) for zone in zones if _builds(self, zone)] or None

    def write(self, data: Any, write: Write) -> str:
        if type(data) is str:
            return call_text("ZoneInfo", write, [data])
        offset = f"hours={data[0] / 3600:g}" if data[0] % 900 == 0 else f"seconds={data[0]:d}"
        arguments = ", ".join([f"timedelta({offset})", *map(write, data[1:])])
        return "timezone.utc" if data == (0,) else f"timezone({arguments})"

    def read(self, node: ast.expr, read: Read) -> Any:
        if dotted_name(node).removeprefix("datetime.").removeprefix("dt.") in ("timezone.utc", "UTC"):
            return (0,)
        if parts := call_parts(node, read, "ZoneInfo", "zoneinfo.ZoneInfo"):
            return self.to_plain(self.from_plain(str(*parts[0], *parts[1].values()), {}))
        if parts := call_parts(node, read, "timezone", "datetime.timezone", "dt.timezone"):
            return self.to_plain(timezone(timedelta(*parts[0][0]["$type:timedelta"]), *parts[0][1:]))
        return None


class _Zones(Described):
    """Unless `is_free`, a zone that all the samples share is taken to be required. None is no zone."""

    def __init__(self, samples: list[Any], *, is_free: bool) -> None:
        super().__init__(samples, "time zone")
        seen = list(dict.fromkeys(samples))
        named = [zone for zone in _NAMED_ZONES if str in map(type, seen) and _builds(ZONE, zone)]
        self._all = list(dict.fromkeys([*seen, *named, *(_OFFSETS if tuple in map(type, seen) else ())]))
        self._core = self._all if is_free or len(set(seen) - {None}) > 1 else seen

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        return rng.pick(self._all if rng.wide else self._core)

    def tolerates(self, value: Any) -> bool:
        return value in self._all or _builds(ZONE, value)

    def is_core(self, value: Any) -> bool:
        return value in self._core


def _zone_of(value: Any, zone: tzinfo | None, fold: int) -> Any:
    """A zone of another library, or one in which this time comes twice, is written as its offset at this time."""
    known = ZONE.to_plain(zone)
    if zone is None or (known is not None and not (fold and type(known) is str)):
        return known
    moment = value if issubclass(type(value), datetime) else None
    offset, name = zone.utcoffset(moment), zone.tzname(moment)
    return None if offset is None else (offset // timedelta(seconds=1), *([name] if name else []))


class _Moment:
    """A date, a time or a datetime. The last two have their zone, or None, after their fields."""

    def __init__(self, kind: Any, *examples: Any) -> None:
        self._kind, self._examples = kind, list(examples)
        self.has_day, self.has_clock = kind is not time, kind is not date
        self.is_inexact = self.has_clock  # Its zone may be of another library.

    def to_plain(self, value: object) -> Any:
        kind = self._kind
        if not issubclass(type(value), kind) or (kind is date and issubclass(type(value), datetime)):
            return None
        day = _fields(value, date, *_DAY) if self.has_day else ()
        if not self.has_clock:
            return day
        return *day, *_fields(value, kind, *_CLOCK), _zone_of(value, *_fields(value, kind, "tzinfo", "fold"))

    def from_plain(self, data: Any, module: dict[str, Any]) -> Any:
        if not self.has_clock:
            return date(*data)
        return self._kind(*data[:-1], tzinfo=None if data[-1] is None else ZONE.from_plain(data[-1], module))

    def compared(self, data: Any, strictness: Strictness) -> Any:
        """Two datetimes with zones are equal if they are the same instant."""
        value = self.from_plain(data, {})
        return value.astimezone(UTC) if self._kind is datetime and value.tzinfo else value

    def shape(self, samples: list[Any], infer: Infer) -> Shape:
        return _Moments(samples, self, self._kind.__name__)

    def examples(self, hint: Any, example: Example) -> list[Any] | None:
        # While the clock is pinned, a program's `date` and `datetime` are subclasses of the real ones.
        is_own = isinstance(hint, type) and self._kind in (hint, hint.__base__)
        return self._examples if is_own and (self._kind is datetime) == issubclass(hint, datetime) else None

    def write(self, data: Any, write: Write) -> str:
        fields, zone = (list(data[:-1]), data[-1]) if self.has_clock else (list(data), None)
        for _ in range(2):
            fields = fields[:-1] if self.has_clock and fields[-1] == 0 else fields
        fields = fields[:3] if self.has_day and fields[3:] == [0, 0] else fields
        in_zone = [] if zone is None else [f"tzinfo={ZONE.write(zone, write)}"]
        return f"{self._kind.__name__}({', '.join([*map(write, fields), *in_zone])})"

    def read(self, node: ast.expr, read: Read) -> Any:
        name = self._kind.__name__
        if not (parts := call_parts(node, read, name, f"datetime.{name}", f"dt.{name}")):
            return None
        if zone := parts[1].get("tzinfo"):
            parts[1]["tzinfo"] = ZONE.from_plain(zone["$type:timezone"], {})
        return self.to_plain(self._kind(*parts[0], **parts[1]))

    def smaller(self, data: Any, smaller: Smaller) -> Iterator[Any]:
        day, clock, zone = self.split(data)
        days = [(day[0], 1, 1), (day[0], day[1], 1), (day[0], 1, day[2]), (day[0] - 1, *day[1:])] if day else []
        clocks = [(*clock[:kept], *_MIDNIGHT[kept:]) for kept in range(len(clock))]
        options = [*((*day, *one, *zone) for one in clocks), *((*one, *clock, *zone) for one in days)]
        return (option for option in options if _builds(self, option))

    def split(self, data: Any) -> tuple[Any, Any, Any]:
        """The day, the time of day and the zone, as tuples that are empty if this type lacks them."""
        start = len(_DAY) if self.has_day else 0
        return data[:start], data[start : start + len(_CLOCK)], data[start + len(_CLOCK) :]


def _month_end(year: int, month: int) -> date:
    return date(year, 12, 31) if month == 12 else date(year, month + 1, 1) - timedelta(1)


def _leap_day_near(year: int) -> date:
    return next(end for step in (0, 1, -1, 2, -2, 3, -3, 4) if (end := _month_end(year + step, 2)).day == 29)


class _Moments(Described):
    """The core has the years near those of the samples, and is no more precise than they are."""

    def __init__(self, samples: list[Any], kind: _Moment, name: str) -> None:
        days, clocks, zones = zip(*map(kind.split, samples), strict=True)
        years = [day[0] for day in days if day] or [2000]
        # Libraries differ before 1970, where timestamps begin, and before 1000, where years have fewer digits.
        first = next(year for year in (1970, 1000, 1) if year <= min(years))
        self._years = range(max(min(years) - _SPARE_YEARS, first), min(max(years) + _SPARE_YEARS, 9999) + 1)
        self._kind, self._has_fractions = kind, any(clock[3:] > (0,) for clock in clocks)
        self._is_midnight = kind.has_day and set(clocks) == {_MIDNIGHT}
        self._zones = _Zones([zone[0] if zone else None for zone in zones], is_free=False)
        span = f", in {self._years[0]} to {self._years[-1]}" if kind.has_day else ""
        super().__init__(samples, name + span + (", at midnight" if self._is_midnight else ""))

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        day, clock, zone = self._kind.split(value)
        choice = rng.roll()
        if zone and choice < 0.1:
            zone = (self._zones.mutate(zone[0], rng),)
        if clock and (not day or choice < 0.5) and (rng.wide or not self._is_midnight):
            clock = self._other_clock(clock, rng)
        elif day:
            with suppress(ValueError, OverflowError):
                year, *rest = self._other_day(date(*day), rng).timetuple()[:3]
                day = (year, *rest) if rng.wide or year in self._years else day
        return *day, *clock, *zone

    def _other_day(self, day: date, rng: SearchRandom) -> date:
        choice, sign = rng.roll(), rng.pick((1, -1))
        if choice < 0.4:
            return day + timedelta(sign * rng.pick((1, 1, 2, 7, 30, 365, rng.below(7), rng.below(100))))
        if choice < 0.55:
            return _month_end(day.year, rng.pick((day.month, 2, 12, 1 + rng.below(12)))) + timedelta(rng.below(2))
        if choice < 0.62:
            return _leap_day_near(day.year) + timedelta(rng.pick((0, 0, 1, -1)))
        if choice < 0.7:
            return day + timedelta(rng.pick((4, 5, 6, 7)) - day.weekday())  # from Friday to Monday
        year = rng.pick((1900, 1969, 2000, 2038, 2100) if rng.wide and choice > 0.9 else self._years)
        if choice < 0.8:
            return day.replace(year=year)  # an anniversary
        return date(year, 1, 1) + timedelta(rng.below(365))

    def _other_clock(self, clock: Any, rng: SearchRandom) -> Any:
        if rng.roll() < 0.25:
            return rng.pick(_CLOCKS)
        at = rng.pick((0, 0, 0, 1, 1, 2, 3 if self._has_fractions or rng.wide else 1))
        end = (24, 60, 60, _SECOND_US)[at]
        new = rng.pick((rng.below(end), rng.below(end), clock[at] + 1, clock[at] - 1, 0, end // 2)) % end
        return *clock[:at], new, *clock[at + 1 :]

    def corners(self, value: Any) -> Iterator[Any]:
        day, clock, zone = self._kind.split(value)
        with suppress(ValueError, OverflowError):
            if day:
                year, sunday = day[0], date(*day) + timedelta(6 - date(*day).weekday())
                ends = (_leap_day_near(year), date(year, 12, 31), date(year, 1, 31), date(year, 1, 1), sunday)
                for other in (*ends, sunday - timedelta(1), date(year, 2, 28), date(year, 3, 1)):
                    yield *other.timetuple()[:3], *clock, *zone
        yield from ((*day, *other, *zone) for other in _CLOCKS[:3] if clock)

    def tolerates(self, value: Any) -> bool:
        return _builds(self._kind, value)

    def is_core(self, value: Any) -> bool:
        day, clock, zone = self._kind.split(value)
        if day and day[0] not in self._years:
            return False
        if not clock:
            return True
        if (self._is_midnight and clock != _MIDNIGHT) or (clock[3] and not self._has_fractions):
            return False
        # Right programs differ on a time that a change of the clocks skips or repeats.
        moment = self._kind.from_plain(value, {})
        return self._zones.is_core(zone[0]) and bool(moment.utcoffset() == moment.replace(fold=1).utcoffset())


class _Duration:
    """A timedelta, as its days, seconds and microseconds."""

    def to_plain(self, value: object) -> Any:
        is_own = issubclass(type(value), timedelta)
        return _fields(value, timedelta, "days", "seconds", "microseconds") if is_own else None

    def from_plain(self, data: Any, module: dict[str, Any]) -> timedelta:
        return timedelta(*data)

    def compared(self, data: Any, strictness: Strictness) -> timedelta:
        return timedelta(*data)

    def shape(self, samples: list[Any], infer: Infer) -> Shape:
        return _Durations(samples)

    def examples(self, hint: Any, example: Example) -> list[timedelta] | None:
        usual = [timedelta(minutes=90), timedelta(days=3), timedelta(seconds=45), timedelta(days=400), timedelta(0)]
        return usual if hint is timedelta else None

    def write(self, data: Any, write: Write) -> str:
        rest = abs(total := _in_microseconds(data))
        fields: dict[str, int] = {}
        units = {"days": _DAY_US, "hours": 3600 * _SECOND_US, "minutes": 60 * _SECOND_US, "seconds": _SECOND_US}
        for name, unit in (*units.items(), ("microseconds", 1)):
            count, rest = divmod(rest, unit)
            fields |= {name: -count if total < 0 else count} if count else {}
        return call_text("timedelta", write, () if fields else [0], fields)

    def read(self, node: ast.expr, read: Read) -> Any:
        parts = call_parts(node, read, "timedelta", "datetime.timedelta", "dt.timedelta")
        return parts and self.to_plain(timedelta(*parts[0], **parts[1]))

    def smaller(self, data: Any, smaller: Smaller) -> Iterator[Any]:
        total = _in_microseconds(data)
        units = (unit for unit in (_DAY_US, _SECOND_US, 1) if abs(total) >= unit)
        return (_duration(count * unit) for unit in units for count in (total // unit, *smaller(total // unit)))


def _in_microseconds(data: Any) -> int:
    return timedelta(*data) // timedelta(microseconds=1)


def _duration(microseconds: int) -> tuple[int, int, int]:
    days, rest = divmod(microseconds, _DAY_US)
    return days, *divmod(rest, _SECOND_US)


class _Durations(Described):
    """The core has the signs of the samples, and is of whole days or whole seconds if they are."""

    def __init__(self, samples: list[Any]) -> None:
        totals = list(map(_in_microseconds, samples))
        self._unit = next(unit for unit in (_DAY_US, _SECOND_US, 1) if not any(total % unit for total in totals))
        self._most = max(10 * max(map(abs, totals)), 2 * _DAY_US)
        self._least = -self._most if min(totals) < 0 else min(*totals, self._unit)
        whole = {_DAY_US: " of whole days", _SECOND_US: " of whole seconds", 1: ""}[self._unit]
        sign = "" if self._least < 0 else ", positive" if self._least else ", not negative"
        super().__init__(samples, f"timedelta{whole}{sign}, up to {self._most // _DAY_US} days")

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        total, choice, unit = _in_microseconds(value), rng.roll(), 1 if rng.wide and rng.roll() < 0.2 else self._unit
        span = rng.pick([one for one in _USUAL_SPANS_US if unit <= one and (rng.wide or one <= self._most)])
        if choice < 0.35:
            total += span * rng.pick((1, -1, rng.below(30), -rng.below(30)))
        elif choice < 0.8:
            count = rng.pick((1, 2, rng.below(12), rng.below(60), rng.pick(rng.constants[int] or [3]) % 1000))
            total = span * count + rng.pick((0, 0, unit, -unit, span // 2))
        else:
            total = rng.pick((total * 2, total // 2, -total))
        new = _duration(total - total % unit)
        return new if (self.tolerates if rng.wide else self.admits)(new) else rng.pick(self.samples)

    def corners(self, value: Any) -> Iterator[Any]:
        return map(_duration, (0, *_USUAL_SPANS_US[2:], _DAY_US - _SECOND_US, -_in_microseconds(value)))

    def tolerates(self, value: Any) -> bool:
        return _builds(TIMEDELTA, value) and bool(value == _duration(_in_microseconds(value)))

    def is_core(self, value: Any) -> bool:
        return self._least <= (total := _in_microseconds(value)) <= self._most and not total % self._unit


ZONE, TIMEDELTA = _Zone(), _Duration()
DATE = _Moment(date, date(2021, 7, 14), date(2024, 2, 29), date(2023, 12, 31), date(2022, 1, 1))
TIME = _Moment(time, time(9, 30), time(0), time(23, 59, 59), time(12))
DATETIME = _Moment(datetime, datetime(2021, 7, 14, 9, 30), datetime(2024, 2, 29), datetime(2023, 12, 31, 23, 59, 59))
