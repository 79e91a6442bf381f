"""Whether a task's tests fix the random numbers that its reference draws from a seed.

If they do not, a right program may draw in another way, and the reference's outputs are only one of many answers.
"""

from __future__ import annotations

import ast
import re

from ..coverage.probes import Probes
from ..inputs.reach import reachable_part
from ..loading import Unusable, parse
from ..protocols import ReferenceRequest
from .class_recording import ClassRecording
from .recording import Recording

_SEEDING = ("seed", "Random", "RandomState", "default_rng")
_seeds_a_generator = re.compile(rf"\b(?:{'|'.join(_SEEDING)})\(").search
_OTHER_SEED = "(lambda seed: seed + 1 if type(seed) is int else seed and f'{seed}!')"


def leaves_draws_free(task: ReferenceRequest, reference: Probes) -> bool:
    """Runs the tests on a copy of the reference in which every seed is another."""
    if not _seeds_a_generator(task["source"]):
        return False
    tree = parse(task["source"], "the reference")
    own = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    calls = [node for node in ast.walk(reachable_part(tree, task["entry_point"])) if _seeds(node, own)]
    if not calls:
        return False
    for call in calls:
        assert isinstance(call, ast.Call)
        changed = ast.parse(f"{_OTHER_SEED}({ast.unparse(call.args[0] if call.args else call.keywords[0].value)})")
        call.args, call.keywords = [changed.body[0].value], []  # type: ignore[attr-defined]
    probes = Probes(parse(ast.unparse(tree), "the reference"), task["entry_point"])
    recording = ClassRecording if isinstance(probes.space.get(task["entry_point"]), type) else Recording
    try:
        recording(task, probes).run_all()
    except Unusable:
        return False
    finally:
        reference.load()  # The copy has taken its place among the modules.
    return True


def _seeds(node: ast.AST, own: set[str]) -> bool:
    if not isinstance(node, ast.Call) or not (node.args or node.keywords):
        return False
    name = ast.unparse(node.func).rpartition(".")[2]
    return name in _SEEDING and name not in own
