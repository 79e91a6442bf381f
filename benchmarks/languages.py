"""Samples graded per CPU second in each language, beside building and running each with the usual commands.

Both sides start with their libraries built, and neither has seen the programs: each is a reference with a comment of
its own. FuzzEval's side is a whole command, with its start-up and its jails.
"""

from __future__ import annotations

import json
import secrets
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from meter import measure
from results import ROOT, Failed, Options, Row, Skipped

from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.task import Style, Task
from fuzzeval.engine.samples.extract import extract
from fuzzeval.engine.source.languages import TITLES
from fuzzeval.engine.tasks.sources import load_tasks
from fuzzeval.engine.toolchains import go_source, sanitizers
from fuzzeval.engine.toolchains.base import Submission, language
from fuzzeval.sandbox.errors import MissingTool

_SOURCES = {
    "c": "c-call-based",
    "cpp": "humanevalpack-cpp",
    "rust": "humanevalpack-rust",
    "go": "humanevalpack-go",
    "python": "apps",
}
_TASKS = 8
_COPIES = {"warm": 2, "ours": 6, "plain": 2}  # of each task's reference
_QUICKER = {"python": 10}  # so many times the copies, since each is so quick
_CACHES = ROOT / "build" / "bench-caches"

Plain = tuple[dict[str, str], str]  # the files, and the commands


def _c(task: Task, source: str) -> Plain:
    build = "gcc -std=c11 -D_POSIX_C_SOURCE=200809L -g -Wall main.c -o main -lm"
    audit = "valgrind --leak-check=full --xml=yes --xml-file=audit.xml ./main"
    return {"main.c": task.prelude + source + task.base_tests}, f"{build}; ./main; {audit}"


def _cpp(task: Task, source: str) -> Plain:
    build = f"g++ -std=gnu++20 -g1 -Wall {' '.join(sanitizers.FLAGS)} main.cpp -o main"
    return {"main.cpp": source + task.base_tests}, f"{build}; ./main"


def _rust(task: Task, source: str) -> Plain:
    files, test = language("rust").by_hand(Submission.of(Servers("none"), task, source))
    target = f"export CARGO_TARGET_DIR={shlex.quote(str(_CACHES / 'cargo'))}"
    return files, f"{target}; touch src/main.rs; {test}; cargo clippy --offline --quiet --tests -- --cap-lints=warn"


def _go(task: Task, source: str) -> Plain:
    """Without -race, which these programs have no use for, and which would make this side slower still."""
    places = f"export GO111MODULE=off GOPATH=/usr/share/gocode GOCACHE={shlex.quote(str(_CACHES / 'go'))}"
    code = go_source.join(source, task.base_tests, Style.UNIT, mend=True)
    return {"main_test.go": code}, f"{places}; go test -vet=off .; go vet . || true"


def _python(task: Task, source: str) -> Plain:
    inputs = {f"input-{at}": case[0] for at, case in enumerate(task.listed_cases)}
    return {"main.py": source, **inputs}, "; ".join(
        f"{shlex.quote(sys.executable)} main.py < {name}" for name in inputs
    )


_PLAIN: dict[str, Callable[[Task, str], Plain]] = {"c": _c, "cpp": _cpp, "rust": _rust, "go": _go, "python": _python}


def _programs(name: str, tasks: Sequence[Task], side: str) -> list[tuple[Task, str]]:
    def marked(source: str) -> str:
        if name == "python":
            return f"# {secrets.token_hex(8)}\n{source}\n"
        before, brace, after = source.rpartition("}")
        return f"{before}/* {secrets.token_hex(8)} */{brace}{after}\n"

    copies = range(_COPIES[side] * _QUICKER.get(name, 1))
    programs = [(task, marked(task.reference)) for task in tasks for _ in copies]
    if len({extract(task, source, False).source for task, source in programs}) < len(programs):
        raise Failed(f"some {TITLES[name]} programs are the same, and would be graded only once.")
    return programs


def _ours(scratch: Path, path: Path, programs: Sequence[tuple[Task, str]]) -> float:
    folder = scratch / secrets.token_hex(4)
    folder.mkdir()
    samples, out = folder / "samples.jsonl", folder / "out.jsonl"
    rows = ({"task_id": task.id, "solution": source} for task, source in programs)
    samples.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    command: list[str | Path] = [Path(sys.executable).with_name("fuzzeval-tui"), "grade", samples, "--tasks", path]
    places = {"XDG_DATA_HOME": str(folder), "FUZZEVAL_BUILD_CACHE": str(_CACHES / "fuzzeval")}
    cost = measure([*command, "--no-fuzz", "--out", out], places | {"PYTHONDONTWRITEBYTECODE": ""})
    if not all(json.loads(line)["passed"] for line in out.read_text(encoding="utf-8").splitlines()):
        raise Failed(f"a reference of {path.name} failed, so the speeds cannot be compared.")
    return len(programs) / cost.cpu_s


def _plainly(scratch: Path, name: str, programs: Sequence[tuple[Task, str]]) -> float:
    script = ["set -e", f"mkdir -p {shlex.quote(str(scratch / name))}", f"cd {shlex.quote(str(scratch / name))}"]
    script.append("mkdir -p src .cargo")
    for task, source in programs:
        files, commands = _PLAIN[name](task, source)
        script += [*(f"printf %s {shlex.quote(text)} > {file}" for file, text in files.items()), commands]
    (scratch / "plain.sh").write_text("\n".join(script), encoding="utf-8")
    return len(programs) / measure(["sh", scratch / "plain.sh"]).cpu_s


def run(options: Options) -> Iterator[Row]:
    for name, file in _SOURCES.items():
        path = options.samples.parent / "languages" / f"{file}.jsonl.gz"
        if not path.is_file():
            raise Skipped(f"there is no {path}")
        try:
            language(name).find()
        except MissingTool as missing:
            raise Skipped(str(missing)) from missing
        tasks = [task for task in load_tasks([str(path)]).tasks if task.style not in (Style.FUNCTION, Style.CALLS)]
        tasks = tasks[:: len(tasks) // _TASKS][: 1 if options.smoke else _TASKS]
        _ours(options.scratch, path, _programs(name, tasks, "warm"))
        _plainly(options.scratch, name, _programs(name, tasks[:1], "plain")[:1])
        ours = _ours(options.scratch, path, _programs(name, tasks, "ours"))
        theirs = _plainly(options.scratch, name, _programs(name, tasks, "plain"))
        yield Row(f"{TITLES[name]}: samples per CPU s", ours, "plainly", theirs, (">=", 2))
