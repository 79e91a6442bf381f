"""A session's findings, grouped as a person deals with them. Nothing here needs a jail."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from fuzzeval.engine.guest.inputs.shrink import simplicity
from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.suite import Finding, FindingKind, Tally
from fuzzeval.sessions.store.session import Store

_FEW_LEFT, _SMALL_SHARE = 2, 0.1


@dataclass(frozen=True, slots=True)
class FindingGroup:
    """A task's timeouts on one hot line, or its flaky inputs of one cause."""

    task_id: str
    kind: FindingKind
    cause: str  # for timeouts, the commonest
    line: int
    count: int  # a task keeps only some findings, so its timeouts are shared out among its lines in proportion
    findings: tuple[Finding, ...]  # smallest first
    wasted_steps: int
    wasted_s: float  # estimated from the tally
    share: float  # of the task's steps; for flaky inputs, of those that were rechecked
    open: bool  # it still wants a decision


def groups(store: Store, kind: FindingKind) -> list[FindingGroup]:
    """The worst first."""
    found: list[FindingGroup] = []
    grouped = _timeouts if kind is FindingKind.TIMEOUT else _flaky
    with store.transaction(write=False):
        for task_id, rows in groupby(store.findings(kind), lambda row: row.task_id):
            findings = sorted((row.finding for row in rows), key=lambda one: simplicity(one.input + one.kwargs))
            found += grouped(task_id, findings, store.row(task_id).tally, store.decision(task_id))
    if kind is FindingKind.TIMEOUT:
        return sorted(found, key=lambda group: (-group.wasted_s, -group.wasted_steps, -group.count))
    return sorted(found, key=lambda group: (not group.open, -group.share))


def _timeouts(task_id: str, findings: Sequence[Finding], tally: Tally, decision: Decision) -> Iterator[FindingGroup]:
    is_mended = (decision.constraint or decision.step_limit) and _are_few(findings, tally)
    is_open = not (is_mended or decision.skip or "timeout" in decision.drop)
    by_line = defaultdict(list)
    for finding in findings:
        by_line[finding.line].append(finding)
    total, seen = max(tally.timeouts, len(findings)), 0
    for line, kept in by_line.items():
        count = total * (seen + len(kept)) // len(findings) - total * seen // len(findings)
        seen += len(kept)
        steps = tally.wasted_steps * count // total
        share = min(1.0, steps / max(tally.steps, 1))
        [(cause, _)] = Counter(finding.cause for finding in kept).most_common(1)
        # The watchdog ends an input that takes time without taking steps, so it cost more than its steps say.
        killed = sum(finding.cause in ("cpu", "blocked") for finding in kept) / len(findings)
        wasted_s = tally.secs * max(share, killed)
        yield FindingGroup(
            task_id, FindingKind.TIMEOUT, cause, line, count, tuple(kept), steps, wasted_s, share, is_open
        )


def _are_few(timeouts: Sequence[Finding], tally: Tally) -> bool:
    """Whether those that a decision has left are a handful of generated inputs, or cost little."""
    generated = tally.timeouts - sum(finding.seed for finding in timeouts)
    return generated <= _FEW_LEFT or tally.wasted_steps <= _SMALL_SHARE * tally.steps


def _flaky(task_id: str, findings: Sequence[Finding], tally: Tally, decision: Decision) -> Iterator[FindingGroup]:
    is_open = tally.dropped > 0 and not (decision.skip or "flaky" in decision.drop)
    for cause in dict.fromkeys(finding.cause for finding in findings):
        kept = tuple(finding for finding in findings if finding.cause == cause)
        count = tally.flaky.get(cause, len(kept))
        share = min(1.0, count / max(tally.rechecked, 1))
        yield FindingGroup(task_id, FindingKind.FLAKY, cause, kept[0].line, count, kept, 0, 0.0, share, is_open)
