"""The machine that programs run on: this one, or under `--isolation container` the image.

Every fact about compilers, libraries and Python modules comes from here, since the host may have none of them.
"""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from fuzzeval.engine.jail import cache as build_cache
from fuzzeval.engine.jail import questions
from fuzzeval.sandbox import runtime
from fuzzeval.sandbox.backends.container import IMAGE_VARIABLE, Container, run_words
from fuzzeval.sandbox.errors import SandboxError

Answer = TypeVar("Answer")
Arguments = ParamSpec("Arguments")

IMAGE_COMMAND = "fuzzeval-tui image"
_ANSWER_S = 120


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
        return image_command()


THIS_MACHINE = Machine()


def machine_for(isolation: str) -> Machine:
    """Raises SandboxError if it is an image, and the engine is down or lacks it."""
    if isolation != Container.name:
        return THIS_MACHINE
    try:
        engine, name = Container().engine(), Container().image
    except SandboxError as error:
        raise SandboxError(f"{error} {Container().remedy}") from error
    return _image(engine, name)


def image_command(*pip_packages: str) -> str:
    """The command that builds the image with further Python libraries."""
    build = " ".join([IMAGE_COMMAND, *(f"--pip {shlex.quote(package)}" for package in pip_packages)])
    return f"{build} && unset {IMAGE_VARIABLE}" if os.environ.get(IMAGE_VARIABLE) else build


@cache
def _image(engine: str, name: str) -> Image:
    words = [engine, "image", "inspect", "--format={{.Id}}", "--", name]
    try:
        done = subprocess.run(words, input="", capture_output=True, text=True, timeout=_ANSWER_S, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _unexamined(name, str(error)) from error
    if done.returncode:
        raise _unexamined(name, done.stderr)
    return Image(done.stdout.strip(), name, engine)


@cache
def _answer(image: Image, question: str) -> Any:
    asker = _asker(image, os.getpid())
    return build_cache.built(build_cache.digest(image.id, asker.source, question), lambda: asker.ask(question))


class _Asker:
    """One container takes a run of questions, since starting it costs far more than an answer."""

    def __init__(self, image: Image) -> None:
        self._image, self._lock = image, threading.Lock()
        self._client: subprocess.Popen[bytes] | None = None
        self.source = Path(questions.__file__).read_text("utf-8")

    def ask(self, question: str) -> Any:
        with self._lock:
            for _ in range(2):  # The first container may have ended for want of questions.
                client, self._client, printed = self._client or self._start(), None, ""
                assert client.stdin and client.stdout
                with suppress(BrokenPipeError):
                    client.stdin.write(f"{question}\n".encode())
                for line in (line.decode(errors="replace") for line in client.stdout):
                    if line.startswith(questions.ANSWER):
                        self._client = client
                        return json.loads(line.removeprefix(questions.ANSWER))
                    printed += line
                client.communicate()
        raise _unexamined(self._image.name, printed)

    def _start(self) -> subprocess.Popen[bytes]:
        words = [*run_words(self._image.engine), "--tmpfs=/tmp", "--user=65534:65534"]
        words += ["--entrypoint=python3", self._image.id, "-I", "-c", self.source]
        pipe = subprocess.PIPE  # Its input ends when this process does, and the container with it.
        return subprocess.Popen(
            words, bufsize=0, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, start_new_session=True
        )


@cache
def _asker(image: Image, pid: int) -> _Asker:
    """A forked process must not use its parent's."""
    return _Asker(image)


def _unexamined(image: str, why: str) -> SandboxError:
    why = " ".join(why.split())[-300:].rstrip(".") or "the engine gave no reason"
    return SandboxError(f"The image {image} cannot be examined: {why}. {Container().remedy}")
