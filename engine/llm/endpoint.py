"""One model at one OpenAI-compatible address. Importing this needs the `openai` extra, and takes about a second."""

from __future__ import annotations

import json
import os
import random
import re
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import Any, Self
from urllib.parse import urlsplit

from fuzzeval.engine.errors import InputError, needs_extra
from fuzzeval.engine.llm.dialect import Dialect, settings_named
from fuzzeval.engine.llm.errors import EndpointError, Refused, RequestFailed, TooLong
from fuzzeval.engine.llm.reply import Reply, read_reply

with needs_extra("openai", "Asking a model"):
    import openai

_USUAL_KEY_ENV = "OPENAI_API_KEY"
_CONNECT_S = 10
_FIRST_WAIT_S = 0.5
_LONGEST_BACKOFF_S = 30
_LONGEST_RETRY_AFTER_S = 600  # A longer wait is a daily limit, which is better resumed than slept through.
_QUOTED_CHARS = 300
_TOO_LONG = re.compile(r"(?i)context[ _](length|size|window)|maximum (model )?length|too (long|many tokens)")
_GAVE_UP = ("error", "abort", "aborted", "insufficient_system_resource")  # finish reasons
_ADDRESS_FIX = "Check --base-url, which usually ends in /v1."


class _Passing(Exception):
    """A temporary failure, which is worth retrying."""

    def __init__(self, what: str, fix: str, kind: type[EndpointError], wait_s: float | None = None) -> None:
        self.what, self.fix, self.kind, self.wait_s = what, fix, kind, wait_s


