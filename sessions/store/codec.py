"""The engine's values as the JSON text that the store keeps."""

from __future__ import annotations

import dataclasses
import hashlib
import json
from collections.abc import Callable, Container, Iterable
from functools import cache, lru_cache
from json.encoder import encode_basestring_ascii as _quoted
from typing import Any, NamedTuple, TypeVar

from fuzzeval.engine.guest.values import outcomes
from fuzzeval.engine.guest.values.oracles import Tolerance
from fuzzeval.engine.guest.values.outcomes import Parts
from fuzzeval.engine.model.decision import UNDECIDED, Decision
from fuzzeval.engine.model.grade import Checks, Grade
from fuzzeval.engine.model.suite import Finding, OracleKind, Settings, Status, Suite, Tally, Trail
from fuzzeval.engine.model.task import Style, Task, Test, Tier
from fuzzeval.sessions.store import milestones

T = TypeVar("T")

_TIERS = {tier.value: tier for tier in Tier}
_TIER_FIELDS = {tier: f'"seed": {json.dumps(tier is Tier.SEED)}, "tier": "{tier}"' for tier in Tier}


@cache
def _field_names(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(kind))


def fields_of(value: Any) -> dict[str, Any]:
    return {name: getattr(value, name) for name in _field_names(value.__class__)}


dump = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=fields_of).encode


def _fields_set(value: Any) -> dict[str, Any]:
    fields = sorted(dataclasses.fields(value), key=lambda field: field.name)
    return {field.name: held for field in fields if (held := getattr(value, field.name)) != field.default}


_dump_without_defaults = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=_fields_set).encode


def digest(task: Task) -> str:
    """Equal for tasks that fuzz alike, whichever file they came from. A new field with a default changes no digest."""
    given = dataclasses.replace(task, origin="")
    return hashlib.sha256(_dump_without_defaults(given).encode()).hexdigest()


def digest_of(*parts: object) -> str:
    return hashlib.sha256(dump_text("\0".join(map(str, parts)))).hexdigest()[:32]


def dump_checks(checks: Checks) -> str:
    """This text is in the grade digests, so a new field with a default makes no grade stale."""
    return _dump_without_defaults(checks)


def load_checks(text: str) -> Checks:
    return Checks(**json.loads(text))


def dump_trail(trail: Trail) -> str:
    """Findings are left out, since they have a table of their own."""
    return dump([trail.structure, trail.corpus, trail.timeline, trail.domain, trail.mutants])


@lru_cache(maxsize=64)
def load_settings(text: str, shares: int = 1) -> Settings:
    one = Settings(**json.loads(text))
    return dataclasses.replace(
        one, target=one.target * shares, max_execs=one.max_execs * shares, time_budget_s=one.time_budget_s * shares
    )


def dump_task(task: Task) -> str:
    """As their sources give them, only the tasks of a diff have a decision."""
    return dump({name: value for name, value in fields_of(task).items() if name != "decision" or value != UNDECIDED})


def typed(kind: type[T], data: object) -> T:
    """Build a value from parsed JSON. msgspec does not parse or write the text: it refuses lone surrogates."""
    import msgspec  # The app comes up without it.

    return msgspec.convert(data, kind, strict=False)


def load_decision(text: str | None) -> Decision:
    return typed(Decision, json.loads(text)) if text else UNDECIDED


def load_task(text: str) -> Task:
    fields = json.loads(text)
    if prelude := (fields.get("harness") or {}).get("prelude"):  # where session formats 1 and 2 keep it
        fields["prelude"] = prelude
    task = typed(Task, fields)
    if task.style is Style.CALLS:
        from fuzzeval.engine.tasks.contests.calls import as_function_task  # The app comes up without it.

        return as_function_task(task)
    return task


def dump_tests(tests: Iterable[Test]) -> str:
    """The `tests` field of the `fuzzeval` export, which copies this text as it is."""
    objects = [
        f'{{"input": {_quoted(text)}, {_outcome_fields(output)}, {_TIER_FIELDS[tier]}'
        + (f', "kwargs": {_quoted(kwargs)}}}' if kwargs else "}")
        for text, output, tier, kwargs in tests
    ]
    return f"[{', '.join(objects)}]"


