"""Which FuzzEval this is."""

from __future__ import annotations


def installed_version() -> str:
    from importlib import metadata

    try:
        return metadata.version("fuzzeval")
    except metadata.PackageNotFoundError:
        return "(not installed as a package)"
