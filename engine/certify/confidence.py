"""Scores: how sure one can be of a sample without its label. Higher is surer."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from hashlib import blake2b
from itertools import accumulate
from typing import Any

from fuzzeval.engine.certify.model import DrawBlock
from fuzzeval.engine.guest.values.oracles import Compared
from fuzzeval.engine.samples.fences import blocks_in
from fuzzeval.engine.samples.replies import answer_in

NORMALISED, SEQUENCE, LOWEST, VERBALIZED = "length-normalised", "sequence", "lowest-token", "verbalized"
MIXED, AGREEMENT = "mixed", "agreement"
MEANINGS = {
    NORMALISED: "the code's mean log-probability",
    SEQUENCE: "the code's total log-probability",
    LOWEST: "its least likely token",
    VERBALIZED: "the model's own estimate",
    MIXED: "log-probability and held-out tests",
    AGREEMENT: "how often the other samples agree",
}
NAMES = tuple(MEANINGS)
FIELD = "field:"
UNREADABLE = -math.inf
BLOCKS = {MIXED: DrawBlock.SCORE, AGREEMENT: DrawBlock.AGREEMENT}  # the scores for which programs have to be run

_SPELLINGS = {"length-normalized": NORMALISED, "normalised": NORMALISED, "verbalised": VERBALIZED, "lowest": LOWEST}
_LOGPROB_FIELDS = ("token_logprobs", "logprobs", "log_probs")
_IMPOSSIBLE, _ROUNDING = -9999.0, 1e-4  # A number above _ROUNDING is a probability, not a log-probability.
_FINGERPRINT_CHARS = 8
NO_OUTPUT = "-" * _FINGERPRINT_CHARS
_DIGITS = 6  # Floats that agree this far count as one output.


def score_named(name: str) -> str:
    """One of NAMES, or else a field of the samples."""
    plain = re.sub("[_ ]", "-", name.strip().casefold())
    plain = _SPELLINGS.get(plain, plain)
    return plain if plain in NAMES else FIELD + name.removeprefix(FIELD)


def measure_for(score: str) -> str | None:
    """The key of `measures` that a score needs."""
    return None if score == AGREEMENT else NORMALISED if score == MIXED else score


def measures(fields: Mapping[str, Any]) -> dict[str, float]:
    """Every score that a sample's own row gives."""
    found = {
        FIELD + name: number
        for name, value in fields.items()
        if not name.casefold().endswith("_id") and (number := _number(value)) is not None
    }
    if 0 <= found.get(FIELD + VERBALIZED, -1) <= 1:
        found[VERBALIZED] = found[FIELD + VERBALIZED]
    if logprobs := _code_logprobs(fields):
        total = math.fsum(logprobs)
        found |= {NORMALISED: total / len(logprobs), SEQUENCE: total, LOWEST: min(logprobs)}
    return found


def _number(value: object) -> float | None:
    """The value as a score. Booleans are refused, since files that have been graded hold their labels as booleans."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    with suppress(ValueError, OverflowError):
        if abs(number := float(value)) < 1e300:
            return number
    return None


def _code_logprobs(fields: Mapping[str, Any]) -> list[float]:
    """Read as a list of numbers, beside `tokens` or not, or in either of the shapes that OpenAI's API gives."""
    given = next((fields[name] for name in _LOGPROB_FIELDS if fields.get(name)), None)
    if isinstance(given, dict):
        return _code_logprobs({**given, "logprobs": given.get("content")})
    if not isinstance(given, list):
        return []
    tokens = fields.get("tokens")
    if all(isinstance(entry, dict) for entry in given):
        tokens, given = [entry.get("token") for entry in given], [entry.get("logprob") for entry in given]
    logprobs = [
        max(_IMPOSSIBLE, value) if type(value) in (int, float) and value <= _ROUNDING else None for value in given
    ]
    if any(number is None and value is not None for number, value in zip(logprobs, given, strict=True)):
        return []
    if isinstance(tokens, list) and len(tokens) == len(given) and all(isinstance(one, str) for one in tokens):
        start, end = _code_span("".join(tokens))
        spans = ((at - len(token), at) for token, at in zip(tokens, accumulate(map(len, tokens)), strict=True))
        logprobs = [one for one, (first, last) in zip(logprobs, spans, strict=True) if last > start and first < end]
    return [one for one in logprobs if one is not None]  # An echoed first token has none.


def _code_span(reply: str) -> tuple[int, int]:
    """The last fenced block that defines a function, or else the longest, or else the whole answer.

    It needs no task, so `select` finds the same one.
    """
    answer = answer_in(reply)[0]
    fenced = [block.text for block in blocks_in(answer) if block.fenced and block.text.strip()]
    defining = [text for text in fenced if re.search(r"\bdef (?!test|main\b)", text)]
    code = defining[-1] if defining else max(fenced, key=len, default=answer)
    start = reply.rfind(code)
    return (start, start + len(code)) if start >= 0 else (0, len(reply))


def fingerprint(value: Any, *, unordered: bool = False) -> str:
    if unordered and isinstance(value, list | tuple | set | frozenset):
        text = str(sorted(map(_canonical, value)))
    else:
        text = _canonical(value)
    return blake2b(text.encode(errors="backslashreplace"), digest_size=_FINGERPRINT_CHARS // 2).hexdigest()


def _canonical(value: Any) -> str:
    if isinstance(value, Decimal | Fraction) and -1e300 < value < 1e300:
        value = int(value) if value == int(value) else float(value)
    if isinstance(value, Compared):
        return f"{type(value).__name__}{_canonical(value.contents())}"
    if isinstance(value, float) and math.isfinite(value):
        value = value if value.is_integer() else float(f"{round(value, _DIGITS):.{_DIGITS}e}")
        return hex(int(value)) if value.is_integer() else repr(value)
    if isinstance(value, int):
        return hex(value)
    if isinstance(value, list | tuple):
        return f"{type(value).__name__}({','.join(map(_canonical, value))})"
    if isinstance(value, set | frozenset | dict):
        return f"{{{','.join(sorted(map(_canonical, value.items() if isinstance(value, dict) else value)))}}}"
    return repr(value)


def agreement(outputs: Collection[Sequence[str]]) -> list[float]:
    """For each of a task's samples, the share of the others' outputs that equal its own. NO_OUTPUT equals nothing."""
    if len(outputs) < 2:
        return [UNREADABLE] * len(outputs)
    counts = [Counter(column) for column in zip(*outputs, strict=True)]
    pairs = (len(outputs) - 1) * len(counts)
    return [
        sum(count[said] - 1 for count, said in zip(counts, row, strict=True) if said != NO_OUTPUT) / pairs
        for row in outputs
    ]


def fingerprints(marks: str) -> list[str]:
    return [marks[at : at + _FINGERPRINT_CHARS] for at in range(0, len(marks), _FINGERPRINT_CHARS)]


def mixed(normalised: float, marks: str) -> float:
    return 0.5 * normalised + 0.5 * marks.count("1") / len(marks)