def large_apart(tests_json: str) -> tuple[str, str]:
    """The text of the ordinary tests, and that of the large ones if there are any, which come last."""
    ordinary, start, rest = tests_json.partition('{"input": "large(')
    return (f"{ordinary.removesuffix(', ')}]", f"[{start}{rest}") if start else (tests_json, "")


def _outcome_fields(text: str) -> str:
    if "\n" not in text and not text.startswith(outcomes.RAISED):  # nearly always, and twice as quick
        return f'"output": {_quoted(text)}'
    return json.dumps(outcomes.fields_of(text))[1:-1]


def dump_strictness(suite: Suite) -> str:
    """The `tolerance` column: the fields of the tolerance, and then an object with the parts that count."""
    return dump([*suite.tolerance, suite.parts.stated()])


def load_strictness(text: str) -> tuple[Tolerance, Parts]:
    fields = json.loads(text)
    parts = fields.pop() if fields and isinstance(fields[-1], dict) else {}
    return Tolerance(*fields), Parts.of(parts)


def load_tests(text: str) -> tuple[Test, ...]:
    return tuple(
        Test(row["input"], outcomes.text_of(row), _TIERS[row["tier"]], row.get("kwargs", ""))
        for row in json.loads(text)
    )


class PackedSuite(NamedTuple):
    """A suite as the plain values that the store keeps, which cost little to send and to save."""

    columns: tuple[object, ...]  # of `tasks`, in the order that `Store.save_packed` sets them
    texts: tuple[str, ...]  # the row of `suites`
    findings: list[tuple[str, str]]  # each with its kind
    events: list[milestones.EventRow]
    execs: int
    reason: str


def pack_suite(suite: Suite, known_events: Container[tuple[str, str]], reference: Callable[[], str]) -> PackedSuite:
    """The events whose kind and identity are known may be left out."""
    tally, trail, finished = suite.tally, suite.trail, suite.status.finished
    tests, strictness = dump_tests(suite.all_tests), dump_strictness(suite)
    has_tests = finished and tests != "[]"
    columns = (
        *(suite.status.value, suite.reason, suite.oracle.value if finished else ""),
        *(dump(tally), dump(milestones.growth_of(trail)), finished),
        *(tally.tests, tally.timeouts, sum(tally.flaky.values())),
        sum(mutant.killed_by == Tier.SEED for mutant in trail.mutants),
        digest_of(tests, suite.oracle, strictness, suite.checker, bool(tally.flaky)) if has_tests else "",
    )
    return PackedSuite(
        columns,
        (suite.oracle_reason, strictness, suite.checker, dump_trail(trail), tests),
        [(finding.kind.value, dump(finding)) for finding in trail.findings],
        list(milestones.events_of(suite, known_events, reference)),
        tally.execs,
        suite.reason,
    )


def bare_suite(status: str, reason: str, oracle: str, tally: Tally, why: str, strictness: str, checker: str) -> Suite:
    """A suite without its tests and its trail, from its columns."""
    tolerance, parts = load_strictness(strictness)
    return Suite(
        status=Status(status),
        reason=reason,
        oracle=OracleKind(oracle or OracleKind.EXACT),
        oracle_reason=why,
        tolerance=tolerance,
        parts=parts,
        checker=checker,
        tally=tally,
    )


def for_grading(packed: PackedSuite) -> tuple[Suite | None, str]:
    """The bare suite and the text of its tests, or None and nothing if it has no tests."""
    status, reason, oracle, tally, *_, tests_digest = map(str, packed.columns)
    why, strictness, checker, _, tests = packed.texts
    suite = bare_suite(status, reason, oracle, Tally(**json.loads(tally)), why, strictness, checker)
    return (suite, tests) if tests_digest else (None, "")


def load_finding(text: str) -> Finding:
    return typed(Finding, json.loads(text))


def load_trail(text: str, findings: Iterable[str]) -> Trail:
    fields = dict(zip(("structure", "corpus", "timeline", "domain", "mutants"), json.loads(text), strict=True))
    return typed(Trail, fields | {"findings": list(map(json.loads, findings))})


def load_grade(text: str) -> Grade | None:
    return None if text == "null" else typed(Grade, json.loads(text))


def dump_text(text: str) -> bytes:
    """Exact for any string that JSON can hold."""
    return text.encode("utf-8", "surrogatepass")


def load_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")
