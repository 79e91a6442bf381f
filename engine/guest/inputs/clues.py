"""What a reference's own code shows about its inputs."""

from __future__ import annotations

import ast
import re
from enum import Enum, auto
from typing import Any


class Spot(Enum):
    """Something about its inputs that a reference may never look at."""

    CHARACTERS = auto()  # which ones a string holds
    CLASSES = auto()  # whether a character is a letter or a digit, and its case
    SCRIPTS = auto()  # whether a character is a letter of any script, as `isalpha` tells
    SPACING = auto()
    WORD_ENDS = auto()  # where a word meets a punctuation mark
    FRACTIONS = auto()  # whether a number is whole: it only adds, multiplies and compares them
    SIGNS = auto()  # of numbers: it does no arithmetic that goes wrong at zero or below
    EXTREMES = auto()  # a sequence's least or greatest item, which an empty one lacks
    LENGTHS = auto()  # whether two sequences are of one length: it shares no index between them, and adds no pairs
    POSITIONS = auto()  # It neither unpacks a sequence nor takes an item by a fixed index, except to walk it.
    SIZES = auto()  # It neither recurses nor fills a table, which a right program may do at far greater cost.


_reads_characters = re.compile(
    r"re|string|ord|int|float|eval|sort|sorted|min|max|is[a-z]{5,9}(?<!instance)"
    r"|lower|upper|title|capitalize|swapcase|casefold|[lr]?(split|strip)|splitlines|encode"
).fullmatch
_reads_classes = re.compile(
    r"re|string|is(?:alpha|alnum|digit|upper|lower|numeric)|lower|upper|swapcase|casefold"
).fullmatch
_reads_spacing = re.compile(r"[lr]?(?:split|strip)|splitlines|title|capwords").fullmatch
_ON_INTS = (ast.Mod, ast.FloorDiv, ast.BitAnd, ast.BitOr, ast.BitXor, ast.LShift, ast.RShift)
_FOR_WHOLE_NUMBERS = ("int", "isinstance", "type", "str", "round", "math")
_FOR_POSITIVE_NUMBERS = ("math", "cmath", "str", "repr", "bin", "hex", "oct", "format", "chr", "divmod", "pow", "numpy")


def constants_of(tree: ast.AST) -> list[Any]:
    """The numbers, strings and bytes written in the code, docstrings and returned constants aside."""
    prose: set[ast.AST] = set()
    found: dict[tuple[type, Any], None] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr | ast.Return) and node.value:
            prose.add(node.value)
        elif isinstance(node, ast.Constant) and node not in prose:
            found[type(node.value), node.value] = None
    return [value for kind, value in found if kind in (int, float, str, bytes)]


def string_groups(tree: ast.AST) -> tuple[list[str], ...]:
    """The strings that the code lists together, or compares one expression with: each may be a vocabulary."""
    groups: dict[object, list[str]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq):
            owner, parts = ast.dump(node.left), list[Any](node.comparators)
        else:
            owner, parts = str(id(node)), node.keys if isinstance(node, ast.Dict) else getattr(node, "elts", [])
        if parts and all(isinstance(part, ast.Constant) and isinstance(part.value, str) for part in parts):
            groups.setdefault(owner, []).extend(part.value for part in parts)
    return tuple(list(dict.fromkeys(words)) for words in groups.values() if len(set(words)) > 2)


def least_values(tree: ast.Module) -> dict[str, int]:
    """For each name that a function tests before it does anything else: 0 if zero is meant as an input, -1 if less is.

    `if n == 0` and `if n < 2: return n` were written with zero in mind. `if n < 2: return False` answers for any
    number, and so does `if n < 0` where it goes on to work with `-n`.
    """
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    found: dict[str, int] = {}
    for opening in (node for function in functions for node in function.body[:3] if isinstance(node, ast.If)):
        test, answer = ast.unparse(opening.test), ast.unparse(opening.body[0])
        found |= dict.fromkeys(re.findall(r"\b(\w+) == 0\b", test), 0)
        if (small := re.fullmatch(r"(\w+) (?:< 2|<= 1)", test)) and answer in (f"return {small[1]}", "return False"):
            found[small[1]] = -1 if answer == "return False" else 0
        if (negative := re.fullmatch(r"(\w+) < 0", test)) and re.search(rf"(?:[(,=] ?-|abs\(){negative[1]}\b", answer):
            found[negative[1]] = -1
    return found


