"""Trying made-up inputs on the reference, for a task whose base tests and examples give no seed."""

from __future__ import annotations

import ast

from ..coverage.probes import SEED_STEPS, OutOfSteps, Probes
from ..inputs.hints.resolve import Hints
from ..inputs.seeding.guesses import Guessed, guessed_calls
from ..inputs.seeding.header import header_of
from ..loading import definition_of
from ..protocols import ReferenceRequest
from ..values.calls import arguments_of
from ..values.literals import NotPlain, encode, freeze
from ..values.outcomes import describe
from ..values.signature import Input, call

_STEPS = SEED_STEPS // 10


def fault_of(probes: Probes, given: Input) -> str:
    """Why the input gives no test. Empty if it gives one."""
    probes.start(_STEPS)
    try:
        encode(call(probes.function, arguments_of(freeze(given.values), probes.space), given.keywords))
    except NotPlain as error:
        return f"it returns {error}, which cannot be written as a literal"
    except OutOfSteps:
        return f"it takes over {_STEPS:,} steps"
    except BaseException as error:
        return f"it raises {describe(error)}"
    return ""


def tried_inputs(task: ReferenceRequest, probes: Probes, hints: Hints) -> Guessed:
    """From the type hints, and for a parameter without one from its name, its description and its use."""
    tree, entry_point = ast.parse(task["source"]), task["entry_point"]
    function = definition_of(tree, entry_point) or ast.parse("def unseen(): pass").body[0]
    prose = header_of(task["prompt"], entry_point, task["source"]).prose
    prose += "" if (own := probes.function.__doc__ or "").strip()[:40] in prose else own
    return guessed_calls(hints, tree, function, prose, lambda given: fault_of(probes, given))  # type: ignore[arg-type]
