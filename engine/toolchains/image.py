"""Building the image that programs run in under `--isolation container`."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.installing import declared_requirement
from fuzzeval.engine.toolchains import gnu, go, rust
from fuzzeval.engine.toolchains.probing import own_file
from fuzzeval.sandbox.backends.container import Container
from fuzzeval.sandbox.errors import SandboxError

DEFAULT_BASE = f"python:{sys.version_info.major}.{sys.version_info.minor}-slim"
_GCC = ("gcc", "libc6-dev")  # Rust and Go need it too, to link and for their coverage and race checks.
_DEBIAN_PACKAGES = {
    "python": (),
    "c": (*_GCC, "valgrind", gnu.LIBRARIES["openssl/"][1]),
    "cpp": (*_GCC, "g++", "valgrind", *(package for _, package in gnu.LIBRARIES.values())),
    "rust": (*_GCC, "rustc", "cargo", "rust-clippy", *" ".join(rust.KNOWN_CRATES.values()).split()),
    "go": (*_GCC, "golang-go", *go.LIBRARIES.values()),
}
_FOR_PYTHON = ("hypothesis", "mypy", "numpy", "pytest", "ruff")
_is_debian_package = re.compile(r"[a-z0-9][\w.+:=~/-]*").fullmatch


def build_image(
    tag: str, base: str, languages: Iterable[str], apt: Sequence[str] = (), pip: Sequence[str] = ()
) -> None:
    """The engine's own progress goes to standard error. Raises SandboxError if it is down, or the build fails."""
    for package in apt:
        if not _is_debian_package(package):
            raise InputError(f"--apt {package!r} is not the name of a Debian package. Give --apt once for each.")
    chosen = set(languages)
    # Sorted, so that the same choice finds the engine's cached layers.
    packages = sorted({*apt, *(package for name in chosen for package in _DEBIAN_PACKAGES[name])})
    requirements = [declared_requirement(name) for name in ("coverage", *(_FOR_PYTHON if "python" in chosen else ()))]
    try:
        engine = Container().engine()
    except SandboxError as error:
        raise SandboxError(f"{error} Install and start Docker or Podman.") from error
    with tempfile.TemporaryDirectory(prefix="fuzzeval-image-") as folder:
        recipe = Path(folder, "Containerfile")
        recipe.write_text(own_file("Containerfile.txt"), "utf-8")
        for name, lines in (("requirements.txt", requirements), ("libraries.txt", pip)):
            Path(folder, name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        Path(folder, "certificates.pem").write_bytes(_certificates())
        words = [engine, "build", "--force-rm", f"--tag={tag}", f"--file={recipe}", f"--build-arg=BASE={base}"]
        words += [
            f"--build-arg=PACKAGES={' '.join(packages)}",
            f"--target={'libraries' if pip else 'toolchains'}",
            folder,
        ]
        if subprocess.run(words, stdin=subprocess.DEVNULL, stdout=2, check=False).returncode:
            raise SandboxError(
                f"The image {tag} could not be built, for the reason that the engine gives above. The build needs the "
                f"network, and a base image of Debian or Ubuntu with Python 3.11 or later. The base was {base}: "
                "name another with --base."
            )


def _certificates() -> bytes:
    """Those that pip trusts on this machine, and nothing else that their file holds, such as a private key."""
    for variable in ("PIP_CERT", "SSL_CERT_FILE"):
        if os.path.isfile(path := os.environ.get(variable, "")):
            pattern = rb"(?s)-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----"
            return b"".join(found + b"\n" for found in re.findall(pattern, Path(path).read_bytes()))
    return b""
