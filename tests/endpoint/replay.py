"""A loopback server that replays replies recorded from the real endpoint. Import the `replay` fixture to use it."""

import copy
import json
import os
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

TASKS = Path(__file__).with_name("tasks.jsonl")
RECORDED = Path(__file__).with_name("recorded.jsonl")
KEY = "local-test"


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        return self.body["prompt"] if "prompt" in self.body else self.body["messages"][-1]["content"]

    @property
    def is_rating(self):
        return "How likely" in self.prompt


@dataclass
class Answer:
    status: int
    body: object  # text is sent as it is, and anything else as JSON
    headers: dict = field(default_factory=dict)
    cut: str = ""  # "connection" hangs up halfway; "json" sends half, and calls it the whole


def error(status, message, headers=None, **fields):
    return Answer(status, {"error": {"code": status, "message": message, **fields}}, headers or {})


class Replay(ThreadingHTTPServer):
    """`faults` answer the next requests, one each, and `rule` the rest. Both are functions of the request."""

    def handle_error(self, request, client_address):
        """A test may kill the client in the middle of a request."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.recordings = [json.loads(line) for line in RECORDED.read_text(encoding="utf-8").splitlines()]
        self.requests, self.faults, self.rule = [], [], self.recorded
        self.closing = threading.Event()
        self._lock = threading.Lock()

    def recorded(self, request):
        """The reply to this prompt and seed, or failing that, to this prompt."""
        if request.headers.get("authorization") != f"Bearer {KEY}":
            return self.recorded_error(401)
        fitting = [one for one in self.recordings if (one["path"], one["prompt"]) == (request.path, request.prompt)]
        if not fitting:
            return error(400, "This prompt was not recorded. Run tests/endpoint/record.py")
        best = max(fitting, key=lambda one: one["seed"] == request.body.get("seed"))
        return Answer(best["status"], copy.deepcopy(best["body"]))

    def recorded_error(self, status):
        """401 is a wrong key, 400 a prompt that is too long, and 404 a wrong path."""
        return next(Answer(status, one["body"]) for one in self.recordings if one["status"] == status)

    def saying(self, text, finish_reason="stop"):
        return Answer(200, {"choices": [{"message": {"content": text}, "finish_reason": finish_reason}]})

    def cut(self, how):
        return lambda request: Answer(200, self.recorded(request).body, cut=how)

    def hang(self, request):
        self.closing.wait()
        return error(503, "Shutting down")

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            rule = self.faults.pop(0) if self.faults else self.rule
        return rule if isinstance(rule, Answer) else rule(request)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.answer(Request(self.path, headers, body))
        whole = (answer.body if isinstance(answer.body, str) else json.dumps(answer.body)).encode()
        sent = whole[: len(whole) // 2] if answer.cut else whole
        length = len(sent if answer.cut == "json" else whole)
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for name, value in {"Content-Type": "application/json", "Content-Length": length, **answer.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(sent)

    def log_message(self, *_):
        pass


@pytest.fixture
def replay(monkeypatch):
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with Replay() as server:
        yield server
