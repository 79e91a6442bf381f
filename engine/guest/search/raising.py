"""Where a task's tests expect exceptions: which new inputs those tests do not vouch for."""

from __future__ import annotations

from contextlib import suppress

from ..inputs.domain import UNFORESEEN, Domain, Values
from ..python.rules import Rules


class RaisingSeeds:
    """What the seeds have shown of the reference's errors."""

    def __init__(self, executor: Rules) -> None:
        self._executor = executor
        self.shown_lines = {0}  # of the `raise` statements that seeds reach
        self.returning: dict[Domain, Domain] = {}  # each without the seeds that raise, where it has some

    def doubt(self, domain: Domain, values: Values) -> bool:
        """Whether the last call raised where no seed does, or returned for a value like those that seeds raise on.

        Zero is spared, since it is the bound where the tests show that negative numbers raise.
        """
        if self._executor.doubted_line not in self.shown_lines:
            return True
        if not (returning := self.returning.get(domain)) or self._executor.has_raised:
            return False
        with suppress(*UNFORESEEN):
            pairs = zip(returning.shapes, values, strict=True)
            return not all(
                shape.has_type(value) and (shape.admits(value) or repr(value) == "0") for shape, value in pairs
            )
        return True