def blind_spots(tree: ast.Module) -> frozenset[Spot]:
    """What the code never looks at, and so cannot have been written to rule out."""
    nodes = list(ast.walk(tree))
    hints = {part for node in nodes for name in ("annotation", "returns") for part in _parts(getattr(node, name, None))}
    nodes = [node for node in nodes if node not in hints]
    names = {str(getattr(node, field, "")) for node in nodes for field in ("id", "attr", "module", "name")}
    texts = [value for value in constants_of(tree) if isinstance(value, str | bytes) and value]
    seen = {
        Spot.CHARACTERS: any(map(_reads_characters, names)) or bool(texts),
        Spot.CLASSES: any(map(_reads_classes, names)),
        Spot.SCRIPTS: "isalpha" in names,
        Spot.SPACING: any(map(_reads_spacing, names)),
        Spot.WORD_ENDS: "re" in names and any(re.search(r"\\[bw]", str(text)) for text in texts),
        Spot.FRACTIONS: not names.isdisjoint(_FOR_WHOLE_NUMBERS) or any(isinstance(one, _ON_INTS) for one in nodes),
        Spot.SIGNS: not names.isdisjoint(_FOR_POSITIVE_NUMBERS) or any(map(_depends_on_sign, nodes)),
        Spot.EXTREMES: "reduce" in names or any(map(_takes_an_extreme, nodes)),
        Spot.LENGTHS: "numpy" in names or _combines_pairs(nodes),
        Spot.POSITIONS: any(map(_takes_by_position, nodes)) and not any(map(_takes_the_rest, nodes)),
        Spot.SIZES: "itertools" in names or any(map(_recurses_or_tabulates, nodes)),
    }
    return frozenset(spot for spot in Spot if not seen[spot])


def _depends_on_sign(node: ast.AST) -> bool:
    """Halving an index, or testing parity, does not. Nor does dividing by a length."""
    if not isinstance(node, ast.BinOp | ast.AugAssign):
        return isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Subscript)
    operand = ast.unparse(node.right if isinstance(node, ast.BinOp) else node.value)
    if isinstance(node.op, ast.Div | ast.FloorDiv | ast.Mod | ast.Pow):
        return operand not in ("2", "3") and not operand.startswith("len(")
    return isinstance(node.op, ast.LShift | ast.RShift)


def _takes_an_extreme(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func) in ("min", "max")


def _combines_pairs(nodes: list[ast.AST]) -> bool:
    """Matching the items that `zip` gives has a plain meaning for any lengths. Arithmetic on them has none."""
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    if any(ast.unparse(call.func) == "map" and len(call.args) > 2 for call in calls):
        return True
    if any(ast.unparse(call.func).endswith(("zip", "zip_longest")) for call in calls):
        computes = (ast.Starred, ast.BinOp, ast.Lt, ast.LtE, ast.Gt, ast.GtE)
        if any(isinstance(node, computes) or getattr(node, "id", "") in ("min", "max", "map") for node in nodes):
            return True
    indexed: dict[str, set[str]] = {}
    for node in (node for node in nodes if isinstance(node, ast.Subscript)):
        indexed.setdefault(ast.unparse(node.slice), set()).add(ast.unparse(node.value))
    return any(len(sequences) > 1 for sequences in indexed.values())


def _takes_by_position(node: ast.AST) -> bool:
    if isinstance(node, ast.Assign):
        return isinstance(node.targets[0], ast.Tuple | ast.List) and not isinstance(node.value, ast.Tuple)
    return isinstance(node, ast.Starred) or (isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant))


def _takes_the_rest(node: ast.AST) -> bool:
    return isinstance(node, ast.Slice) and ast.unparse(node) == "1:"


def _recurses_or_tabulates(node: ast.AST) -> bool:
    if isinstance(node, ast.FunctionDef):
        return any(getattr(part, "id", "") == node.name for part in ast.walk(node))
    return isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store) and isinstance(node.value, ast.Subscript)


def _parts(node: ast.AST | None) -> list[ast.AST]:
    return list(ast.walk(node)) if node else []
