"""Running the unchanged reference on inputs read back from their text, under chosen conditions."""

from __future__ import annotations

import ast
import gc
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from ..loading import REFERENCE_FILE, allow_memory, build, load_reference, parse, silence, use_prelude
from ..packages import Package
from ..protocols import Link, TrialReply, TrialRequest
from ..python import set_order
from ..python.ambient import NO_DRAWS, Ambient
from ..python.stateless import is_stateless
from ..python.tracing import effects
from ..values.calls import Recorder
from ..values.literals import decode, decode_all, encode
from ..values.outcomes import Parts
from ..values.types import TAG, with_objects

_MEMORY_MIB = 256
_SHORT_TEXT = 500
_OBJECTS_PER_COLLECTION = 20_000  # The inputs are many, and hold no cycles.


def serve(link: Link) -> None:
    """Answer one trial."""
    silence()
    link.send(outcomes_of(link.receive(), link.mark))


def may_remember(tree: ast.Module, prelude: str, package: Package) -> bool:
    """Whether a call of the reference could change what a later one gives."""
    return bool(prelude or package[0] or not is_stateless(tree))


def outcomes_of(trial: TrialRequest, mark: Callable[[bytes], None]) -> TrialReply:
    """The text of each outcome, or None if the call raised what no test may expect.

    The marker holds the position of the running input, so that the host can name one that hangs.
    """
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    use_prelude(trial["prelude"], trial["package"])
    source, entry_point = trial["source"], trial["entry_point"]
    ambient = Ambient(source, trial["random"], trial["clock"])
    recorder = Recorder(Parts(*trial["parts"]))
    tree, names = parse(source, "the reference"), {}
    # Loading afresh and calling twice can only matter to a reference that may remember a call.
    has_state = may_remember(tree, trial["prelude"], trial["package"])
    isolated, twice = has_state and trial["isolated"], has_state and trial["twice"]
    if trial["set_order"]:
        tree, names = set_order.SetOrder().visit(tree), {set_order.HELPER: set_order.orderer(trial["set_order"])}
    code = build(tree, "the reference")
    space, function = load_reference(code, entry_point, names)
    unused = _read_at_once([text for text, _ in trial["inputs"]])
    allow_memory(_MEMORY_MIB)  # after the reference's imports, which may need much address space

    def arguments(text: str, kwargs_text: str) -> Any:
        plain = unused.pop(text, None) or decode(text), decode(kwargs_text) if kwargs_text else {}
        return with_objects(plain, space) if TAG in text or TAG in kwargs_text else plain

    outputs: TrialReply = []
    for at, (text, kwargs_text) in enumerate(trial["inputs"]):
        mark(b"%d" % at)
        try:
            if isolated:
                ambient.reset()
                space, function = load_reference(code, entry_point, names)
            if twice:
                with suppress(BaseException):
                    recorder.call(function, *arguments(text, kwargs_text))
            if ambient.factors:
                ambient.reset()
                ambient.go_to_date_in(text + kwargs_text)
            args, kwargs = arguments(text, kwargs_text)
            if trial["trace"] and at == len(trial["inputs"]) - 1:
                outputs.append(effects(partial(function, *args, **kwargs)))
                continue
            before = trial["random"] == NO_DRAWS and ambient.random_state()
            output, more = recorder.call(function, args, kwargs)
            if before and before != ambient.random_state():
                outputs.append(None)
                continue
            outputs.append(encode(bool(output) if trial["truthy"] else output) + more)
        except BaseException as error:
            outputs.append(recorder.expected(error, REFERENCE_FILE) or None)
    return outputs


def _read_at_once(texts: list[str]) -> dict[str, Any]:
    """The values of the short ones, which is quicker than reading each when it is needed."""
    short = [text for text in texts if len(text) < _SHORT_TEXT]
    try:
        return dict(zip(short, decode_all(short), strict=True))
    except ValueError:
        return {}
