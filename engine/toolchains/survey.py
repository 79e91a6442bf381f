"""Which toolchains a machine has."""

from __future__ import annotations

from dataclasses import dataclass

from fuzzeval.engine.jail.machine import Machine
from fuzzeval.engine.source.languages import TITLES
from fuzzeval.engine.toolchains.base import language
from fuzzeval.sandbox.errors import MissingTool


@dataclass(frozen=True, slots=True)
class Survey:
    """What is installed for one language, and what is missing."""

    language: str
    version: str  # empty if it is missing
    install: str
    parts: dict[str, str]  # further tools and libraries, each with how to install it if it is missing


def survey(machine: Machine) -> list[Survey]:
    return [_survey(machine, name, title) for name, title in TITLES.items()]


def _survey(machine: Machine, name: str, title: str) -> Survey:
    chosen = language(name, machine)
    install = chosen.install and machine.install(chosen.install)
    try:
        version = chosen.toolchain.version
        parts = {part.name: "" if part.found else machine.install(part.install) for part in chosen.parts()}
    except MissingTool:
        return Survey(title, "", install, {})
    return Survey(title, version, install, parts)