class Endpoint:
    """A client for one model at one address. Threads may share it. Every failure is an EndpointError."""

    def __init__(
        self,
        base_url: str,
        model: str,
        *,
        key_env: str | None = None,
        retries: int = 6,
        timeout_s: float = 600,
        on_retry: Callable[[str, float], None] = lambda what, wait_s: None,
        optional: Collection[str] = (),
    ) -> None:
        """`key_env` names the variable that holds the key. Only the usual one, OPENAI_API_KEY, may be unset.

        `optional` names the sampling settings to leave out if the model refuses them.
        """
        self.base_url, self.model = _checked(base_url), model
        self._key_env = _USUAL_KEY_ENV if key_env is None else key_env
        self._key = _key_in(self._key_env)
        self._retries, self._timeout_s, self._on_retry = retries, timeout_s, on_retry
        self._closed = threading.Event()
        self._optional, self._dialect = optional, Dialect()
        local = re.match(r"(?i)http://(localhost|127(\.\d+){3}|\[::1\])([:/]|$)", self.base_url)
        with _without_openai_variables():
            self._client = openai.OpenAI(
                base_url=self.base_url,
                api_key=self._key or "none",  # The client insists on one.
                timeout=openai.Timeout(timeout_s, connect=min(timeout_s, _CONNECT_S)),
                max_retries=0,  # Its own retries miss cut-off JSON, and cannot be cancelled.
                # Prompts go only where the user said: not after a redirect, nor to a proxy in place of this machine.
                http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=not local),
            )
        # The client imports these on first use, which is not safe from several threads at once.
        self._chat = self._client.chat.completions.with_raw_response
        self._completions = self._client.completions.with_raw_response

    def chat(self, prompt: str, *, max_tokens: int, logprobs: bool = False, **settings: Any) -> Reply:
        """The reply to one message. `settings` have the API's names, and one that is None is left to the server."""
        request = {"messages": [{"role": "user", "content": _encodable(prompt)}], "max_tokens": max_tokens, **settings}
        if logprobs:
            request |= {"logprobs": True, "top_logprobs": 1}  # llama.cpp takes none to mean 20, and 0 to mean off.
        return self._ask(self._chat.create, request)

    def complete(self, prompt: str, *, logprobs: bool = False, stop: Sequence[str] = (), **settings: Any) -> Reply:
        """How a base model continues the text. `settings` are as for `chat`."""
        request = {"prompt": _encodable(prompt), "logprobs": 1 if logprobs else None, "stop": list(stop) or None}
        return self._ask(self._completions.create, request | settings)

    def left_out(self, name: str, value: float) -> bool:
        """Whether the model has refused this optional setting, so that requests go without it."""
        return (name, value) in self._dialect.refused

    def close(self) -> None:
        """Also ends the retries of other threads."""
        self._closed.set()
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(self, create: Callable[..., Any], request: Mapping[str, Any]) -> Reply:
        given = {name: value for name, value in request.items() if value is not None}
        dialect = known = self._dialect
        while True:
            sent = dialect.worded(given)
            try:
                reply = self._with_retries(create, sent)
            except Refused as error:
                if isinstance(error, TooLong) or not (other := dialect.after(error.said, sent, self._optional)):
                    raise
                dialect = other
                continue
            # Only a rewording that worked is kept: a refusal may be of the prompt, and say nothing about the model.
            if dialect is not known:
                self._dialect = replace(dialect, refused=dialect.refused | self._dialect.refused)
            return reply

    def _with_retries(self, create: Callable[..., Any], request: Mapping[str, Any]) -> Reply:
        tries = 0
        while not self._closed.is_set():
            tries += 1
            try:
                return self._try(create, request)
            except _Passing as failure:
                if tries > self._retries:
                    how_often = f" Tried {tries} times." if tries > 1 else ""
                    raise failure.kind(f"{self.base_url} {failure.what}.{how_often} {failure.fix}") from None
                backoff_s = min(_LONGEST_BACKOFF_S, _FIRST_WAIT_S * 2 ** min(tries - 1, 10)) * random.uniform(0.75, 1)
                wait_s = backoff_s if failure.wait_s is None else failure.wait_s
                if not self._closed.is_set():
                    self._on_retry(failure.what, wait_s)
                self._closed.wait(wait_s)
        raise EndpointError(f"The connection to {self.base_url} was closed.")

    def _try(self, create: Callable[..., Any], request: Mapping[str, Any]) -> Reply:
        # The client's errors are not kept as causes, because they can quote the key and a traceback would show them.
        try:
            body = create(model=self.model, **request).http_response.text
        except openai.APIStatusError as error:
            response = error.response
            raise self._failure(response.status_code, response.text, response.headers, request) from None
        except openai.APIConnectionError as error:
            raise self._lost(error) from None
        try:
            document = json.loads(body)
        except (ValueError, RecursionError):
            if body.lstrip()[:1] in ("{", ""):
                raise _Passing("sent a cut-off reply", "Check the server's log.", RequestFailed) from None
            document = None
        reply = read_reply(document)
        if reply is None and isinstance(document, dict) and isinstance(fault := document.get("error"), dict):
            # A gateway that has sent its 200 can only report a failure in the body.
            raise self._failure(code if isinstance(code := fault.get("code"), int) else 500, body, {}, request)
        if reply is None and isinstance(document, dict) and document.get("choices", True) in ([], None):
            raise _Passing("sent a reply with no choices", "Check the server's log, or raise --retries.", RequestFailed)
        if reply is None:
            raise EndpointError(
                f"{self.base_url} did not answer as OpenAI's API does: {self._quote(body)}. {_ADDRESS_FIX}"
            )
        if reply.finish_reason in _GAVE_UP:
            raise _Passing("gave up in the middle of a reply", "Check the server's log.", RequestFailed)
        if reply.tokens is None and request.get("logprobs"):
            raise self._no_logprobs("")
        return reply

    def _lost(self, error: openai.APIConnectionError) -> _Passing:
        # By name, since the client's versions build on different HTTP packages.
        unreached = type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError")
        why = self._quote(str(error.__cause__ or error))
        if unreached:
            return _Passing(f"cannot be reached: {why}", "Start the server, or correct --base-url.", EndpointError)
        if isinstance(error, openai.APITimeoutError):
            fix = "Raise --timeout, or lower --concurrency."
            return _Passing(f"did not answer within {self._timeout_s:g} s", fix, RequestFailed)
        return _Passing(f"dropped the connection: {why}", "Check the server's log.", RequestFailed)

    def _failure(self, status: int, body: str, headers: Mapping[str, str], request: Mapping[str, Any]) -> Exception:
        what = f"answered {status}: {self._quote(_message_in(body))}"
        said = f"{self.base_url} {what}."
        if 300 <= status < 400:
            target = self._quote(headers.get("location", ""))
            return EndpointError(f"{self.base_url} redirects to {target}. If you trust it, correct --base-url.")
        if status == 401:  # Its text is left out, since it often shows a part of the key.
            fault = (
                f"refused the key in {self._key_env}" if self._key else f"needs a key, and {self._key_env} is not set"
            )
            return EndpointError(f"{self.base_url} {fault}. Set that variable, or name another with --api-key-env.")
        if status == 402 or "insufficient_quota" in body:
            return EndpointError(f"{said} Check the account's credit.")
        if status != 429 and (status == 413 or _TOO_LONG.search(body)):
            return TooLong(f"{said} Lower --max-tokens, or serve the model with a longer context.")
        if status in (408, 409, 429) or status >= 500:
            wait_s = _retry_after_s(headers)
            if wait_s is not None and wait_s > _LONGEST_RETRY_AFTER_S:
                return EndpointError(f"{said} It asks for a wait of {wait_s / 60:,.0f} minutes. Try again then.")
            if status == 429:
                return _Passing(what, "Lower --concurrency, or raise --retries.", EndpointError, wait_s)
            return _Passing(what, "Check the server's log, or raise --retries.", RequestFailed, wait_s)
        if request.get("logprobs") and re.search(r"(?i)log.?prob", _message_in(body)):
            return self._no_logprobs(f" (it {what})")
        if re.search(r"(?i)model_not_found|(unknown|invalid) model|model\b.{0,200}not (exist|found)", body):
            return EndpointError(f"{said} It has no model {self.model!r} for you. Correct --model.")
        if status == 403:
            return EndpointError(f"{said} Check that the key in {self._key_env} may use {self.model!r}.")
        if status in (404, 405):
            return EndpointError(f"{said} {_ADDRESS_FIX}")
        message = _message_in(body)
        flags = " and ".join(f"--{name.replace('_', '-')}" for name in settings_named(message, request))
        fix = f"Change {flags}, or leave it out." if flags else "Change the setting that it names."
        return Refused(f"{said} {fix}", self._without_key(message))

    def _no_logprobs(self, detail: str) -> EndpointError:
        return EndpointError(
            f"{self.base_url} gives no log-probabilities for {self.model!r}{detail}. Add --no-logprobs to go without. "
            "Such samples can be graded, but not scored by their tokens."
        )

    def _without_key(self, text: str) -> str:
        for spelling in (self._key, json.dumps(self._key)[1:-1], self._key.replace("/", r"\/")) if self._key else ():
            text = text.replace(spelling, "[key]")
        return text

    def _quote(self, text: str) -> str:
        text = " ".join(self._without_key(text).split()).rstrip(".")
        return text[:_QUOTED_CHARS] + ("…" if len(text) > _QUOTED_CHARS else "") or "(nothing)"


