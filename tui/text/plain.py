"""Plain text that both the app and the commands write. Unlike the other modules here, it does not import Textual."""

from collections.abc import Sequence


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_difference(texts: Sequence[str]) -> int:
    differing = (index for index, column in enumerate(zip(*texts, strict=False)) if len(set(column)) > 1)
    return next(differing, min(map(len, texts), default=0))


def differing_part(texts: Sequence[str]) -> tuple[int, int]:
    """How many characters the texts share at the start, and how many more at the end."""
    at = first_difference(texts)
    return at, first_difference([text[at:][::-1] for text in texts])
