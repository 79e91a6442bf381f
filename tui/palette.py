"""The command palette's entries."""

from __future__ import annotations

from functools import partial
from typing import Any

from textual.command import DiscoveryHit, Hit, Hits, Provider

from fuzzeval.tui.keys import applicable, key_name


class KeyCommands(Provider):
    """Fills the command palette from the bindings."""

    def _commands(self) -> list[tuple[str, partial[Any]]]:
        return [
            (f"{binding.tooltip}  ({key_name(binding.key)})", partial(self.app.run_action, binding.action, node))
            for node, binding, *_ in applicable(self.screen)
        ]

    async def discover(self) -> Hits:
        for title, run in self._commands():
            yield DiscoveryHit(title, run)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for title, run in self._commands():
            if score := matcher.match(title):
                yield Hit(score, matcher.highlight(title), run)
