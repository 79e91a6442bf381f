"""Running the unchanged reference on inputs read back from their text, under chosen conditions."""

from __future__ import annotations

from typing import Any

from . import set_order
from .ambient import Ambient
from .literals import encode, freeze, thaw
from .modules import allow_memory, build, load_reference, parse, silence

_MEMORY_MIB = 256
_NAMES = {"__builtins__": {"set": set, "frozenset": frozenset, "float": float}}


def read_all(texts: list[str]) -> list[Any]:
    """Read many literals at once, five times faster than `decode`. They are evaluated, so only in the jail."""
    values: list[Any] = thaw(freeze(eval(f"[{','.join(texts)}]", dict(_NAMES))))
    return values


def serve(link: Any) -> None:
    """Answer one trial with an output per input: its text, or None if the call raised.

    The marker holds the position of the running input, so that the host can name one that hangs.
    """
    trial = link.receive()
    silence()
    source, entry_point = trial["source"], trial["entry_point"]
    ambient = Ambient(source, trial["random"], trial["clock"])
    tree, names = parse(source, "the reference"), {}
    if trial["set_order"]:
        tree, names = set_order.SetOrder().visit(tree), {set_order.HELPER: set_order.orderer(trial["set_order"])}
    code = build(tree, "the reference")
    arguments = read_all([text for text, _ in trial["inputs"]])
    keywords = iter(read_all([text for _, text in trial["inputs"] if text]))
    function = load_reference(code, entry_point, names)[entry_point]
    allow_memory(_MEMORY_MIB)  # after the reference's imports, which may need much address space

    outputs: list[str | None] = []
    for at, args in enumerate(arguments):
        link.mark(b"%d" % at)
        kwargs = next(keywords) if trial["inputs"][at][1] else {}
        try:
            if trial["isolated"]:
                ambient.reset()
                function = load_reference(code, entry_point, names)[entry_point]
            if ambient.factors:
                ambient.reset()
            output = function(*args, **kwargs)
            outputs.append(encode(bool(output) if trial["truthy"] else output))
        except BaseException:
            outputs.append(None)
    link.send(outputs)
