"""Compares a function's answers with its task's cases, as `fuzzeval-tui grade` would.

The argument is the task's folder. Standard input has one answer for each line of the cases.tsv there.
"""

import json
import sys
from pathlib import Path

from fuzzeval.engine.guest.values.interface import RETURNED, Interface
from fuzzeval.engine.guest.values.oracles import Tolerance, agrees, with_lists

FAILURES_SHOWN = 5


def main(folder: Path) -> int:
    answers = sys.stdin.buffer.read().decode(errors="replace").split("\n")[:-1]
    cases = [line.split("\t", 2) for line in (folder / "cases.tsv").read_text("utf-8").splitlines()]
    how = json.loads((folder / "comparison.json").read_text("utf-8"))
    interface, tolerance = Interface.of(how["interface"]), Tolerance(*how["tolerance"])

    def accepts(expected: str, actual: str) -> bool:
        try:
            wanted, given = (with_lists(interface.answer(line[1:])) for line in (expected, actual))
        except ValueError:
            return False
        return actual.startswith(RETURNED) and agrees(how["oracle"], wanted, given, tolerance)

    if not cases or len(answers) != len(cases):
        sys.exit(f"There are {len(answers)} answers for {len(cases)} cases.")
    pairs = zip(cases, answers)  # noqa: B905 (a system's python3 may be older than `strict`)
    wrong = [f"{case[2]}\ngot {said}" for case, said in pairs if not accepts(case[1], said)]
    print(*wrong[:FAILURES_SHOWN], f"{len(wrong)} of {len(cases)} tests fail", sep="\n")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
