"""Choosing, among a reply's blocks, the Python program that reads standard input."""

from __future__ import annotations

import builtins
import re
import textwrap
from collections.abc import Sequence

from fuzzeval.engine.samples.statements import Statement, names_bound, split

_reads = re.compile(r"\binput\b|\bstdin\b|\bopen\(0|\bos\.read\(|\bfileinput\b|/fd/0").search
_writes = re.compile(r"\bprint\b|\bstdout\b|\bopen\(1|\bos\.write\(|/fd/1").search
_GIVEN = frozenset(vars(builtins)) | {"__file__"}


def script_in(texts: Sequence[str], announced: Sequence[bool]) -> str | None:
    """The last whole program, unless a later block is `announced` as a new version. None if no block will do."""
    blocks = [split(textwrap.dedent(text)) for text in texts]
    for at in reversed(range(len(blocks))):
        own, earlier = blocks[at], [one for block in blocks[:at] for one in block]
        if not _does_the_work(own):
            continue
        # A name that no earlier block has is the program's own mistake, and no sign of a fragment.
        if _lacking(own).isdisjoint(re.findall(r"\w+", "\n".join(texts[:at]))):
            return texts[at]
        if announced[at]:
            borrowed = [
                one for one in earlier if (one.is_import or one.is_definition) and not one.binds & names_bound(own)
            ]
            return "".join(one.text for one in borrowed if one.nodes) + textwrap.dedent(texts[at])
    # The program may be given in steps.
    steps = [one for block in blocks if all(one.nodes for one in block) for one in block]
    return "".join(one.text for one in steps) if _does_the_work(steps) and not _lacking(steps) else None


def _does_the_work(statements: Sequence[Statement]) -> bool:
    """It reads, it writes, and it does more than define functions."""
    text = "".join(one.text for one in statements)
    return bool(_reads(text) and _writes(text)) and any(_runs(one) for one in statements)


def _runs(statement: Statement) -> bool:
    return not (statement.is_definition or statement.is_import) and "(" in statement.text


def _lacking(statements: Sequence[Statement]) -> set[str]:
    bound = names_bound(statements)
    declared = re.findall(r"(?m)^[ \t]*global +(.*)", "".join(one.text for one in statements))
    used = {name for one in statements for name in one.uses}
    return set() if "*" in bound else used - bound - _GIVEN - set(re.findall(r"\w+", " ".join(declared)))
