"""The commands that a message gives for installing what is missing.

They never name FuzzEval itself: it is not on PyPI, so pip would fetch whichever package has its name there.
"""

from __future__ import annotations

import re
import shlex
import shutil
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path


def install_command(*requirements: str, python: str = "") -> str:
    """A shell command that installs packages for an interpreter, by default the one that is running."""
    has_pip = Path(python).with_name("pip").exists() if python else find_spec("pip")
    python, wanted = shlex.quote(python or sys.executable), shlex.join(requirements)
    if has_pip:
        return f"{python} -m pip install {wanted}"
    if shutil.which("uv"):  # The environments that uv makes have no pip.
        return f"uv pip install --python {python} {wanted}"
    return f"{python} -m ensurepip && {python} -m pip install {wanted}"


def _declared() -> list[str]:
    from importlib import metadata  # It is slow to import, and most commands never need it.

    try:
        return metadata.requires("fuzzeval") or []
    except metadata.PackageNotFoundError:
        return []


def declared_requirement(package: str) -> str:
    """A package's name, with the versions of it that FuzzEval works with."""
    requirements = (line.partition(";")[0].strip() for line in _declared())
    return next((one for one in requirements if re.split(r"[^\w.-]", one)[0] == package), package)


@cache
def extra_command(extra: str) -> str:
    """A shell command that installs the requirements of one of FuzzEval's extras."""
    marker = re.compile(rf"""extra\s*==\s*["']{re.escape(extra)}["']""")
    requirements = [line.partition(";")[0].strip() for line in _declared() if marker.search(line)]
    if not requirements:
        return f"{install_command(f'.[{extra}]')}  # in your clone of FuzzEval"
    return install_command(*requirements)
