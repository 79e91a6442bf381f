"""The one way in which a share is rounded for people, so that a figure reads the same wherever it is shown."""

from __future__ import annotations

import math


def percent(share: float) -> str:
    """To one decimal, with no % sign. Halves round away from zero, and only none and all give 0.0 and 100.0."""
    # Two ways to work out one share can differ in their last bits, which must not decide a half.
    exact = round(abs(share) * 1000, 9)
    tenths = math.floor(exact + 0.5)
    if 0 < exact < 1000:
        tenths = min(max(tenths, 1), 999)
    return f"{'-' if share < 0 and tenths else ''}{tenths / 10:.1f}"


def points(difference: float) -> str:
    """A difference between two shares, with its sign unless it is zero."""
    text = percent(difference)
    return f"+{text}" if difference > 0 and text != "0.0" else text
