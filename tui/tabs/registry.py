"""The session screen's tabs. Each is imported when it is first needed, so that the first frame waits for only one."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import NamedTuple, cast

from fuzzeval.tui.live import LiveSession, Snapshot
from fuzzeval.tui.tabs.base import Tab

Count = tuple[int, str] | None  # the number beside a tab's title, and its tone


def _open_findings(snapshot: Snapshot) -> Count:
    return (snapshot.inbox.open, "warn" if snapshot.inbox.open else "muted") if snapshot.inbox else None


class TabKind(NamedTuple):
    """Where a tab's class is, and how the row of tabs shows it. One with no title opens from another tab."""

    module: str
    class_name: str
    title: str = ""
    badge: Callable[[Snapshot], Count] = lambda snapshot: None
    is_listed: Callable[[Snapshot | None], bool] = lambda snapshot: True

    def load(self) -> Callable[[LiveSession], Tab]:
        module = importlib.import_module(f"{__package__}.{self.module}")
        return cast("Callable[[LiveSession], Tab]", getattr(module, self.class_name))


TABS = {
    "run": TabKind("run", "RunTab", "Run"),
    "task": TabKind("task", "TaskTab", "Task"),
    "inbox": TabKind("triage.inbox", "InboxTab", "Inbox", _open_findings),
    "decisions": TabKind("decisions", "DecisionsTab", "Decisions"),
    "grading": TabKind("samples", "SamplesTab", "Samples", lambda snapshot: (snapshot.grading.samples, "muted")),
    "compare": TabKind("compare.tab", "CompareTab", "Compare"),
    "certify": TabKind("certify.tab", "CertifyTab", "Certify"),
    "training": TabKind("rewards", "RewardsTab", "Rewards", is_listed=lambda seen: bool(seen and seen.has_rewards)),
    "timeouts": TabKind("triage.timeouts", "TimeoutsTab"),
    "flaky": TabKind("triage.flaky", "FlakyTab"),
    "disputes": TabKind("triage.disputes", "DisputesTab"),
}


class Tabs(dict[str, Tab]):
    """Those that have been made, by name. Asking for another makes it."""

    def __init__(self, session: LiveSession) -> None:
        super().__init__()
        self._session = session

    def __missing__(self, name: str) -> Tab:
        self[name] = TABS[name].load()(self._session)
        return self[name]
