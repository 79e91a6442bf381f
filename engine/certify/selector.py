"""A calibrated threshold with the conditions that it holds under, as a small JSON file."""

from __future__ import annotations

import dataclasses
import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path

import msgspec

from fuzzeval.engine.certify.confidence import score_named
from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import read_text, write_text_file
from fuzzeval.engine.files.fields import plain_key
from fuzzeval.engine.files.json_values import fault_in, json_in

_FORMAT = 1
LOWEST = -sys.float_info.max  # stands for minus infinity, which JSON lacks


@dataclass(frozen=True, slots=True)
class Selector:
    """A score threshold above which samples are accepted, with the conditions of its guarantee."""

    score: str
    threshold: float | None  # None abstains on everything
    bound: float | None  # on the FDR
    fdr: float  # the target
    alpha: float
    label_error: float
    delta: float
    tests: int
    seed: int
    model: str
    tasks: int
    samples_per_task: int  # the commonest number
    hindsight: bool = False  # the target was chosen with the labels in view

    def accepts(self, score: float) -> bool:
        return self.threshold is not None and max(score, LOWEST) >= self.threshold

    def save(self, path: str | Path, updates: Path | None = None) -> None:
        document = {"fuzzeval_selector": _FORMAT, "target_met": self.threshold is not None, **dataclasses.asdict(self)}
        with write_text_file(path, updates=updates) as file:
            file.write(json.dumps(document, indent=2) + "\n")

    @classmethod
    def load(cls, path: Path) -> Selector:
        fix = "Give the file that `fuzzeval-tui certify` wrote"
        try:
            document = json_in(read_text(path))
        except ValueError as error:
            raise InputError(f"{path}, line {getattr(error, 'lineno', 1)}: {fault_in(error)}. {fix}.") from error
        document = {plain_key(key): value for key, value in document.items()} if isinstance(document, dict) else {}
        if type(document.get("fuzzeval_selector")) not in (int, float):
            raise InputError(f"{path} is not a selector: it has no number as `fuzzeval_selector`. {fix}.")
        if document["fuzzeval_selector"] != _FORMAT:
            raise InputError(f"{path} was written by a later version. Upgrade fuzzeval-tui to use it.")
        try:
            selector = msgspec.convert(document, cls)
        except ValueError as error:
            raise InputError(f"{path}: a field is missing or of the wrong type ({error}). {fix}.") from error
        for name, value in dataclasses.asdict(selector).items():
            if type(value) is float and not math.isfinite(value):
                raise InputError(f"{path}: `{name}` is not a finite number. {fix}.")
        return dataclasses.replace(selector, score=score_named(selector.score))
