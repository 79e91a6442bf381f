"""The light and dark themes, and the user's choice between them."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from platformdirs import user_config_path
from textual.theme import Theme

# The colours that a span's tone can name, as (dark, light). Style sheets see each one as `$tone-NAME`.
_TONES = {
    "text": ("#d5dae5", "#232936"),
    "muted": ("#8b94a8", "#5f687a"),
    "faint": ("#3d4557", "#c2c8d4"),
    "accent": ("#6cb2ff", "#0b62c9"),
    "spark": ("#446b9c", "#8fb3e0"),
    "good": ("#74d39a", "#15783f"),
    "warn": ("#efc168", "#935f00"),
    "bad": ("#ff8585", "#c22a32"),
    "new": ("#c9a2ff", "#7a3bd1"),
    "keyword": ("#7fb0f5", "#1f55b5"),
    "name": ("#6fd3d8", "#086f7a"),
    "string": ("#a9c795", "#47701f"),
    "number": ("#f0a878", "#ab4b0c"),
    "on-page": ("#12151c", "#fbfbfd"),
    "on-bar": ("#1d222e", "#e9ecf3"),
    "on-cursor": ("#263a5a", "#cfe2fb"),
    "on-new": ("#2b2342", "#eee4fd"),
    "on-bad": ("#331d23", "#fde6e6"),
}


def _theme(name: str, *, dark: bool) -> Theme:
    tones = {tone: pair[0 if dark else 1] for tone, pair in _TONES.items()}
    return Theme(
        name=name,
        dark=dark,
        primary=tones["accent"],
        accent=tones["new"],
        success=tones["good"],
        warning=tones["warn"],
        error=tones["bad"],
        foreground=tones["text"],
        background=tones["on-page"],
        surface=tones["on-bar"],
        panel=tones["on-bar"],
        variables={f"tone-{tone}": colour for tone, colour in tones.items()},
    )


DARK = _theme("fuzzeval-dark", dark=True)
LIGHT = _theme("fuzzeval-light", dark=False)


def _choice_file() -> Path:
    return user_config_path("fuzzeval") / "theme"


def remembered_theme() -> Theme:
    with suppress(OSError):
        if _choice_file().read_bytes().strip() == b"light":
            return LIGHT
    return DARK


def remember_theme(theme: Theme) -> None:
    path = _choice_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("dark\n" if theme.dark else "light\n")
