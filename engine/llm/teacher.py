"""Asking a teacher model many things at once."""

from __future__ import annotations

import hashlib
import json
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fuzzeval.engine.llm.endpoint import Endpoint


class Teacher:
    """A model that is asked for tests, rules or checkers."""

    def __init__(self, endpoint: Endpoint, *, max_tokens: int, concurrency: int, seed: int) -> None:
        self._endpoint, self._max_tokens, self._seed, self.concurrency = endpoint, max_tokens, seed, concurrency
        self.model = endpoint.model
        self._asked: SimpleQueue[tuple[str, Mapping[str, Any], Future[str]] | None] = SimpleQueue()
        for _ in range(concurrency):  # Daemons, so that Ctrl+C does not wait for a reply.
            threading.Thread(target=self._serve, daemon=True).start()

    def digest(self, prompt: str, response_format: Mapping[str, Any]) -> bytes:
        """Of all that the reply depends on."""
        parts = (self.model, self._max_tokens, self._seed, response_format, prompt)
        return hashlib.sha256(json.dumps(parts, separators=(",", ":")).encode()).digest()[:16]

    def ask(self, prompt: str, response_format: Mapping[str, Any]) -> Future[str]:
        """The future fails with an EndpointError."""
        reply: Future[str] = Future()
        self._asked.put((prompt, response_format, reply))
        return reply

    def close(self) -> None:
        for _ in range(self.concurrency):
            self._asked.put(None)
        self._endpoint.close()

    def _serve(self) -> None:
        while asked := self._asked.get():
            prompt, response_format, future = asked
            try:
                reply = self._endpoint.chat(
                    prompt, max_tokens=self._max_tokens, temperature=0, seed=self._seed, response_format=response_format
                )
                future.set_result(reply.text)
            except Exception as error:
                future.set_exception(error)