def _checked(base_url: str) -> str:
    """The messages do not repeat the address, which may hold a secret."""
    base_url = base_url.strip()
    with suppress(ValueError):
        parts = urlsplit(base_url)
        if "@" in parts.netloc or "?" in base_url or "#" in base_url:
            raise InputError("--base-url cannot hold a user, a password or a query. Put a key in OPENAI_API_KEY.")
        plain = re.fullmatch(r"[!-~]+", base_url) and (parts.hostname or "").encode("idna")
        if plain and parts.scheme in ("http", "https") and parts.port != 0:
            return re.sub(r"(/chat)?/completions$", "", base_url.rstrip("/"))
    raise InputError("--base-url is not a web address. Give one like http://127.0.0.1:8000/v1.")


def _key_in(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key and variable != _USUAL_KEY_ENV:  # Not repeated, in case it is the key itself.
        raise InputError("--api-key-env names no variable that is set. Export the key, and give the variable's name.")
    if not re.fullmatch(r"[ -~]*", key):
        raise InputError(f"The key in {variable} holds a line break or a character that is not ASCII. Copy it again.")
    return key


@contextmanager
def _without_openai_variables() -> Iterator[None]:
    """The client would send any endpoint the organisation, project and headers that are meant for OpenAI."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OPENAI_")}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _message_in(body: str) -> str:
    with suppress(ValueError, AttributeError, RecursionError):
        document = json.loads(body)
        document = document[0] if isinstance(document, list) and document else document  # Gemini's is in a list.
        fault = document.get("error") or document
        return fault if isinstance(fault, str) else str(fault.get("message") or fault.get("detail") or body)
    return body


def _retry_after_s(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", value):
        return float(value)
    with suppress(ValueError, OverflowError):
        if (wait_s := parsedate_to_datetime(value).timestamp() - time.time()) > 0:
            return wait_s
    return None
