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


@cache
def extra_command(extra: str) -> str:
    """A shell command that installs the requirements of one of FuzzEval's extras."""
    from importlib import metadata  # It is slow to import, and most commands never need it.

    try:
        declared = metadata.requires("fuzzeval") or []
    except metadata.PackageNotFoundError:
        declared = []
    marker = re.compile(rf"""extra\s*==\s*["']{re.escape(extra)}["']""")
    requirements = [line.partition(";")[0].strip() for line in declared if marker.search(line)]
    if not requirements:
        return f"{install_command(f'.[{extra}]')}  # in your clone of FuzzEval"
    return install_command(*requirements)
