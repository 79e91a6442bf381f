"""C++'s signatures, and the call that serves one."""

from __future__ import annotations

from fuzzeval.engine.guest.values.interface import Interface
from fuzzeval.engine.guest.values.kinds import LIST, MAP, OPTION, SET, TEXT, TUPLE, Kind
from fuzzeval.engine.toolchains.drivers import c, c_syntax, syntax
from fuzzeval.engine.toolchains.drivers.syntax import Function, Node, Unsupported, field, parts_of, text_of

SERVING = c.SERVING
_TEMPLATES = {
    **dict.fromkeys(("vector", "list", "deque"), (LIST, 1)),
    **dict.fromkeys(("set", "unordered_set"), (SET, 1)),
    **dict.fromkeys(("map", "unordered_map"), (MAP, 2)),
    "optional": (OPTION, 1),
    "pair": (TUPLE, 2),
}


def read(source: str, name: str) -> Function:
    root = syntax.parse(source, "cpp")
    if name not in (offered := c_syntax.definitions(root)):
        raise Unsupported(f"no function {name} is defined")
    node, owner = offered[name]
    parameters, gives, aliases = c_syntax.parameters_of(node), c_syntax.declared(node), c_syntax.aliases_of(root)
    if any(one.depth for one in (*parameters, gives)):
        return c.with_pointers(root, node, f"::{owner}{name}")
    kinds = tuple(_kind(one.base, aliases) for one in parameters)
    lines = [f"auto fz{at} = fz_get<{text_of(one.base)}>();" for at, one in enumerate(parameters)]
    call = f"::{owner}{name}({', '.join(f'fz{at}' for at in range(len(kinds)))})"
    if text_of(gives.base) == "void":
        changed = [at for at, one in enumerate(parameters) if one.is_reference and not one.is_const]
        result = syntax.result_of([kinds[at] for at in changed])
        lines += [f"{call};", *([f"fz_put_count('[', {len(changed)});"] if len(changed) > 1 else [])]
        lines += [f"fz_put(fz{at});" for at in changed]
    else:
        result = _kind(gives.base, aliases)
        lines.append(f"fz_put({call});")
    body = "".join(f"    {line}\n" for line in lines)
    answering = f"{syntax.support('tokens.h', 'tokens.hpp')}\nstatic void fz_call() {{\n{body}}}\n"
    return Function(Interface(tuple(one.name for one in parameters), kinds, result), answering)


def _kind(node: Node, aliases: dict[str, Node], depth: int = 0) -> Kind:
    def inner(*parts: Node) -> tuple[Kind, ...]:
        if any(part.type != "type_descriptor" or part.child_by_field_name("declarator") for part in parts):
            raise syntax.refuse_type(node)
        return tuple(_kind(field(part, "type"), aliases, depth + 1) for part in parts)

    syntax.check_depth(node, depth)
    text = text_of(node).removeprefix("std::")
    if text in aliases:
        return _kind(aliases[text], aliases, depth + 1)
    if found := Kind(TEXT) if text == "string" else c_syntax.scalar(text):
        return found
    template = field(node, "name") if node.type == "qualified_identifier" else node
    if template.type == "template_type":
        name, parts = text_of(field(template, "name")), parts_of(field(template, "arguments"))
        if name in _TEMPLATES and len(parts) == _TEMPLATES[name][1]:
            return Kind(_TEMPLATES[name][0], inner(*parts))
        if name == "tuple":
            return Kind(TUPLE, inner(*parts))
        if name == "array" and len(parts) == 2 and text_of(parts[1]).isdecimal():
            return Kind(LIST, inner(parts[0]), length=int(text_of(parts[1])))
    raise syntax.refuse_type(node)
