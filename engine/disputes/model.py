"""The inputs and results of a search for a task's disputes."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

FEWEST_VOTERS = 3


class DisputeOrigin(StrEnum):
    """What contradicts the reference."""

    SECOND_REFERENCE = "second reference"
    SAMPLES = "samples"
    PROMPT = "prompt"  # one of its examples


class SecondReference(NamedTuple):
    """Another trusted solution of the task."""

    source: str  # a whole module
    entry_point: str
    contract: str = ""


class Voter(NamedTuple):
    """A distinct program that passes the base tests."""

    source: str
    passed: bool
    strict_passed: bool


class DisputedTest(NamedTuple):
    """A disputed test. The answers are for people: literals, unless too long or not plain data."""

    input: str
    kwargs: str
    tier: str
    expected: str
    other: str
    votes: int = 1
    voters: int = 1


@dataclass(frozen=True, slots=True)
class FoundDispute:
    """The tests on which one origin contradicts the reference."""

    origin: DisputeOrigin
    examples: tuple[DisputedTest, ...]  # every disputed test: seed and core ones before edge ones, then simplest first
    other_source: str  # a whole module that could replace the reference; empty for the prompt


@dataclass(frozen=True, slots=True)
class DisputesFound:
    """The result of a search for one task's disputes."""

    disputes: tuple[FoundDispute, ...] = ()
    note: str = ""  # why some tests could not be compared
