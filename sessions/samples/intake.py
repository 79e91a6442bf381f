"""Taking samples in: reading whole files before any work, matching them to tasks, and storing their programs."""

from __future__ import annotations

import hashlib
import itertools
import pickle
import tempfile
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from fuzzeval.engine.certify.confidence import measures
from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files.json_values import dump_json
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.samples.extract import Extracted, extract
from fuzzeval.engine.samples.reader import Sample, match_task, read_samples
from fuzzeval.sessions.samples.model_names import model_names
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.store.queries import programs
from fuzzeval.sessions.store.session import Store

Item = TypeVar("Item")

NOT_STORED = 0  # in place of a sample's id
_CHUNK = 500  # Samples in memory, and in one transaction, at a time.


class SampleFiles(AbstractContextManager["SampleFiles"]):
    """Some files' samples, in order, kept on disk: a pipe cannot be read twice, and a file may change meanwhile."""

    def __init__(self, paths: Sequence[Path], field: str = "", store: Store | None = None) -> None:
        """`store` is the session that they are for, whose models new files must not be taken for."""
        self.paths, self.models = paths, model_names(paths, store)
        self.counts: Counter[str] = Counter()  # by task id as written, in the order met
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115 - nameless, so nobody else can write the pickles
        try:
            for path, model in zip(paths, self.models, strict=True):
                for chunk in _chunks(_identified(read_samples(path, field, model))):
                    self.counts.update(sample.task_id for _, sample in chunk)
                    pickle.dump(chunk, self._spool)
            self._spool.flush()
        except BaseException as error:
            self._spool.raw.close()  # What is still in its buffer may not fit.
            if isinstance(error, OSError):
                raise InputError(f"Cannot keep the samples in {tempfile.gettempdir()}: {error}. Set TMPDIR.") from error
            raise

    def chunks(self) -> Iterator[list[tuple[bytes, Sample]]]:
        """Pairs of a sample's identity and the sample, a few hundred at a time."""
        self._spool.seek(0)
        while self._spool.peek(1):
            yield pickle.load(self._spool)

    def samples(self) -> Iterator[Sample]:
        return (sample for chunk in self.chunks() for _, sample in chunk)

    def match(self, known: Collection[str]) -> dict[str, str]:
        """The key of each id's task, for those that have one among the keys `known`."""
        return {task_id: key for task_id in self.counts if (key := match_task(task_id, known.__contains__)) is not None}

    def possible_keys(self) -> set[str]:
        """Those of all the tasks that the ids could mean, whichever tasks there are."""
        asked: set[str] = set()
        for task_id in self.counts:
            match_task(task_id, lambda key: bool(asked.add(key)))  # type: ignore[func-returns-value]
        return asked

    def __exit__(self, *_: object) -> None:
        self._spool.close()


def _chunks(items: Iterable[Item]) -> Iterator[list[Item]]:
    iterator = iter(items)
    while chunk := list(itertools.islice(iterator, _CHUNK)):
        yield chunk


def _identified(samples: Iterable[Sample]) -> Iterator[tuple[bytes, Sample]]:
    """Equal samples in one file are separate draws. A file given again, or grown since, repeats its identities."""
    chain = hashlib.sha256()
    for sample in samples:
        content = codec.dump((sample.task_id, sample.model, sample.is_completion, sample.text)).encode()
        chain.update(content)
        if "made_by" in sample.fields:  # `generate` numbers its samples, and adds new ones among the old.
            draw = dump_json([sample.fields.get(name) for name in ("sample", "sampling")]).encode()
            yield hashlib.sha256(content + draw).digest()[:16], sample
        else:
            yield chain.digest()[:16], sample


class Intake:
    """Extracts the programs from samples, and stores both."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._task: Callable[[str], tuple[int, Task]] = lru_cache(1024)(
            lambda key: (store.row(key).position, store.given_task(key))
        )
        self._extract: Callable[[str, str, bool, str], Extracted] = lru_cache(1024)(
            lambda key, *sample: extract(self._task(key)[1], *sample)
        )

    def add(
        self, files: SampleFiles, keys: Mapping[str, str], on_chunk: Callable[[int, int], None] | None = None
    ) -> Sequence[int]:
        """Store the samples whose ids are in `keys`. Returns every sample's id in the store, or NOT_STORED."""
        ids = array("q")
        for chunk in files.chunks():
            # Extraction is the slow part, so it stays outside the transaction.
            extracted = [
                self._extract(keys[sample.task_id], sample.text, sample.is_completion, sample.language)
                if sample.task_id in keys
                else None
                for _, sample in chunk
            ]
            with self._store.transaction():
                for (identity, sample), program in zip(chunk, extracted, strict=True):
                    if program is None:
                        ids.append(NOT_STORED)
                    else:
                        position, scores = self._task(keys[sample.task_id])[0], codec.dump(measures(sample.own_fields))
                        ids.append(programs.add_sample(self._store, identity, sample, position, program, scores))
            if on_chunk:
                on_chunk(len(ids), files.counts.total())
        return ids

    def refresh(self) -> None:
        """Extract again for the tasks that have changed, since a completion continues its task's prompt."""
        programs.replace_outdated(self._store, self._extract)
