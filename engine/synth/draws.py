"""Inputs for properties, drawn by each language's own library: Hypothesis, QuickCheck and testing/quick.

Those know types, and not what a task allows. So a draw is folded into the domain: a number into its range, and a
character into its alphabet. C and C++ have no such library at hand, and their draws come from the fuzzer's shapes.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from fuzzeval.engine.guest.inputs.containers import Collections
from fuzzeval.engine.guest.inputs.domain import UNFORESEEN, Domain, Values
from fuzzeval.engine.guest.inputs.numbers import Floats, Ints
from fuzzeval.engine.guest.inputs.text import Strings
from fuzzeval.engine.guest.protocols import Entry, StrategyCalls
from fuzzeval.engine.guest.values import kinds
from fuzzeval.engine.guest.values.kinds import Kind
from fuzzeval.engine.guest.values.shape import SearchRandom, Shape
from fuzzeval.engine.guest.values.tokens import from_tokens
from fuzzeval.engine.installing import extra_command
from fuzzeval.engine.jail.remote import Remote, RemoteFault
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.task import Harness, Style, Task
from fuzzeval.engine.toolchains.base import Mode, Submission, language, missing_tool

LIBRARIES = {"python": "Hypothesis", "rust": "QuickCheck", "go": "testing/quick"}
_DRAWS, _SIZE = 52, 12
_LIMIT_S = 30.0
_RUST = """
fn main() {
    let mut generator = quickcheck::Gen::new(%(size)d);
    // QuickCheck 1.0 takes no seed, so its generator's state, which is every word but the size, is overwritten.
    let count = std::mem::size_of_val(&generator) / 8;
    let words = unsafe { std::slice::from_raw_parts_mut(&mut generator as *mut _ as *mut u64, count) };
    for (at, word) in words.iter_mut().filter(|word| **word != %(size)d).enumerate() {
        *word = (%(seed)d + at as u64 + 1).wrapping_mul(0x9E3779B97F4A7C15);
    }
    for _ in 0..%(draws)d {
        println!("{}", fuzzeval_tokens::put(&<%(type)s as quickcheck::Arbitrary>::arbitrary(&mut generator)));
    }
}
"""
_GO = """package main
import ("fmt"; "math/rand"; "reflect"; "testing/quick")
var fuzzevalFunction interface{}
func main() {
	var example %(type)s
	source := rand.New(rand.NewSource(%(seed)d))
	for count := 0; count < %(draws)d; count++ {
		value, _ := quick.Value(reflect.TypeOf(example), source)
		fmt.Println(fzPut(value))
	}
}
"""


def drawn_inputs(servers: Servers, name: str, domain: Domain, seeds: Sequence[Values], seed: int) -> Iterator[Values]:
    """Raises RemoteFault or InputError if the language's library is not installed."""
    rng, number = SearchRandom(f"draws {seed}"), seed % (1 << 31)
    wanted = [_kind_of(shape) if name in LIBRARIES else None for shape in domain.shapes]
    columns = [_draws(servers, name, kind, number + at) if kind else () for at, kind in enumerate(wanted)]
    for row in range(_DRAWS):
        with suppress(*UNFORESEEN):
            values = [
                _folded(column[row], shape, rng) if row < len(column) else _made(shape, row, rng)
                for column, shape in zip(columns, domain.shapes, strict=True)
            ]
            domain.repair(values, rng)
            # A random text seldom matches a grammar, so such a text is made by mutating a seed.
            given = tuple(values) if domain.admits(tuple(values)) else domain.mutate(rng.pick(seeds), seeds[0], rng)
            if domain.admits(given):
                yield given


def _made(shape: Shape, row: int, rng: SearchRandom) -> Any:
    """A value of this type, built from a draw. Lists take each length in turn."""
    value = shape.make(rng)
    return shape.resized(value, row % (_SIZE + 1), rng) if isinstance(shape, Collections) else value


def _kind_of(shape: Shape) -> Kind | None:
    if isinstance(shape, Collections):
        item = _kind_of(shape.item)
        return Kind(kinds.LIST, (item,)) if item else None
    names: dict[type, str] = {Ints: kinds.INT, Floats: kinds.FLOAT, Strings: kinds.TEXT}
    return Kind(names[type(shape)]) if type(shape) in names else None


@lru_cache(maxsize=256)
def _draws(servers: Servers, name: str, kind: Kind, seed: int) -> tuple[Any, ...]:
    if name == "python":
        return _by_hypothesis(servers, kind, seed)
    from fuzzeval.engine.toolchains.drivers.syntax import support

    fields = {"type": _spelt(kind, name), "seed": seed, "size": _SIZE, "draws": _DRAWS}
    driver = support("tokens.rs") + _RUST % fields if name == "rust" else support("tokens.go") + _GO % fields
    task = Task("draws", "draws", "", harness=Harness(name, Style.MAIN))
    job, chosen = replace(Submission.of(servers, task, ""), driver=driver), language(name, servers.machine)
    if not (built := chosen.build(job, Mode.PLAIN)).program:
        raise RemoteFault(f"{LIBRARIES[name]} cannot be used: {built.diagnostics[0].message}")
    with chosen.build_folder(job) as build_folder:
        build_folder.put({chosen.program_file: built.program})
        ran = build_folder.program(chosen.command(job, Mode.PLAIN), _LIMIT_S, "")
    if not ran.ok:
        raise RemoteFault(f"{LIBRARIES[name]} failed: {ran.last_words}")
    return tuple(map(from_tokens, ran.stdout.splitlines()))


def _spelt(kind: Kind, name: str) -> str:
    if kind.parts:
        return ("Vec<{}>" if name == "rust" else "[]{}").format(_spelt(kind.parts[0], name))
    return {kinds.INT: ("i32", "int32"), kinds.FLOAT: ("f64", "float64"), kinds.TEXT: ("String", "string")}[kind.name][
        name == "go"
    ]


def _by_hypothesis(servers: Servers, kind: Kind, seed: int) -> tuple[Any, ...]:
    if not servers.machine.has_module("hypothesis"):
        raise missing_tool(servers.machine, "hypothesis", extra_command("synth"))
    with closing(Remote[StrategyCalls](servers, Entry.STRATEGIES)) as remote:
        return tuple(remote.ask(StrategyCalls.draws, _LIMIT_S, kind.plain(), _DRAWS, _SIZE, seed))


def _folded(value: Any, shape: Shape, rng: SearchRandom) -> Any:
    if isinstance(shape, Ints):
        low, high = math.ceil(shape.span.low), math.floor(shape.span.high)
        return value if low <= value <= high else low + value % (high - low + 1)
    if isinstance(shape, Floats):
        if not shape.admits(value) or value != round(value, 6):
            share = zlib.crc32(repr(value).encode()) / (1 << 32)
            value = round(shape.span.low + share * (shape.span.high - shape.span.low), 2)
        return value
    if isinstance(shape, Strings):
        letters = (one if one in shape.alphabet else shape.letters[ord(one) % len(shape.letters)] for one in value)
        return "".join(letters)[: min(_SIZE, int(shape.length.high))]
    assert isinstance(shape, Collections)
    items = [_folded(item, shape.item, rng) for item in value[: min(_SIZE, int(shape.length.high))]]
    return shape.built(items, rng)
