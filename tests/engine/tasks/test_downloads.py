import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.tasks.downloads import BENCHMARKS, Benchmark, rows_digest
from fuzzeval.engine.tasks.sources import load_tasks

PUBLIC = Path(__file__).resolve().parents[4] / "shared" / "data" / "benchmarks"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(self.server.body) + self.server.withheld))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch, write, row):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.withheld = 0, 200, 0
        server.body = gzip.compress(json.dumps(row(), sort_keys=True, separators=(",", ":")).encode())
        server.url = f"http://127.0.0.1:{server.server_port}/Mine.jsonl.gz"
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setitem(BENCHMARKS, "humaneval", Benchmark(server.url, rows_digest(write("known", row()))))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_name_downloads_once_with_progress(server):
    progress = []
    for _ in range(2):
        (task,) = load_tasks(["HumanEval"], on_download=lambda *report: progress.append(report)).tasks
    assert (server.requests, task.origin) == (1, "Mine.jsonl.gz, line 1")
    assert progress[-1] == ("humaneval", len(server.body), len(server.body))


def test_the_data_folder_comes_first(server, write, row, monkeypatch):
    write("data/Mine.jsonl.gz", row("Own/1"))
    monkeypatch.setenv("FUZZEVAL_DATA", "data")
    assert (load_tasks(["humaneval"]).tasks[0].id, server.requests) == ("Own/1", 0)


@pytest.mark.parametrize(
    ("fault", "value", "message"),
    [
        ("status", 404, "could not be downloaded"),
        ("withheld", 9, "connection ended"),
        ("body", b"<html>Sign in</html>", "expected tasks"),
        ("body", b'{"task_id": "Other/1"}', "expected tasks"),
    ],
)
def test_a_failed_download_says_what_to_do_and_leaves_nothing(server, fault, value, message):
    setattr(server, fault, value)
    with pytest.raises(InputError, match=f"{message}.*{server.url}.*FUZZEVAL_DATA"):
        load_tasks(["humaneval"])
    assert not [path for path in Path("cache").rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("name", "count"), [("humaneval", 164), ("mbpp", 427), ("mbpp-full", 974), ("humaneval+", 164), ("mbpp+", 378)]
)
def test_the_public_benchmarks_match_their_digests_and_load_whole(name, count):
    path = PUBLIC / BENCHMARKS[name].file_name
    if not path.exists():
        pytest.skip("../shared/data is absent")
    assert rows_digest(path) == BENCHMARKS[name].digest
    loaded = load_tasks([str(path)])
    assert (len(loaded.tasks), loaded.problems) == (count, ())
    assert all(task.entry_point in task.reference and task.entry_point in task.base_tests for task in loaded.tasks)


@pytest.mark.parametrize("name", ["leetcode", "bigcodebench", "classeval"])
def test_a_benchmark_with_no_digest_must_have_all_its_rows(server, monkeypatch, row, name):
    monkeypatch.setitem(BENCHMARKS, name, Benchmark(server.url, rows=(count := BENCHMARKS[name].rows)))
    with pytest.raises(InputError, match="expected tasks"):
        load_tasks([name])
    server.body = json.dumps([row(f"Mine/{number}") for number in range(count)]).encode()
    assert len(load_tasks([name]).tasks) == count
