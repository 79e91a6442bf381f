"""The machine that programs run on: this one, or under `--isolation container` the image.

Every fact about compilers, libraries and Python modules comes from here, since the host may have none of them.
"""

from __future__ import annotations

import json
import os
import shlex
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from fuzzeval.engine.jail import cache as build_cache
from fuzzeval.engine.jail import questions
from fuzzeval.sandbox import runtime
from fuzzeval.sandbox.backends.container import Container
from fuzzeval.sandbox.errors import SandboxError

Answer = TypeVar("Answer")
Arguments = ParamSpec("Arguments")

IMAGE_COMMAND = "fuzzeval-tui image"
_ANSWER_S = 120
_CONFINED = ("--network=none", "--read-only", "--tmpfs=/tmp", "--cap-drop=ALL", "--user=65534:65534")


@dataclass(frozen=True)
class Machine:
    """This machine."""

    id: str = ""  # part of the key of everything that is built

    def ask(self, question: Callable[Arguments, Answer], *arguments: Arguments.args, **_: Arguments.kwargs) -> Answer:
        """Call one of the functions in `questions` there, with positional arguments."""
        return question(*arguments, **_)

    def has(self, path: str) -> bool:
        return bool(self.ask(questions.existing, [path]))

    def has_module(self, name: str) -> bool:
        return bool(self.ask(questions.importable, [name]))

    def real_path(self, path: str) -> str:
        return self.ask(questions.real_paths, [path])[0]

    @property
    def python(self) -> str:
        """The interpreter, as a jail can start it."""
        return runtime.environment().executable

    def folder_named_by(self, variable: str) -> str:
        return os.environ.get(variable, "")

    @property
    def lacks(self) -> str:
        """Follows the name of something that is missing."""
        return "is not installed"

    def install(self, command: str) -> str:
        """How to get a toolchain or a library of one, which `command` would install on this machine."""
        return command


@dataclass(frozen=True)
class Image(Machine):
    """A container image. An id names fixed contents, so each answer is kept on disk."""

    name: str = ""
    engine: str = ""

    def ask(self, question: Callable[Arguments, Answer], *arguments: Arguments.args, **_: Arguments.kwargs) -> Answer:
        return cast(Answer, _answer(self, json.dumps([question.__name__, arguments])))

    @property
    def python(self) -> str:
        return self.ask(questions.python)[0]

    def folder_named_by(self, variable: str) -> str:
        return ""  # The variable names a folder of the host.

    @property
    def lacks(self) -> str:
        return f"is not in the image {self.name}"

    def install(self, command: str) -> str:
        return IMAGE_COMMAND


THIS_MACHINE = Machine()


def machine_for(isolation: str) -> Machine:
    """Raises SandboxError if it is an image, and the engine is down or lacks it."""
    if isolation != Container.name:
        return THIS_MACHINE
    return _image(Container().engine(), Container().image)


def image_command(*pip_packages: str) -> str:
    """The command that builds the image with further Python libraries."""
    return " ".join([IMAGE_COMMAND, *(f"--pip {shlex.quote(package)}" for package in pip_packages)])


@cache
def _image(engine: str, name: str) -> Image:
    return Image(_said_by(engine, name, "image", "inspect", "--format={{.Id}}", "--", name), name, engine)


@cache
def _answer(image: Image, question: str) -> Any:
    source = Path(questions.__file__).read_text("utf-8")

    def ask() -> Any:
        words = ("run", "--rm", "--pull=never", *_CONFINED, "--entrypoint=python3", image.id, "-I", "-c", source)
        # An image's start-up files may print, so the answer is the last line.
        return json.loads(_said_by(image.engine, image.name, *words, question).rpartition("\n")[2])

    return build_cache.built(build_cache.digest(image.id, source, question), ask)


def _said_by(engine: str, image: str, *words: str) -> str:
    try:
        done = subprocess.run(
            [engine, *words], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=_ANSWER_S, check=True
        )
    except subprocess.TimeoutExpired:
        why = "the engine does not answer"
    except subprocess.CalledProcessError as error:
        why = " ".join(error.stderr.split())[-300:].rstrip(".") or f"exit status {error.returncode}"
    except OSError as error:
        why = str(error)
    else:
        return done.stdout.strip()
    raise SandboxError(f"The image {image} cannot be examined: {why}. {Container().remedy}")
