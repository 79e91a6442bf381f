"""C++20, with g++ and Google Test."""

from __future__ import annotations

import re
from contextlib import suppress

from fuzzeval.engine.jail import cache
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.toolchains.base import Mode, Part, Submission
from fuzzeval.engine.toolchains.build_folder import Command
from fuzzeval.engine.toolchains.gnu import LIBRARIES, Gnu, included

_is_heavy = re.compile(r"(?!cassert)[a-z_]+|math\.h|bits/stdc\+\+\.h|(?:eigen3/)?Eigen/\w+|gtest/gtest\.h").fullmatch
_directive = re.compile(r"(?m)^[ \t]*#\s*(?!include\b)\w")
# Most of a small program's code is these classes' members, which one library can hold for all programs.
_VECTORS = ("int", "long", "long long", "float", "double", "char", "std::vector<int>")
_COMMON = {
    "defined(_GLIBCXX_STRING)": ("std::basic_string<char>",),
    "defined(_GLIBCXX_VECTOR)": tuple(f"std::vector<{item}>" for item in _VECTORS),
    "defined(_GLIBCXX_STRING) && defined(_GLIBCXX_VECTOR)": ("std::vector<std::string>",),
}


def _instances(keyword: str) -> str:
    return "".join(
        f"#if {condition}\n" + "".join(f"{keyword} class {name};\n" for name in names) + "#endif\n"
        for condition, names in _COMMON.items()
    )


class Cpp(Gnu):
    """The toolchain for C++."""

    name, compiler, install = "cpp", "g++", "apt install g++"
    audits = ("asan", "valgrind")
    canary = '#include <stdio.h>\nint main() { int n; scanf("%d", &n); printf("%d\\n", n * {}); }\n'
    unsafe_canary = "int main() { for (int i = 0; i < 9; i++) (new char[8])[i] = 0; }\n"

    def standard(self, submission: Submission) -> tuple[str, ...]:
        return ("-std=gnu++20",)

    def parts(self) -> list[Part]:
        names = {"gtest/": "Google Test", "Eigen/": "Eigen", "boost/": "Boost", "openssl/": "OpenSSL"}
        return [Part(name, self.has(prefix), f"apt install {LIBRARIES[prefix][1]}") for prefix, name in names.items()]

    def head_start(self, submission: Submission, mode: Mode) -> list[str]:
        """Precompile just the headers that the program includes, so that it means what it would without."""
        headers = included(_directive.split(submission.source, 1)[0])
        if not _directive.search(submission.source):
            headers += [name for name in included(submission.tests) if name.startswith("gtest/")]
        text = "".join(f"#include <{name}>\n" for name in sorted(set(filter(_is_heavy, headers))))
        flags = self.flags(submission, mode)
        if not text or submission.prelude or not cache.seen_before((text, flags)):
            return []
        with suppress(RemoteFault):  # A header that does not exist is for the build itself to report.
            words = []
            if mode is not Mode.FAST:
                text += _instances("extern template")
                library = {"common.cpp": f"#include <string>\n#include <vector>\n{_instances('template')}"}
                shared = self.flags(submission, Mode.CHECKED) if mode is Mode.PROBED else flags
                making = Command([self.path, *shared, "-shared", "-fPIC", "common.cpp", "-o", "libcommon.so"])
                folder = self.warm(submission, "templates", library, [making], "libcommon.so")
                words = [str(folder / "libcommon.so")]
            making = Command([self.path, *flags, "-x", "c++-header", "headers.h", "-o", "headers.h.gch"])
            folder = self.warm(submission, "headers", {"headers.h": text}, [making], "headers.*")
            return ["-include", str(folder / "headers.h"), *words]
        return []


LANGUAGE = Cpp
