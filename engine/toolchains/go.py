"""Go. The go command builds each imported package once; a program is then one call of the compiler and the linker."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from fuzzeval.engine.jail import cache, questions
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.model.grade import ERROR, LINT, RACE, Diagnostic, Verdict
from fuzzeval.engine.model.task import Style
from fuzzeval.engine.source.braces import without_text
from fuzzeval.engine.toolchains import go_source, probing, tampering
from fuzzeval.engine.toolchains.base import (
    PROGRAM,
    Built,
    Fault,
    Language,
    Mode,
    Part,
    Submission,
    Toolchain,
    ask_tool,
    prepare,
    result_of,
    within,
)
from fuzzeval.engine.toolchains.build_folder import BuildFolder, Command, Ran

_DEBIAN_GOPATH = "/usr/share/gocode"
LIBRARIES = {
    "github.com/stretchr/testify": "golang-github-stretchr-testify-dev",
    "github.com/gin-gonic/gin": "golang-github-gin-gonic-gin-dev",
}
# The tools live for a tenth of a second, and collecting garbage would double that.
_QUICK = {"GOGC": "off", "GOMEMLIMIT": "1200MiB", "GOMAXPROCS": "1"}
_COMPILING = ("-p=main", "-complete", "-dwarf=false", "-importcfg=imports", "-pack", "-o=main.a")
_LINKING = ("-importcfg=imports", "-buildmode=exe", "-s", "-w", f"-o={PROGRAM}")
_link_errors = re.compile(r"function main is undeclared.*|relocation target .*").findall
_messages = re.compile(r"(?m)^(?:vet: )?(?:\S*/)?(\w+\.go):(\d+)(?::\d+)?: (.*)").findall
_vet_json = re.compile(r'"posn": "[^"]*?(\w+\.go):(\d+):\d+",(?:\s*"end": "[^"]*",)?\s*"message": "(.*)"').findall
_unused = re.compile(r'imported and not used: "(.*?)"|"(.*?)" imported (?:as \w+ )?and not used').findall
_since_1_21 = re.compile(r'undefined: (?:min|max|clear)$|could not import "?(?:slices|maps|cmp)\b').search
_concurrent = re.compile(r"\bgo\s|\b(?:AfterFunc|SetFinalizer|Parallel|http|httptest|gin|rpc)\b").search


class Go(Language):
    """The toolchain for Go."""

    name, install = "go", "apt install golang-go"
    audits = ("race",)
    canary = 'package main\nimport "fmt"\nfunc main() { var n int; fmt.Scan(&n); fmt.Println(n * {}) }\n'

    @cached_property
    def _env(self) -> dict[str, str]:
        asking = ("env", "-json", "GOROOT", "GOTOOLDIR", "GOVERSION")
        found = json.loads(ask_tool(self.machine, "go", *asking, install=self.install, env={"GOTOOLCHAIN": "local"})[1])
        found["GOPATH"] = self.machine.folder_named_by("FUZZEVAL_GOPATH") or _DEBIAN_GOPATH
        folders = ("GOROOT", "GOTOOLDIR", "GOPATH")
        real = self.machine.ask(questions.real_paths, [found[name] for name in folders])
        return {"GOVERSION": found["GOVERSION"], **dict(zip(folders, real, strict=True))}

    def find(self) -> Toolchain:
        return Toolchain(self._env["GOVERSION"], (self._env["GOROOT"], self._env["GOPATH"]))

    def _exists(self, package: str) -> bool:
        roots = (self._env["GOROOT"], self._env["GOPATH"])
        named = re.fullmatch(r"\w[\w.~-]*(/\w[\w.~-]*)*", package) and not package.startswith("cmd/")
        return any(self.machine.ask(questions.names_in, f"{root}/src/{package}", "*.go") for root in roots if named)

    def parts(self) -> list[Part]:
        return [
            Part(os.path.basename(path), self._exists(path), f"apt install {package}")
            for path, package in LIBRARIES.items()
        ]

    def _packages(self, submission: Submission, wanted: Sequence[str], race: bool) -> dict[str, str]:
        """The compiled archive of each package, and of all that they import. Those not yet built are built now."""
        for library, debian in LIBRARIES.items():
            if any(path.startswith(library) for path in wanted) and not self._exists(library):
                install = self.machine.install(f"apt install {debian}")
                raise RemoteFault(f"it needs {library}, which {self.machine.lacks}: {install}")
        folder = cache.warm("go", (self.machine.id, self.toolchain, race), lambda: {"packages.json": b"{}"})

        def known() -> tuple[dict[str, str], list[str]]:
            archives = json.loads((folder / "packages.json").read_bytes())
            return archives, [path for path in wanted if path not in archives and self._exists(path)]

        if known()[1]:
            with cache.locked(folder.name), self.shared_folder(submission) as build_folder:
                archives, missing = known()
                if missing:
                    build_folder.mirror(str(folder / "cache"), "cache")
                    archives |= dict.fromkeys(missing, "") | self._list(build_folder, missing, race)
                    cache.add_files(
                        folder, {**build_folder.get_all("cache/*/*"), "packages.json": json.dumps(archives).encode()}
                    )
        return {path: str(folder / archive) for path, archive in known()[0].items() if archive}

    def _list(self, build_folder: BuildFolder, packages: Sequence[str], race: bool) -> dict[str, str]:
        env = {"GOROOT": self._env["GOROOT"], "GOPATH": self._env["GOPATH"], "GOCACHE": "$HERE/cache", "CC": "gcc"}
        env |= {"GO111MODULE": "off", "GOPROXY": "off", "GOTOOLCHAIN": "local", "GOFLAGS": "", "GOMAXPROCS": "2"}
        words = [f"{self._env['GOROOT']}/bin/go", "list", "-e", "-export", "-deps", "-f={{.ImportPath}} {{.Export}}"]
        listed = prepare(
            build_folder, "Go's packages", Command([*words, *(["-race"] if race else []), *packages], env)
        ).stdout
        pairs = (line.partition(" ")[::2] for line in listed.splitlines())
        return {path: re.sub(r".*/(?=cache/\w\w/\w+-d$)", "", archive) for path, archive in pairs}

    def needs_checked_build(self, submission: Submission) -> bool:
        return bool(_concurrent(without_text(submission.source + submission.tests, "go")))

    def build(self, submission: Submission, mode: Mode) -> Built:
        built = self._build(submission, mode, ())
        # A variable can have a package's name, which only the compiler can tell.
        unused = {one or other for found in built.diagnostics for one, other in _unused(found.message)}
        own = set() if submission.mends_imports else {path for _, path in go_source.imports_of(submission.source)}
        built = self._build(submission, mode, sorted(unused - own)) if unused - own else built
        return built._replace(diagnostics=tuple(map(self._with_version_hint, built.diagnostics)))

    def _with_version_hint(self, found: Diagnostic) -> Diagnostic:
        hint = f" (newer Go has it; this is {self.toolchain.version})"
        return replace(found, message=found.message + hint) if _since_1_21(found.message) else found

    def _files(self, submission: Submission, unused: Sequence[str]) -> dict[str, str]:
        tests = "" if submission.driver else submission.base_tests
        source = tampering.go_program(submission.source)
        files = {
            "solution.go": go_source.join(source, tests, submission.style, mend=submission.mends_imports, unused=unused)
        }
        if submission.driver:
            return files | go_source.split_files(submission.driver)
        if submission.style is not Style.STDIN:
            files["entry.go"] = go_source.entry(tests, submission.style)
        return files

    def _build(self, submission: Submission, mode: Mode, unused: Sequence[str]) -> Built:
        race = mode is Mode.CHECKED
        files, tools, flag = self._files(submission, unused), self._env["GOTOOLDIR"], ["-race"] if race else []
        files |= {"probes.go": probing.own_file("probes.go")} if mode is Mode.PROBED else {}
        heading = files["solution.go"].partition("\n")[0].replace("; ", ";\n")
        imported = {path for text in (heading, *files.values()) for _, path in go_source.imports_of(text)}
        wanted = sorted(imported | {"runtime", *(["runtime/race"] if race else [])})

        def make(build_folder: BuildFolder) -> Built:
            archives = self._packages(submission, wanted, race)
            build_folder.put({"imports": "".join(f"packagefile {path}={file}\n" for path, file in archives.items())})
            sites = self._instrument(build_folder) if mode is Mode.PROBED else ()
            ran = build_folder.tool(Command([f"{tools}/compile", *_COMPILING, *flag, *files], _QUICK))
            errors = list(_diagnostics(submission, ran, ERROR, "go"))
            if ran.ok:
                env = _QUICK | {"GOROOT": self._env["GOROOT"]}
                ran = build_folder.tool(Command([f"{tools}/link", *_LINKING, *flag, "main.a"], env))
                errors = [Diagnostic(ERROR, 0, said, "go") for said in _link_errors(ran.stderr)]
            built = result_of(build_folder, ran, errors)._replace(sites=sites)
            if built.program and submission.lint:
                return built._replace(diagnostics=self._vet(submission, build_folder, list(files), archives))
            return built

        return self.compiled(submission, files, (race, submission.lint), make)

    def _instrument(self, build_folder: BuildFolder) -> tuple[tuple[int, int], ...]:
        """What the cover tool cannot parse is left for the compiler to explain."""
        ran = build_folder.tool(
            Command([f"{self._env['GOTOOLDIR']}/cover", "-mode=count", "-var=fzCover", "solution.go"])
        )
        if not ran.ok:
            return ()
        code, _, table = ran.stdout.rpartition("var fzCover = struct")
        build_folder.put({"solution.go": re.sub(r"fzCover\.Count\[(\d+)\]\+\+", r"fzHit(\1)", code)})
        return tuple(enumerate(map(int, re.findall(r"(\d+), \d+, 0x\w+, //", table))))

    def _vet(
        self, submission: Submission, build_folder: BuildFolder, files: list[str], archives: dict[str, str]
    ) -> tuple[Diagnostic, ...]:
        unit: dict[str, object] = {
            "ID": "main",
            "Compiler": "gc",
            "ImportPath": "main",
            "GoFiles": files,
            "VetxOutput": "facts",
        }
        unit |= {"PackageFile": archives, "ImportMap": {path: path for path in (*archives, "unsafe")}}
        build_folder.put({"vet.cfg": json.dumps(unit)})
        ran = build_folder.tool(Command([f"{self._env['GOTOOLDIR']}/vet", "vet.cfg"], _QUICK))
        found = tuple(_diagnostics(submission, ran, LINT, "vet"))
        if not ran.ok and not found:
            raise RemoteFault(f"go vet failed: {ran.last_words}. Give --lint none to do without it")
        return tuple(one for one in found if one.line)

    def command(self, submission: Submission, mode: Mode) -> Command:
        return Command([f"./{PROGRAM}"], {"GORACE": "log_path=$HERE/race exitcode=0 atexit_sleep_ms=0"})

    def fault(self, submission: Submission, ran: Ran) -> Fault | None:
        if panic := re.search(r"(?m)^(panic|fatal error): (.*)", ran.stderr):
            frames = [int(line) for line in re.findall(r"\bsolution\.go:(\d+)", ran.stderr[panic.end() :])]
            message = panic[2].removesuffix(" [recovered]")
            if "out of memory" in message:
                return Fault(Verdict.MEMORY, "runs out of memory")
            if frames and frames[0] > submission.lines and not message.startswith("runtime error"):
                return Fault(Verdict.WRONG, f"fails the tests: {message}")
            line = next((line for line in frames if line <= submission.lines), 0)
            return Fault(Verdict.EXCEPTION if panic[1] == "panic" else Verdict.CRASH, f"{panic[1]}: {message}", line)
        if failed := re.search(r"(?ms)^\s*--- FAIL: (\S+) [^\n]*\n(.*?)(?:^\s+(?:Diff|Test):|^FAIL|\Z)", ran.stdout):
            said = re.sub(r"(?s)\A.*?Error Trace:.*?Error:|\w+\.go:\d+:", "", failed[2])
            return Fault(Verdict.WRONG, f"fails {failed[1]}: {said}")
        return None

    def findings(self, submission: Submission, build_folder: BuildFolder, ran: Ran) -> list[Diagnostic] | None:
        text = "".join(data.decode(errors="replace") for data in build_folder.get_all("race.*").values())
        found = []
        for report in text.split("WARNING: DATA RACE")[1:]:
            accesses = re.findall(r"(?s)((?:Previous )?(?:[Rr]ead|[Ww]rite)) at .*?solution\.go:(\d+)", report)
            said = " races with a ".join(f"{access.lower()} at line {line}" for access, line in accesses[:2])
            line = int(accesses[0][1]) if accesses else 0
            found.append(within(submission, Diagnostic(RACE, line, said or "a data race", "race")))
        return None if "ThreadSanitizer:" in text + ran.stderr and not found else found

    def by_hand(self, submission: Submission) -> tuple[dict[str, str], str]:
        files = self._files(submission, ())
        building = f"GO111MODULE=off GOPATH={_DEBIAN_GOPATH} go build -race -o {PROGRAM} {' '.join(files)}"
        return files, f"{building}\n./{PROGRAM}"


def _diagnostics(submission: Submission, ran: Ran, kind: str, tool: str) -> Iterator[Diagnostic]:
    text = f"{ran.stdout}\n{ran.stderr}"
    for file, line, message in dict.fromkeys([*_messages(text), *_vet_json(text)]):
        with suppress(ValueError):
            found = within(submission, Diagnostic(kind, int(line) if file == "solution.go" else 0, message[:400], tool))
            yield found if found.line else Diagnostic(kind, 0, f"in the tests: {found.message}", tool)


LANGUAGE = Go
