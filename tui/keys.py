"""Bindings as people read them: in the key bar, the help, the palette and the manual."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from textual.binding import ActiveBinding, Binding
from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.screen import Screen

_NAMES = {
    "question_mark": "?",
    "slash": "/",
    "left_square_bracket": "[",
    "right_square_bracket": "]",
    "plus": "+",
    "exclamation_mark": "!",
    "escape": "Esc",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
}


def key_name(key: str) -> str:
    return _NAMES.get(key) or (key if len(key) == 1 else key.title())


def key_rows(owner: type, offered: Callable[[str], bool] | None = None) -> list[tuple[str, str]]:
    """The keys that one class binds itself, each with what it does."""
    return [
        (" ".join(key_name(key) for key in binding.key.split(",")), binding.tooltip)
        for binding in vars(owner).get("BINDINGS", ())
        if isinstance(binding, Binding) and binding.id and (offered is None or offered(binding.action))
    ]


def applicable(screen: Screen[Any]) -> list[ActiveBinding]:
    """The actions that would do something now, nearest the focus first. Only FuzzEval's bindings have an id."""
    actions: dict[str, ActiveBinding] = {}
    for active in screen.active_bindings.values():
        if active.binding.id and active.binding.description and active.enabled:
            actions.setdefault(active.binding.id, active)
    return list(actions.values())


def bind(
    keys: str, action: str, tooltip: str, label: str = "", *, show: bool = True, priority: bool = False
) -> Binding:
    """A binding for the help. With a `label` it is in the palette too, and in the key bar unless `show` is false."""
    return Binding(keys, action, label, show=show and bool(label), tooltip=tooltip, id=action, priority=priority)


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
