"""The file that `generate` writes, which is also its only record of what is done."""

from __future__ import annotations

import dataclasses
import fcntl
import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, NamedTuple

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import write_atomically
from fuzzeval.engine.files.names import FileFormat, file_name
from fuzzeval.engine.llm.sampling import Sampling
from fuzzeval.engine.model.task import Task, task_key
from fuzzeval.sessions.outputs import check_writable, is_stream

# Every row starts with this, so even a fragment of one can be told from somebody else's data.
_MARK = {"made_by": "fuzzeval"}
_OPENING = json.dumps(_MARK)[:-1].encode()


class SavedSample(NamedTuple):
    """Where a sample's line is in the file, and whether the reply was cut off and was rated."""

    offset: int
    size: int
    cut_off: bool
    rated: bool


class SampleFile(AbstractContextManager["SampleFile"]):
    """A file of generated samples that is being added to. It is locked, and checked whole before any change."""

    def __init__(self, path: str, model: str, sampling: Sampling, tasks: Sequence[Task]) -> None:
        self.path = path
        self.saved: dict[tuple[str, int], SavedSample] = {}  # by task key and sample number, in the file's order
        self._model, self._sampling = model, dataclasses.asdict(sampling)
        self._digests = {task.key: _digest(sampling.prompt(task).text) for task in tasks}
        name = file_name(path)
        if is_stream(path) or name.compression or name.format not in (None, FileFormat.JSON_LINES):
            raise InputError(f"--out {path} cannot be added to and resumed. Name a plain .jsonl file.")
        check_writable(path)
        self._is_new = not os.path.lexists(path)
        with self._explained():
            self._descriptor = _open_locked(path)
            try:
                self._read()
            except BaseException:
                os.close(self._descriptor)
                raise

    def add(self, task: Task, number: int, fields: Mapping[str, Any]) -> None:
        row = {**_MARK, "task_id": task.id, "model": self._model, "sample": number, **fields}
        row |= {"sampling": self._sampling, "prompt_digest": self._digests[task.key]}
        line = rest = f"{json.dumps(row)}\n".encode()
        with self._explained():
            offset = os.fstat(self._descriptor).st_size
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]
        self.saved[task.key, number] = _saved(row, offset, len(line))

    def put_in_order(self) -> None:
        """The last step. Tasks that this command does not name keep their places."""
        present = dict.fromkeys(key for key, _ in self.saved)
        ours = (key for key in self._digests if key in present)
        rank = {next(ours) if key in self._digests else key: place for place, key in enumerate(present)}
        order = sorted(self.saved, key=lambda sample: (rank[sample[0]], sample[1]))
        with self._explained():
            if order == list(self.saved):
                os.fsync(self._descriptor)
                return
            with write_atomically(self.path) as file:
                for sample in order:
                    file.write(os.pread(self._descriptor, self.saved[sample].size, self.saved[sample].offset))

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            if self._is_new and not os.fstat(self._descriptor).st_size:
                os.unlink(self.path)
        os.close(self._descriptor)

    def _read(self) -> None:
        offset, line = 0, b"\n"
        with open(self._descriptor, "rb", closefd=False) as file:
            for number, line in enumerate(file, 1):
                try:
                    row = json.loads(line)
                except (ValueError, RecursionError):
                    row = None
                if row is None and not line.endswith(b"\n") and _OPENING.startswith(line[: len(_OPENING)]):
                    os.ftruncate(self._descriptor, offset)
                    return
                if line.strip():
                    sample = self._checked(row, f"{self.path}, line {number}")
                    self.saved[sample] = _saved(row, offset, len(line.removesuffix(b"\n")) + 1)
                offset += len(line)
        if not line.endswith(b"\n"):
            os.write(self._descriptor, b"\n")

    def _checked(self, row: Any, place: str) -> tuple[str, int]:
        match row:
            case {"made_by": "fuzzeval", "task_id": str(task_id), "sample": int(number), "sampling": dict(sampling)}:
                key = task_key(task_id)
            case _:
                fix = "Repair or delete that line, or choose" if self.saved else "Choose"
                raise InputError(f"{place} is not a sample that `generate` wrote. {fix} another --out.")
        then, now = {"model": row.get("model"), **sampling}, {"model": self._model, **self._sampling}
        changes = [
            f"{_flag(name, then.get(name))} (now {_flag(name, value)})"
            for name, value in now.items()
            if then.get(name) != value
        ]
        if changes:
            raise InputError(
                f"{place} was sampled with {', '.join(changes)}. Give the same settings to resume, or another --out."
            )
        if key in self._digests and row.get("prompt_digest") != self._digests[key]:
            raise InputError(
                f"{place}: {task_id} had another prompt. Give the same source to resume, or another --out."
            )
        if (key, number) in self.saved:
            raise InputError(f"{place} repeats sample {number} of {task_id}. Delete one, or choose another --out.")
        return key, number

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except BlockingIOError as error:
            raise InputError(f"Another process is writing {self.path}. Wait, or choose another --out.") from error
        except OSError as error:
            raise InputError(
                f"{self.path} cannot be written: {error.strerror}. Check its rights and the free space."
            ) from error


def _open_locked(path: str) -> int:
    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o666)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The last holder may have replaced the file between the two calls.
            if os.path.samestat(os.fstat(descriptor), os.stat(path)):
                return descriptor
        except BaseException:
            os.close(descriptor)
            raise
        os.close(descriptor)


def _saved(row: Mapping[str, Any], offset: int, size: int) -> SavedSample:
    return SavedSample(offset, size, row.get("finish_reason") == "length", row.get("verbalized") is not None)


def _digest(prompt: str) -> str:
    return hashlib.sha256(prompt.encode(errors="backslashreplace")).hexdigest()[:12]


def _flag(name: str, value: object) -> str:
    name = name.replace("_", "-")
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    return f"no --{name}" if value is None else f"--{name} {value}"
