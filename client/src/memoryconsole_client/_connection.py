"""Runs steps over HTTP, with retries and within a deadline."""

import asyncio
import contextvars
import json
import random
import threading
import time
import uuid
from collections.abc import Generator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from typing import Any, cast

import httpx

from memoryconsole_client._errors import Error, RateLimited, Unavailable, refusal
from memoryconsole_client._steps import Request, Steps, T

FIRST_PAUSE, LONGEST_PAUSE = 0.2, 5.0
NOTHING_DONE = ("rate_limited", "overloaded")
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
FAILURES = (httpx.RequestError, TimeoutError)

# Loading the certificates is slow, and an adapter may make a client for each conversation.
_certificates = cache(httpx.create_ssl_context)


@dataclass(frozen=True)
class Attempt:
    pause: float
    request: httpx.Request
    seconds: float


Attempts = Generator[Attempt, httpx.Response | Exception, T]


class Pools:
    """Open connections: a pool for blocking calls, and one for each event loop."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._blocking: httpx.Client | None = None
        self._by_loop: dict[asyncio.AbstractEventLoop, httpx.AsyncClient] = {}

    def blocking(self) -> httpx.Client:
        with self._lock:
            self._blocking = self._blocking or httpx.Client(verify=_certificates())
            return self._blocking

    def of_this_loop(self) -> httpx.AsyncClient:
        loop = asyncio.get_running_loop()
        with self._lock:
            if loop not in self._by_loop:
                self._by_loop = {k: v for k, v in self._by_loop.items() if not k.is_closed()}
                self._by_loop[loop] = httpx.AsyncClient(verify=_certificates())
            return self._by_loop[loop]

    def close(self) -> None:
        with self._lock:
            pool, self._blocking = self._blocking, None
        if pool:
            pool.close()

    async def aclose(self) -> None:
        self.close()
        with self._lock:
            pool = self._by_loop.pop(asyncio.get_running_loop(), None)
        if pool:
            await pool.aclose()


@dataclass(frozen=True, kw_only=True)
class Connection:
    url: str
    key: str = field(repr=False)
    deadline: float
    timeout: float
    retries: int
    by_model: bool = False
    # The id of the subject that it acts as, percent-encoded.
    person: str = ""
    pools: Pools = field(default_factory=Pools)

    def run(self, steps: Steps[T]) -> T:
        attempts = self._attempts(steps)
        try:
            attempt = next(attempts)
            while True:
                time.sleep(attempt.pause)
                attempt = attempts.send(self._send(attempt))
        except StopIteration as done:
            return cast(T, done.value)

    async def arun(self, steps: Steps[T]) -> T:
        attempts = self._attempts(steps)
        try:
            attempt = next(attempts)
            while True:
                await asyncio.sleep(attempt.pause)
                attempt = attempts.send(await self._asend(attempt))
        except StopIteration as done:
            return cast(T, done.value)

    def _send(self, attempt: Attempt) -> httpx.Response | Exception:
        # httpx times each read, so an answer that trickles in would outlast any timeout.
        # Waiting on another thread bounds the whole exchange, the name's look-up included.
        pool, answer = self.pools.blocking(), Future[httpx.Response]()

        def exchange() -> None:
            try:
                answer.set_result(pool.send(attempt.request))
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(
            target=contextvars.copy_context().run, args=[exchange], daemon=True
        ).start()
        try:
            return answer.result(attempt.seconds)
        except FAILURES as failure:
            return failure

    async def _asend(self, attempt: Attempt) -> httpx.Response | Exception:
        try:
            async with asyncio.timeout(attempt.seconds):
                return await self.pools.of_this_loop().send(attempt.request)
        except FAILURES as failure:
            return failure

    def _attempts(self, steps: Steps[T]) -> Attempts[T]:
        """Each answer goes back into the steps, and each error is raised inside them."""
        ends = time.monotonic() + self.deadline
        try:
            request = next(steps)
            while True:
                try:
                    answer = yield from self._with_retries(request, ends)
                except Error as error:
                    request = steps.throw(error)
                else:
                    request = steps.send(answer)
        except StopIteration as done:
            return cast(T, done.value)

    def _with_retries(self, request: Request, ends: float) -> Attempts[Any]:
        built, pause = self._build(request), 0.0
        failure = Unavailable(f"The deadline of {self.deadline:g} seconds has passed.")
        for number in range(self.retries + 1):
            if (seconds := min(self.timeout, ends - time.monotonic() - pause)) <= 0:
                break
            built.extensions = {"timeout": httpx.Timeout(seconds).as_dict()}
            outcome = yield Attempt(pause, built, seconds)
            pause = min(FIRST_PAUSE * 2**number, LONGEST_PAUSE) * random.uniform(0.5, 1)
            if isinstance(outcome, Exception):
                failure = Unavailable(f"No answer from {built.url.host}: {_cause(outcome)}.")
                failure.__cause__ = outcome
            elif outcome.is_server_error or outcome.status_code == httpx.codes.TOO_MANY_REQUESTS:
                failure = _unavailable(outcome)
                # On top of the random pause, or callers told to wait would all return at once.
                pause += _retry_after(outcome)
            else:
                return _read(outcome)
            undone = isinstance(outcome, NEVER_SENT) or failure.code in NOTHING_DONE
            if not (request.repeatable or undone):
                break
        raise failure

    def _build(self, request: Request) -> httpx.Request:
        headers = {"Authorization": f"Bearer {self.key}", "User-Agent": "memoryconsole-client"}
        if request.method != "GET":
            headers["Idempotency-Key"] = request.idempotency_key
            headers["Content-Type"] = "application/json"
        if request.version is not None:
            headers["If-Match"] = f'"{request.version}"'
        if self.by_model:
            headers["Memory-Caller"] = "model"
        if self.person:
            headers["Memory-Person"] = self.person
        return httpx.Request(
            request.method,
            f"{self.url}/api/v1/{request.path}",
            params={name: value for name, value in request.query.items() if value is not None},
            headers=headers,
            content=None if request.body is None else json.dumps(request.body, default=_plain),
        )


def _plain(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"A {type(value).__name__} cannot be sent as JSON.")


def _cause(failure: Exception) -> str:
    if isinstance(failure, TimeoutError | httpx.TimeoutException):
        return "it took too long"
    return str(failure).rstrip(".") or type(failure).__name__


def _media_type(response: httpx.Response) -> str:
    return str(response.headers.get("Content-Type", "")).partition(";")[0]


def _problem(response: httpx.Response) -> dict[str, Any] | None:
    """The server's own account of an error, and not a proxy's."""
    with suppress(ValueError):
        if isinstance(body := response.json(), dict) and {"code", "detail"} <= body.keys():
            return body
    return None


def _retry_after(response: httpx.Response) -> int:
    with suppress(KeyError, ValueError):
        return max(int(response.headers["Retry-After"]), 0)
    return 0


def _unavailable(response: httpx.Response) -> Unavailable:
    status = response.status_code
    problem = _problem(response) or {"status": status, "detail": response.reason_phrase}
    detail = f"The server answered {status}: {problem['detail']}"
    if problem.get("code") != "rate_limited":
        return Unavailable(detail, problem)
    limited = RateLimited(detail, problem)
    limited.retry_after = _retry_after(response)
    return limited


def _read(response: httpx.Response) -> Any:
    if response.status_code == httpx.codes.NO_CONTENT:
        return None
    if response.is_success and _media_type(response) == "application/zip":
        return response.content
    if response.is_success:
        with suppress(ValueError):
            return response.json()
    elif problem := _problem(response):
        raise refusal(response.status_code, problem)
    raise Error(
        f"{response.url.host} answered {response.status_code} {response.reason_phrase}, and not "
        "as Memory Console does. Check the URL, and any proxy on the way.",
        {"status": response.status_code},
    )
