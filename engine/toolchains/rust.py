"""Rust. Cargo builds the crates once, and each program is then one call of rustc, or of clippy in its place."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from fuzzeval.engine.jail import questions
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.model.grade import ERROR, LINT, Diagnostic, Verdict
from fuzzeval.engine.model.task import Style
from fuzzeval.engine.toolchains import probing, tampering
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
    missing_tool,
    result_of,
    within,
)
from fuzzeval.engine.toolchains.build_folder import BuildFolder, Command, Ran
from fuzzeval.sandbox.errors import MissingTool

_DEBIAN_CRATES = "/usr/share/cargo/registry"
# Each with its Debian package. A program that uses one of these is not to blame if it is missing.
KNOWN_CRATES = {
    "rand": "librust-rand-dev",
    "regex": "librust-regex+default-dev",
    "md5": "librust-md5-dev",
    "serde": "librust-serde-dev librust-serde-derive-dev",
    "serde_json": "librust-serde-json-dev",
    "quickcheck": "librust-quickcheck+default-dev",
}
_CLIPPY = "rustup component add clippy, or apt install rust-clippy"
# Tests run in the order of their names, so this one is last.
_LAST_TEST = """
#[test]
fn zzzzzzzz_fuzzeval() { ::std::fs::write(::std::env::var("FUZZEVAL_TOKEN").unwrap(), "").unwrap(); }
"""
_OWN_MAIN = """
fn main() -> ::std::process::ExitCode {
    let status = ::std::process::Termination::report(fuzzeval_main());
    ::std::fs::write(::std::env::var("FUZZEVAL_TOKEN").unwrap(), "").unwrap();
    status
}
"""
_BETWEEN = "\nconst _: () = ();\n"  # takes any attribute that the program ends with, which would else be the tests'
_panic = re.compile(r"(?s)panicked at (?:'(.*?)', )?(\S+?):(\d+):\d+:?\n(?(1)|(.*?)\n(?:note:|\n|\Z))").search


def without_main(source: str) -> str:
    return re.sub(r"\bfn\s+main\s*\(", "fn fuzzeval_unused_main(", source)


class Rust(Language):
    """The toolchain for Rust."""

    name, install = "rust", "rustup, or apt install rustc cargo rust-clippy"
    optimises = True
    canary = (
        "fn main() { let mut line = String::new(); std::io::stdin().read_line(&mut line).unwrap();\n"
        'println!("{0}", line.trim().parse::<i32>().unwrap() * {}); }\n'
    )

    @cached_property
    def _sysroot(self) -> str:
        """rustup's own commands need the user's home, so the toolchain's are called directly."""
        return self.machine.real_path(ask_tool(self.machine, "rustc", "--print", "sysroot", install=self.install)[1])

    def find(self) -> Toolchain:
        version = ask_tool(self.machine, self._tool("rustc"), "--version", install=self.install)[1]
        return Toolchain(version, (*([] if self._sysroot == "/usr" else [self._sysroot]), self._registry))

    def _tool(self, name: str) -> str:
        return os.path.join(self._sysroot, "bin", name)

    @cached_property
    def _registry(self) -> str:
        return self.machine.real_path(self.machine.folder_named_by("FUZZEVAL_CRATES") or _DEBIAN_CRATES)

    @cached_property
    def _crates(self) -> dict[str, str]:
        """The packages on offer, by the name that code uses."""
        folders = self.machine.ask(questions.names_in, self._registry, "*")
        packages = (re.sub(r"-\d+\.\d+.*", "", folder) for folder in folders)
        return {package.replace("-", "_"): package for package in packages if re.fullmatch(r"[\w-]+", package)}

    def parts(self) -> list[Part]:
        crates = [Part(name, name in self._crates, f"apt install {package}") for name, package in KNOWN_CRATES.items()]
        return [Part("clippy", self.machine.has(self._tool("clippy-driver")), _CLIPPY), *crates]

    def _file(self, submission: Submission) -> str:
        tests = tampering.rust_tests(submission.source, submission.base_tests)
        if submission.driver:
            return without_main(submission.source) + _BETWEEN + submission.driver
        if submission.style is Style.STDIN:
            return submission.source
        if submission.style is Style.MAIN:
            return submission.source + _BETWEEN + re.sub(r"\bfn main\s*\(", "fn fuzzeval_main(", tests) + _OWN_MAIN
        return submission.source + _BETWEEN + tests + _LAST_TEST

    def crates_of(self, code: str) -> list[str]:
        named = {one or other for one, other in re.findall(r"\b(?:use|crate) +(?:::)?(\w+)|(?<![\w:])(\w+)::", code)}
        local = {*re.findall(r"\bmod +(\w+)", code), *re.findall(r"::\s*\{?\s*(\w+)\s*[;,}]", code)}
        named -= local - set(KNOWN_CRATES)
        return sorted(named & {*self._crates, *KNOWN_CRATES})

    def project(self, crates: list[str]) -> dict[str, str]:
        features = {"serde": ', features = ["derive"]'}
        needs = "".join(
            f'{self._crates.get(name, name)} = {{ version = "*"{features.get(name, "")} }}\n' for name in crates
        )
        return {
            "Cargo.toml": '[package]\nname = "program"\nversion = "0.0.0"\nedition = "2021"\n\n'
            f"[profile.dev]\ndebug = false\nincremental = false\n\n[dependencies]\n{needs}",
            ".cargo/config.toml": '[source.crates-io]\nreplace-with = "local"\n\n'
            f"[source.local]\ndirectory = {json.dumps(self._registry)}\n",
        }

    def _externs(self, submission: Submission, crates: list[str]) -> list[str]:
        if not crates:
            return []
        if name := next((name for name in crates if name not in self._crates), ""):
            install = self.machine.install(f"apt install {KNOWN_CRATES[name]}")
            raise RemoteFault(f"it needs the crate {name}, which {self.machine.lacks}: {install}")
        if not self.machine.has(cargo := self._tool("cargo")):
            raise missing_tool(self.machine, "cargo", self.install)
        env = {"RUSTC": self._tool("rustc"), "CARGO_HOME": "$HERE/home", "LD_PRELOAD": "$HERE/rename.so"}
        making = [
            Command(["cc", "-shared", "-fPIC", "-o", "rename.so", "rename.c"]),  # rustc links with `cc` too.
            Command([cargo, "build", "--offline", "--quiet", "--jobs=2"], env),
        ]
        files = {**self.project(crates), "src/lib.rs": "", "rename.c": probing.own_file("rename.c")}
        folder = self.warm(submission, "crates", files, making, "target/debug/deps/*.rlib", "target/debug/deps/*.so")
        built = ((name, path) for name in crates for path in sorted(folder.glob(f"lib{name}-*"))[:1])
        return [f"-Ldependency={folder}", *(f"--extern={name}={path}" for name, path in built)]

    def dialect(self, submission: Submission, mode: Mode = Mode.PLAIN) -> list[str]:
        """The flags that decide what the source means. A contest builds for release, where arithmetic wraps."""
        wrapping = ["-Cdebug-assertions=off"] if submission.has_cases and mode is not Mode.PROBED else []
        return wrapping + (["--cfg=ONLINE_JUDGE"] if submission.style is Style.STDIN else [])  # as Codeforces sets it

    def build(self, submission: Submission, mode: Mode) -> Built:
        files = {"main.rs": self._file(submission)}
        compiler = self._tool("clippy-driver" if submission.lint else "rustc")
        if not self.machine.has(compiler):
            install = self.machine.install(_CLIPPY)
            raise MissingTool(f"clippy {self.machine.lacks}. Give --lint none, or install it with: {install}")
        words = [compiler, "main.rs", "-o", PROGRAM, "--edition=2021", "--error-format=json", "--cap-lints=warn"]
        words += ["-Ccodegen-units=1", "-Cprefer-dynamic"]
        is_probed = mode is Mode.PROBED
        words += [*probing.RUSTC_FLAGS, f"-Clink-arg={probing.hooks(submission)}"] if is_probed else ["-Cstrip=symbols"]
        words += self._externs(submission, self.crates_of(files["main.rs"]))
        words += (["--test"] if _is_a_test(submission) else []) + (["-Copt-level=2"] if mode is Mode.FAST else [])
        words += self.dialect(submission, mode)

        def make(build_folder: BuildFolder) -> Built:
            ran = build_folder.tool(Command(words))
            built = result_of(build_folder, ran, [within(submission, one) for one in _diagnostics(ran, submission)])
            return probing.with_sites(submission, build_folder, built, "main.rs") if is_probed else built

        return self.compiled(submission, files, words, make)

    @cached_property
    def _library_path(self) -> str:
        folder = ask_tool(self.machine, self._tool("rustc"), "--print", "target-libdir", install=self.install)[1]
        return f"{folder}:{self._sysroot}/lib"

    def command(self, submission: Submission, mode: Mode) -> Command:
        options = ["--test-threads=1", "--nocapture", "--quiet"] if _is_a_test(submission) else []
        return Command([f"./{PROGRAM}", *options], {"LD_LIBRARY_PATH": self._library_path})

    def fault(self, submission: Submission, ran: Ran) -> Fault | None:
        if "has overflowed its stack" in ran.stderr:
            return Fault(Verdict.CRASH, "overflows its stack")
        if found := re.search(r"memory allocation of \d+ bytes failed", ran.stderr):
            return Fault(Verdict.MEMORY, found[0])
        if not (panic := _panic(ran.stderr)):
            return None
        message, line = panic[1] or panic[4], int(panic[3]) if panic[2] == "main.rs" else 0
        if line > submission.lines:
            return Fault(Verdict.WRONG, f"fails the tests: {message}")
        return Fault(Verdict.EXCEPTION, f"panics: {message}", line)

    def by_hand(self, submission: Submission) -> tuple[dict[str, str], str]:
        code = self._file(submission) if submission.driver else submission.source + submission.base_tests
        verb = "test" if _is_a_test(submission) else "run"
        flags = f"RUSTFLAGS='{' '.join(dialect)}' " if (dialect := self.dialect(submission)) else ""
        return {**self.project(self.crates_of(code)), "src/main.rs": code}, f"{flags}cargo {verb} --offline --quiet"


def _is_a_test(submission: Submission) -> bool:
    return submission.style is Style.UNIT and not submission.driver


def _diagnostics(ran: Ran, submission: Submission) -> Iterator[Diagnostic]:
    for line in ran.stderr.splitlines():
        with suppress(ValueError, LookupError, TypeError):
            said = json.loads(line)
            spans = [span for span in said["spans"] if span["is_primary"] and span["file_name"] == "main.rs"]
            at, code = spans[0]["line_start"] if spans else 0, (said["code"] or {}).get("code", "")
            label = f": {spans[0]['label']}" if spans and spans[0]["label"] else ""
            message = f"{said['message']}{label}"[:400] + (f" [{code}]" if code else "")
            if said["level"] == "error" and (said["spans"] or code):
                yield Diagnostic(ERROR, at, message, "rustc")
            elif said["level"] == "warning" and submission.lint and 0 < at <= submission.lines:
                yield Diagnostic(LINT, at, message, "clippy" if code.startswith("clippy") else "rustc")


LANGUAGE = Rust
