"""Keeping tasks in a temporary file, so that a source of any size can be checked before a session is made."""

from __future__ import annotations

import os
import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from typing import Any

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.task import Task


class Spool(MutableMapping[str, Task]):
    """A mapping of tasks that is kept in a temporary file."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - nameless, so nobody else can write the pickles
        weakref.finalize(self, self._file.raw.close)  # Closing the buffer would try a failed write again.
        self._places: dict[str, tuple[int, int]] = {}  # the offset and the size

    def __setitem__(self, key: str, task: Task) -> None:
        try:
            self._places[key] = self._file.seek(0, os.SEEK_END), self._file.write(pickle.dumps(task))
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"Cannot keep the tasks in {tempfile.gettempdir()}: {error.strerror}. Set TMPDIR."
            ) from error

    def __getitem__(self, key: str) -> Task:
        """Threads and forks may read at once, since this leaves the file's position alone."""
        offset, size = self._places[key]
        task: Task = pickle.loads(os.pread(self._file.fileno(), size, offset))
        return task

    def __contains__(self, key: object) -> bool:
        return key in self._places

    def __delitem__(self, key: str) -> None:
        del self._places[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


class Fetched(Sequence[Task]):
    """A list that fetches each task when it is reached."""

    def __init__(self, keys: Sequence[Any], fetch: Callable[[Any], Task]) -> None:
        self._keys, self._fetch = keys, fetch

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: Any) -> Any:
        return Fetched(self._keys[index], self._fetch) if isinstance(index, slice) else self._fetch(self._keys[index])
