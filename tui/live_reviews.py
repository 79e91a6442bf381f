"""Deciding when the app has findings checked and their remedies tried in the background."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from fuzzeval.sessions.store.queries import reviews
from fuzzeval.sessions.store.session import Store

if TYPE_CHECKING:
    from fuzzeval.sessions.findings.inbox import Inbox

_ASK_AGAIN_S = 1.0  # The process may end just as more comes due.


class Reviews:
    """They take the cores from a run, so they wait until they are `wanted`."""

    def __init__(self, store: Store, start: Callable[[str], None]) -> None:
        """`start` takes the id of the task to do first, which may be empty."""
        self.wanted = False
        self._start, self._is_writable = start, store.writable
        self._may_start = store.writable and reviews.are_kept(store)  # Browsing must not migrate an old session.
        self._asked_at = -_ASK_AGAIN_S

    @property
    def note(self) -> str:
        """What to say of a finding whose remedies have not been tried."""
        return "waiting for trials" if self._may_start else "m tries remedies" if self._is_writable else "read-only"

    def look(self, inbox: Inbox | None) -> bool:
        """Start any that are due, and say whether there are some."""
        is_busy = bool(inbox and self.wanted and self._may_start and inbox.to_review(retry=False))
        if is_busy and time.monotonic() - self._asked_at >= _ASK_AGAIN_S:
            self.ask_for("")
        return is_busy

    def ask_for(self, task_id: str, *, insist: bool = False) -> None:
        self.wanted, self._may_start = True, self._may_start or (insist and self._is_writable)
        if self._may_start:
            self._asked_at = time.monotonic()
            self._start(task_id)

    def give_up(self) -> None:
        """Until the user insists."""
        self._may_start = False
