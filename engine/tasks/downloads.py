"""The benchmarks that have names: finding their files, and downloading them once."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import BadRecord, Record, read_records, write_atomically

OnDownload = Callable[[str, int, int | None], None]  # the source's name, bytes done, bytes in all

TIMEOUT_S = 30  # the longest wait for more data, not for the whole download
MAX_BYTES = 64 << 20  # The largest benchmark is a few MiB.


@dataclass(frozen=True, slots=True)
class Benchmark:
    """A named benchmark's address, and how to know its file."""

    url: str
    digest: str = ""  # as `rows_digest` gives it
    rows: int = 0  # Without a digest, a download must hold this many rows, each with a `task_id` and a `test`.

    @property
    def file_name(self) -> str:
        return self.url.rpartition("/")[2]


_MBPP = "https://github.com/google-research/google-research/raw/master/mbpp"
BENCHMARKS = {
    "humaneval": Benchmark(
        "https://github.com/openai/human-eval/raw/master/data/HumanEval.jsonl.gz",
        "53e6de8cb31dc96b8f53510f0ad0d6bbb34c02bf136f16bdcb6065a0964ec973",
    ),
    "mbpp": Benchmark(
        f"{_MBPP}/sanitized-mbpp.json",
        "50c5e5fe8c20f0f45d39cb5f9e6e1b13a277da3ce93fc0a735291302344d96e9",
    ),
    "mbpp-full": Benchmark(
        f"{_MBPP}/mbpp.jsonl",
        "5a5ad324700f92dd78c45606bc57daf6e1b07b013ccfd287e97a21d7d7d358dd",
    ),
    "humaneval+": Benchmark(
        "https://github.com/evalplus/humanevalplus_release/releases/download/v0.1.10/HumanEvalPlus.jsonl.gz",
        "9940113765f726d6d11a096698662984e750c9b7a4e7a4070f102a9dc3ef61dd",
    ),
    "mbpp+": Benchmark(
        "https://github.com/evalplus/mbppplus_release/releases/download/v0.2.0/MbppPlus.jsonl.gz",
        "2eab55984d654d6da20469a32abb95a892c9f4e059709ded465b994aaee53062",
    ),
    "leetcode": Benchmark(
        "https://github.com/newfacade/LeetCodeDataset/raw/9477c14d76dcbdef67d70f0e258ad2c2d4178fec"
        "/data/LeetCodeDataset-v0.3.1-test.jsonl.gz",
        rows=228,
    ),
    "bigcodebench": Benchmark(
        "https://github.com/bigcode-project/bigcodebench-annotation/releases/download/v0.1.1/BigCodeBench.jsonl.gz",
        rows=1140,
    ),
    "classeval": Benchmark("https://github.com/FudanSELab/ClassEval/raw/master/data/ClassEval_data.json", rows=100),
}


def rows_digest(path: Path) -> str:
    """SHA-256 of the parsed rows, which white space, key order and compression do not change."""
    import hashlib

    digest = hashlib.sha256()
    for record in read_records(path):
        if isinstance(record, BadRecord):
            raise InputError(record.message)
        digest.update(json.dumps(record.value, sort_keys=True).encode() + b"\n")
    return digest.hexdigest()


def _is_file_of(benchmark: Benchmark, path: Path) -> bool:
    if benchmark.digest:
        return rows_digest(path) == benchmark.digest
    are_tasks = [isinstance(row, Record) and row.get("task_id") and row.get("test") for row in read_records(path)]
    return len(are_tasks) == benchmark.rows and all(are_tasks)


def locate(name: str, on_download: OnDownload | None = None) -> Path:
    """The benchmark's file: in FUZZEVAL_DATA, else in the user's cache, downloaded if need be."""
    benchmark = BENCHMARKS[name]
    if folder := os.environ.get("FUZZEVAL_DATA"):
        for file_name in (benchmark.file_name, benchmark.file_name.removesuffix(".gz")):  # Browsers unpack.
            if os.path.isfile(own := Path(os.path.expanduser(folder), file_name)):
                return own

    import platformdirs

    cached = platformdirs.user_cache_path("fuzzeval") / "benchmarks" / benchmark.file_name
    if not os.path.isfile(cached):
        _download(name, cached, on_download)
    return cached


def _download(name: str, target: Path, on_download: OnDownload | None) -> None:
    import http.client
    import tempfile

    benchmark = BENCHMARKS[name]
    folder = os.environ.get("FUZZEVAL_DATA")
    elsewhere = f"in {folder} (FUZZEVAL_DATA)" if folder else "in a folder that FUZZEVAL_DATA names"
    by_hand = f"Fetch {benchmark.url} yourself, and save it as {target} or {elsewhere}."
    with write_atomically(target) as file, tempfile.NamedTemporaryFile(dir=target.parent) as received:
        try:
            _fetch(name, received.file, on_download)
        except (OSError, http.client.HTTPException) as error:
            reason = getattr(error, "reason", None) or error
            raise InputError(
                f"{name} could not be downloaded ({reason}). {by_hand} The source `demo` needs no network."
            ) from error
        try:
            matches = _is_file_of(benchmark, Path(received.name))
        except (InputError, ValueError, TypeError):
            matches = False
        if not matches:
            raise InputError(
                f"The download of {name} does not hold the expected tasks, and was discarded. "
                f"A proxy may have answered, or the file has changed. {by_hand}"
            )
        received.seek(0)
        file.write(received.read())


def _fetch(name: str, file: IO[bytes], on_download: OnDownload | None) -> None:
    from urllib.request import urlopen

    report = on_download or (lambda name, done, total: None)
    report(name, 0, None)
    with urlopen(BENCHMARKS[name].url, timeout=TIMEOUT_S) as response:
        done, total = 0, response.length
        while chunk := response.read1(1 << 16):
            done += file.write(chunk)
            if done > MAX_BYTES:
                raise OSError(f"the server sent over {MAX_BYTES >> 20} MiB")
            report(name, done, total)
    if total is not None and done < total:
        raise OSError(f"the connection ended after {done:,} of {total:,} bytes")
    file.flush()
