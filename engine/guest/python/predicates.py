"""Contracts, constraints and custom checks: untrusted code that says yes or no about an input."""

from __future__ import annotations

import ast

from ..coverage.probes import Probes
from ..loading import Unusable, definition_of, parse
from ..values.calls import arguments_of
from ..values.signature import call

_STEPS = 200_000


class Predicate:
    """A function that is loaded beside its own copy of the reference, to see its names and leave its counts."""

    def __init__(self, source: str, statements: list[ast.stmt]) -> None:
        """The statements define `accepts`, and whatever it needs."""
        defined = [one for one in statements if isinstance(one, ast.FunctionDef) and one.name == "accepts"]
        if not defined:
            raise Unusable("its checker has no function `accepts(output, *arguments)`")
        tree = parse(source, "the reference")
        defined[-1].name = "_fz_accepts"
        tree.body += statements
        self._probes = Probes(tree, "_fz_accepts", "<predicate>")
        self.error: BaseException | None = None  # why the last answer was no, if it raised

    def __call__(self, frozen: bytes, keywords: tuple[str, ...]) -> bool:
        """`frozen` holds the values, as `literals.freeze` packs them."""
        self._probes.start(_STEPS)
        self.error = None
        try:
            return bool(call(self._probes.function, arguments_of(frozen, self._probes.space), keywords))
        except BaseException as error:
            self.error = error
            return False


def over_parameters(source: str, entry_point: str, contract: str, constraint: str) -> Predicate:
    """True where the contract's statements raise nothing and the constraint's expression holds."""
    function = ast.parse("def accepts(): return True").body[0]
    assert isinstance(function, ast.FunctionDef)
    if constraint:
        function.body = parse(f"return (\n{constraint}\n)", "the constraint").body
    function.body[:0] = parse(contract, "the contract").body
    if "math." in constraint:
        function.body[:0] = ast.parse("import math").body
    if defined := definition_of(parse(source, "the reference"), entry_point):
        function.args = defined.args
    else:  # A class's one argument is the list of steps.
        function.args.args = [ast.arg("calls", lineno=1, col_offset=0)]
    return Predicate(source, [function])
