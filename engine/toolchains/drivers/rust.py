"""Rust's signatures, and the call that serves one."""

from __future__ import annotations

import re

from fuzzeval.engine.guest.values.interface import Interface
from fuzzeval.engine.guest.values.kinds import (
    BOOL,
    CHAR,
    FLOAT,
    INT,
    LIST,
    MAP,
    NOTHING,
    OPTION,
    SET,
    TEXT,
    TUPLE,
    Kind,
)
from fuzzeval.engine.toolchains.drivers import syntax
from fuzzeval.engine.toolchains.drivers.syntax import Function, Node, Unsupported, field, parts_of, text_of, walk

SERVING = "serve.rs"
_NAMED = {
    **{
        f"{letter}{bits}": Kind(INT, bits=sign * bits)
        for letter, sign in (("i", 1), ("u", -1))
        for bits in (8, 16, 32, 64, 128)
    },
    **{f"f{bits}": Kind(FLOAT, bits=bits) for bits in (32, 64)},
    "isize": Kind(INT, bits=64),
    "usize": Kind(INT, bits=-64),
    "char": Kind(CHAR, bits=32),
    "bool": Kind(BOOL),
    "String": Kind(TEXT),
    "str": Kind(TEXT),
    "()": Kind(NOTHING),
}
_GENERIC = {"Vec": LIST, "VecDeque": LIST, "HashSet": SET, "BTreeSet": SET, "HashMap": MAP, "BTreeMap": MAP}
_LONGEST_TUPLE = 5


def _callable(root: Node) -> dict[str, tuple[Node, str]]:
    """Each with the path that it is called by. One that is free comes before a type's own."""
    found: dict[str, tuple[Node, str]] = {}
    for item in parts_of(root):
        if item.type == "impl_item" and not item.child_by_field_name("trait") and item.child_by_field_name("body"):
            members = (one for one in parts_of(field(item, "body")) if one.type == "function_item")
            found |= {text_of(field(one, "name")): (one, f"{text_of(field(item, 'type'))}::") for one in members}
    return found | {text_of(field(one, "name")): (one, "") for one in parts_of(root) if one.type == "function_item"}


def read(source: str, name: str) -> Function:
    root = syntax.parse(source, "rust")
    if name not in (offered := _callable(root)):
        raise Unsupported(f"no function {name} is defined")
    node, owner = offered[name]
    aliases = {text_of(field(one, "name")): field(one, "type") for one in walk(root, "type_item")}
    names, kinds, lines, passed, changed = [], [], [], [], []
    for at, parameter in enumerate(parts_of(field(node, "parameters"))):
        if parameter.type != "parameter":
            raise Unsupported(f"it takes `{text_of(parameter)}`")
        written = field(parameter, "type")
        names.append(text if (text := text_of(field(parameter, "pattern"))).isidentifier() else f"arg{at}")
        is_mutable = written.type == "reference_type" and any(
            one.type == "mutable_specifier" for one in written.children
        )
        held = field(written, "type") if is_mutable else written
        kinds.append(_kind(held, aliases))
        spelt = re.sub(r"'\w+\s*", "'static ", text_of(held))
        if is_mutable:
            spelt = "String" if spelt == "str" else re.sub(r"^\[([^;]*)\]$", r"Vec<\1>", spelt)
            changed.append(at)
        lines.append(f"let mut fz{at}: {spelt} = fuzzeval_tokens::get(words);")
        passed.append(f"{'&mut ' if is_mutable else ''}fz{at}")
    lines.append(f"let result = {owner}{name}({', '.join(passed)});")
    returned = node.child_by_field_name("return_type")
    if returned is None or text_of(returned) == "()":
        result = syntax.result_of([kinds[at] for at in changed])
        lines.append(f"let result = ({', '.join(f'fz{at}' for at in changed)});")
    else:
        result = _kind(returned, aliases, is_result=True)
    body = "".join(f"    {line}\n" for line in lines)
    answering = (
        f"{syntax.support('tokens.rs')}\n#[allow(warnings, clippy::all)]\n"
        "fn fuzzeval_answer(request: &str) -> String {\n"
        f"    let words = &mut request.split_whitespace().peekable();\n{body}"
        '    format!("= {}", fuzzeval_tokens::put(&result))\n}\n'
    )
    return Function(Interface(tuple(names), tuple(kinds), result), answering)


def _kind(node: Node, aliases: dict[str, Node], depth: int = 0, *, is_result: bool = False) -> Kind:
    def inner(*parts: Node) -> tuple[Kind, ...]:
        return tuple(_kind(part, aliases, depth + 1, is_result=is_result) for part in parts)

    syntax.check_depth(node, depth)
    if (text := text_of(node)) in _NAMED:
        return _NAMED[text]
    if text in aliases:
        return inner(aliases[text])[0]
    if node.type == "reference_type" and not any(one.type == "mutable_specifier" for one in node.children):
        return inner(field(node, "type"))[0]
    if (
        node.type == "array_type"
        and (length := text_of(node.child_by_field_name("length")) or "-1").lstrip("-").isdecimal()
    ):
        return Kind(LIST, inner(field(node, "element")), length=int(length))
    if node.type == "tuple_type" and 1 < len(parts_of(node)) <= _LONGEST_TUPLE:
        return Kind(TUPLE, inner(*parts_of(node)))
    if node.type == "generic_type":
        name, parts = text_of(field(node, "type")).rpartition(":")[2], parts_of(field(node, "type_arguments"))
        if name in _GENERIC and len(parts) == (2 if _GENERIC[name] == MAP else 1):
            return Kind(_GENERIC[name], inner(*parts))
        if parts and (name == "Option" or (name == "Result" and is_result)):
            return Kind(OPTION, inner(parts[0]))
    raise syntax.refuse_type(node)
