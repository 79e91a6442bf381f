"""EvalPlus's mutator on one task, from the same seeds as ours: `evalplus_loop.py ORDER ANSWER`."""

from __future__ import annotations

import ast
import json
import random
import sys
import time
from pathlib import Path

from evalplus.gen.type_mut import TypedMutGen  # type: ignore[import-not-found]

_SLICE_S = 0.05


def main(order_file: Path, answer_file: Path) -> None:
    order = json.loads(order_file.read_text())
    random.seed(0)
    # It takes each input as a list, and would add and drop arguments at times; the reference then refuses the call.
    seeds = [list(ast.literal_eval(seed)) for seed in order["seeds"]]
    mutator = TypedMutGen(seeds, order["entry_point"], order["source"])
    mutator.timeout = _SLICE_S
    started_s = time.process_time()
    while len(mutator.new_inputs) < order["inputs"] and time.process_time() - started_s < order["cpu_s"]:
        mutator.generate(order["inputs"])
    cpu_s = time.process_time() - started_s
    answer_file.write_text(json.dumps({"inputs": [repr(tuple(args)) for args in mutator.new_inputs], "cpu_s": cpu_s}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
