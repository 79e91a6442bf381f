"""The first sequences of calls on a class."""

from __future__ import annotations

from ...values.signature import Input
from ...values.types.steps import CALLS, Step
from .methods import ClassInterface


def seeds_of(recorded: list[list[Step]], interface: ClassInterface) -> list[Input]:
    """Those that the tests make. Where they only construct the class, or not even that, each method is called too."""
    sequences = [
        [step for step in steps if step[0] not in interface.by_chance]
        for steps in recorded
        if steps[0][0] not in interface.by_chance
    ]
    if not any(steps[1:] or steps[0][0] != interface.name for steps in sequences):
        starts = [steps[0] for steps in sequences] or interface.made_up(interface.name, {})
        options = [
            [(name,)] if is_property else interface.made_up(name, {}) for name, is_property in interface.declared()
        ]
        sequences = []
        for at, start in enumerate(starts):
            steps = [made[at % len(made)] for made in options if made]
            sequences += [[start, *steps], *([start, step] for step in steps)] if steps else []
    return [Input(({CALLS: steps},)) for steps in sequences]
