"""Go's signatures. Its driver finds the types by reflection, so only the function's name is generated."""

from __future__ import annotations

from fuzzeval.engine.guest.values.interface import Interface
from fuzzeval.engine.guest.values.kinds import ANY, BOOL, FLOAT, INT, LIST, MAP, OPTION, TEXT, Kind
from fuzzeval.engine.toolchains.drivers import syntax
from fuzzeval.engine.toolchains.drivers.syntax import Function, Node, Unsupported, field, parts_of, text_of, walk

SERVING = "serve.go"
_NAMED = {
    **{f"int{bits}": Kind(INT, bits=bits) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": Kind(INT, bits=-bits) for bits in (8, 16, 32, 64)},
    **{name: Kind(INT, bits=bits) for name, bits in (("int", 64), ("uint", -64), ("rune", 32), ("byte", -8))},
    **{f"float{bits}": Kind(FLOAT, bits=bits) for bits in (32, 64)},
    "bool": Kind(BOOL),
    "string": Kind(TEXT),
    "any": Kind(ANY),
    "interface{}": Kind(ANY),
}
_CHECKED = {"+": "fzAdd", "-": "fzSubtract", "*": "fzMultiply"}


def read(source: str, name: str) -> Function:
    root = syntax.parse(source, "go")
    node = next((one for one in walk(root, "function_declaration") if text_of(field(one, "name")) == name), None)
    if node is None or node.child_by_field_name("type_parameters"):
        raise Unsupported("it is generic" if node else f"no function {name} is defined")
    aliases = {text_of(field(one, "name")): field(one, "type") for one in walk(root, "type_spec", "type_alias")}
    parameters = _listed(field(node, "parameters"), aliases)
    kinds = tuple(kind for _, kind in parameters)
    if (result := node.child_by_field_name("result")) is None:
        results = [kind for kind in kinds if kind.name in (LIST, MAP) and kind.length < 0]
    elif result.type == "parameter_list":
        results = [kind for _, kind in _listed(result, aliases, is_result=True)]
    else:
        results = [_kind(result, aliases, is_result=True)]
    names = tuple(name if name not in ("", "_") else f"arg{at}" for at, (name, _) in enumerate(parameters))
    answering = f"{syntax.support('tokens.go')}\nvar fuzzevalFunction interface{{}} = {name}\n"
    return Function(Interface(names, kinds, syntax.result_of(results)), answering)


def _listed(node: Node, aliases: dict[str, Node], *, is_result: bool = False) -> list[tuple[str, Kind]]:
    listed = []
    for group in parts_of(node):
        kind = _kind(field(group, "type"), aliases, is_result=is_result)
        kind = Kind(LIST, (kind,)) if group.type.startswith("variadic") else kind
        listed += [(name, kind) for name in list(map(text_of, group.children_by_field_name("name"))) or [""]]
    return listed


def _kind(node: Node, aliases: dict[str, Node], depth: int = 0, *, is_result: bool = False) -> Kind:
    def inner(part: Node) -> Kind:
        return _kind(part, aliases, depth + 1, is_result=is_result)

    syntax.check_depth(node, depth)
    if (text := text_of(node).replace(" ", "")) in _NAMED:
        return _NAMED[text]
    if is_result and text == "error":
        return Kind(ANY)
    if text in aliases:
        return inner(aliases[text])
    if node.type == "slice_type":
        return Kind(LIST, (inner(field(node, "element")),))
    if node.type == "array_type" and (length := text_of(field(node, "length"))).isdecimal():
        return Kind(LIST, (inner(field(node, "element")),), length=int(length))
    if node.type == "map_type":
        return Kind(MAP, (inner(field(node, "key")), inner(field(node, "value"))))
    if node.type == "pointer_type" and is_result:
        return Kind(OPTION, (inner(parts_of(node)[0]),))
    raise syntax.refuse_type(node)


def with_checked_arithmetic(source: str) -> str:
    """Go wraps in silence, so each +, - and * becomes a call that panics instead. Every line stays where it was."""
    data, root = source.encode(errors="replace"), syntax.parse(source, "go")
    constants = {text_of(name) for one in walk(root, "const_spec") for name in one.children_by_field_name("name")}

    def is_constant(node: Node) -> bool:
        return not any(walk(node, "call_expression", "index_expression")) and all(
            text_of(name) in constants or (name.parent and text_of(name.parent).startswith("math."))
            for name in walk(node, "identifier")
        )

    edits: list[tuple[int, int, str]] = []  # where to put what, and in place of how many bytes
    for body in (field(one, "body") for one in walk(root, "function_declaration") if one.child_by_field_name("body")):
        for node in walk(body, "binary_expression", "assignment_statement"):
            left, operator, right = field(node, "left"), field(node, "operator"), field(node, "right")
            sign, is_binary = text_of(operator), node.type == "binary_expression"
            if is_binary and sign in _CHECKED and not is_constant(node):
                edits += [(node.start_byte, 0, f"{_CHECKED[sign]}("), (operator.start_byte, 1, ",")]
            elif not is_binary and sign[:-1] in _CHECKED and not any(walk(left, "call_expression")):
                edits.append((operator.start_byte, 2, f"= {_CHECKED[sign[0]]}({text_of(left)},"))
            else:
                continue
            edits.append((right.end_byte, 0, ")"))
    pieces, at = [], 0
    for start, width, text in sorted(edits, key=lambda edit: (edit[0], edit[2] != ")")):
        pieces += [data[at:start], text.encode()]
        at = start + width
    return b"".join([*pieces, data[at:]]).decode()
