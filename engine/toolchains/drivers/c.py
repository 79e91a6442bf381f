"""C's signatures, and the call that serves one. The code is also C++, for its functions that are written like C's."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from fuzzeval.engine.guest.values.interface import Interface
from fuzzeval.engine.guest.values.kinds import INT, TEXT, Kind
from fuzzeval.engine.toolchains.drivers import c_syntax, syntax
from fuzzeval.engine.toolchains.drivers.c_plan import Slot, plan
from fuzzeval.engine.toolchains.drivers.syntax import Function, Node, Unsupported, text_of

SERVING = "serve.h"
_SPARE_ROOM = "FZ_CAPACITY / 16"  # after a text that the function may change, and so may lengthen


def read(source: str, name: str) -> Function:
    root = syntax.parse(source, "c")
    if name not in (offered := c_syntax.definitions(root)):
        raise Unsupported(f"no function {name} is defined")
    return with_pointers(root, offered[name][0], name)


def with_pointers(root: Node, function: Node, callee: str) -> Function:
    slots, outputs = plan(function, c_syntax.aliases_of(root))
    result = syntax.result_of([slot.kind for slot in outputs])
    inputs = [slot for slot in slots if slot.role == "input"]
    unsized = [(slot, row) for slot in outputs for row in range(slot.levels) if _is_unsized(slot, row)]
    lines = [line for slot in inputs for line in _reading(slot, slot in outputs)]
    lines += [f"long {slot.variable}_wanted{row} = fz_int();" for slot, row in unsized]
    lines += [line for slot in slots if slot.role != "input" for line in _preparing(slot, (slot, 0) in unsized)]
    call = f"{callee}({', '.join(map(_passed, slots))})"
    gives = c_syntax.declared(function)
    if gives.depth:
        lines.append(f"{_type(gives.base, gives.depth)}fz_result = ({_type(gives.base, gives.depth)}) {call};")
    else:
        lines.append(f"{call};" if text_of(gives.base) == "void" else f"{_type(gives.base, 0)}fz_result = {call};")
    if len(outputs) > 1:
        lines.append(f"fz_put_count('[', {len(outputs)});")
    lines += [line for slot in outputs for line in _writing(slot, slots)]
    interface = Interface(
        tuple(slot.declared.name for slot in inputs),
        tuple(slot.kind for slot in inputs),
        result,
        tuple((*([outputs.index(slot)] if len(outputs) > 1 else []), *[0] * row) for slot, row in unsized),
        tuple(pair for slot in slots if slot.role == "length" for pair in pairwise(map(inputs.index, slot.owners))),
        tuple(
            (at, slot.width is None)
            for at, slot in enumerate(inputs)
            if slot.levels == 2 and not (slot.width and slot.width.role == "widths")
        ),
    )
    body = "".join(f"    {line}\n" for line in lines)
    answering = f"{syntax.support('tokens.h', 'arrays.h')}\nstatic void fz_call(void) {{\n{body}}}\n"
    places = tuple((slots.index(slot), slots.index(slot.length) if slot.length else -1) for slot in inputs)
    return Function(interface, answering, places, tuple(_type(one.declared.base, one.declared.depth) for one in slots))


def _type(base: Node, depth: int) -> str:
    return f"{text_of(base)} {'*' * depth}"


def _is_unsized(slot: Slot, row: int) -> bool:
    return slot.role != "input" and (slot.width is None if row else slot.length is None and slot.fixed < 0)


def _passed(slot: Slot) -> str:
    return f"({slot.declared.spelt}) {'&' if slot.role == 'output' else ''}{slot.variable}"


def _reading(slot: Slot, is_result: bool) -> Iterator[str]:
    name, base, depth = slot.variable, slot.declared.base, slot.declared.depth
    jail_settings = _SPARE_ROOM if is_result or slot.is_written else "0"
    item = f"(char *) fz_keep(fz_text({jail_settings}))" if slot.item.name == TEXT else f"fz_{slot.item.name}()"

    def block(count: str, pointers: int) -> str:
        return f"({_type(base, pointers)}) fz_keep(malloc({count} * sizeof({_type(base, pointers - 1)})))"

    if not slot.levels:
        yield f"{_type(base, depth)}{name} = {item};"
        if slot.length:
            yield (f"long {name}_count = strlen({name});")
        return
    yield f"long {name}_count = fz_count();"
    yield f"{_type(base, depth)}{name} = {block(f'{name}_count', depth)};"
    if slot.levels == 1:
        yield f"for (long fz_i = 0; fz_i < {name}_count; fz_i++) {name}[fz_i] = {item};"
        return
    yield f"long *{name}_widths = (long *) fz_keep(calloc({name}_count + 1, sizeof(long)));"
    yield f"for (long fz_i = 0; fz_i < {name}_count; fz_i++) {{"
    yield f"    {name}[fz_i] = {block(f'({name}_widths[fz_i] = fz_count())', depth - 1)};"
    yield f"    for (long fz_j = 0; fz_j < {name}_widths[fz_i]; fz_j++) {name}[fz_i][fz_j] = {item};"
    yield "}"


def _preparing(slot: Slot, is_unsized: bool) -> Iterator[str]:
    name, base, owner = slot.variable, slot.declared.base, slot.owners[0].variable if slot.owners else ""
    if slot.role == "output":
        yield f"{_type(base, slot.declared.depth - 1)}{name} = 0;"
    elif slot.role == "buffer":
        yield f"static {_type(base, 0)}{name}[{max(slot.fixed, 0)} + FZ_CAPACITY];"
        yield f"memset({name}, {f'{name}_wanted0 < 0 ? FZ_UNWRITTEN : ' if is_unsized else ''}0, sizeof {name});"
    elif slot.role == "widths":
        yield f"{_type(base, 1)}{name} = ({_type(base, 1)}) fz_keep(malloc({owner}_count * sizeof *{name}));"
        yield f"for (long fz_i = 0; fz_i < {owner}_count; fz_i++) {name}[fz_i] = {owner}_widths[fz_i];"
    else:
        value = {"length": f"{owner}_count", "width": f"{owner}_widths[0]", "capacity": "FZ_CAPACITY"}[slot.role]
        yield f"long {name} = {value};"


def _put(item: Kind, value: str) -> str:
    name = "unsigned" if item.name == INT and item.bits < 0 else item.name
    return f"fz_put_{name}({f'(const char *) fz_keep({value})' if name == TEXT else value});"


def _count(slot: Slot, slots: list[Slot]) -> str:
    name = slot.variable
    if slot.role == "input":
        return f"{name}_count"
    if slot.length or slot.fixed >= 0:
        return slot.length.variable if slot.length else str(slot.fixed)
    if slot.role == "buffer":
        return f"{name}_wanted0 >= 0 ? {name}_wanted0 : fz_written({name}, sizeof *{name})"
    given = {one.variable: f"{one.variable}_count" for one in slots if one.role == "input" and one.levels}
    given |= {one.variable: str(one.fixed) for one in slots if one.role == "buffer" and one.fixed >= 0}
    same = "".join(f"(void *) {name} == (void *) {other} ? {count} : " for other, count in given.items())
    return f"{name}_wanted0 >= 0 ? {name}_wanted0 : {same}fz_allocated({name}, sizeof *{name})"


def _writing(slot: Slot, slots: list[Slot]) -> Iterator[str]:
    name = slot.variable
    if not slot.levels:
        yield _put(slot.item, name)
        return
    yield f"long {name}_items = {_count(slot, slots)};"
    yield from [f"fz_keep({slot.width.variable});"] if slot.width and slot.width.role == "output" else []
    yield f'if (!fz_keep({name}) && {name}_items) {name}_items = 0, fz_put_word("none");'
    yield f"else fz_put_count('[', {name}_items);"
    yield f"for (long fz_i = 0; fz_i < {name}_items; fz_i++) {{"
    if slot.levels == 1:
        yield f"    {_put(slot.item, f'{name}[fz_i]')}"
    else:
        if slot.role == "input" or slot.width:
            width = f"{slot.width.variable}[fz_i]" if slot.role != "input" and slot.width else f"{name}_widths[fz_i]"
        else:
            width = f"{name}_wanted1 >= 0 ? {name}_wanted1 : fz_allocated({name}[0], sizeof **{name})"
        yield f"    long fz_width = {width};"
        yield f"    fz_keep({name}[fz_i]), fz_put_count('[', fz_width);"
        yield f"    for (long fz_j = 0; fz_j < fz_width; fz_j++) {_put(slot.item, f'{name}[fz_i][fz_j]')}"
    yield "}"
