"""Gunicorn's worker, with a limit on the requests that wait for a thread.

Gunicorn's own threads only read a request's headers. They hand it to a few others, which hold the
database connections, or else refuse it. So a refusal and /readyz wait behind no other request.

Gunicorn imports this before Django is set up.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from time import monotonic
from typing import Any

from gunicorn.workers.gthread import ThreadWorker

THREADS = 8
# This many may always wait, however slow the requests before them are.
ORDINARY_LINE = 16
# More may join them, up to the longest line, unless the first has waited for this long.
STALLED_SECONDS = 2
LONGEST_LINE = 120
# One for each request in either pool, and some to refuse the rest.
READERS = (THREADS + LONGEST_LINE) + (1 + ORDINARY_LINE) + 32

# Tells `middleware.refuse_overload` to answer 503.
refusing = ContextVar("refusing", default=False)


class Pool:
    """Threads, and the line of requests that wait for them."""

    def __init__(self, threads: int, longest_line: int) -> None:
        self._threads, self._longest_line = threads, longest_line
        self._executor = ThreadPoolExecutor(threads, "request")
        self._lock = threading.Lock()
        self._arrivals: list[float] = []  # of those being served, and then of those in line

    def offer(self, serve: Callable[[], bool]) -> Future[bool] | None:
        """Put a request in line, or return None if there is no room."""
        with self._lock:
            now, line = monotonic(), self._arrivals[self._threads :]
            stalled = len(line) >= ORDINARY_LINE and now - line[0] > STALLED_SECONDS
            if stalled or len(line) >= self._longest_line:
                return None
            self._arrivals.append(now)
            return self._executor.submit(self._serve, serve, now)

    def _serve(self, serve: Callable[[], bool], arrival: float) -> bool:
        try:
            return serve()
        finally:
            with self._lock:
                self._arrivals.remove(arrival)


class Worker(ThreadWorker):  # type: ignore[misc]
    def init_process(self) -> None:
        self.requests, self.probes = Pool(THREADS, LONGEST_LINE), Pool(1, ORDINARY_LINE)
        super().init_process()

    def handle_request(self, req: Any, conn: Any) -> bool:
        serve: Callable[[], bool] = partial(super().handle_request, req, conn)
        pool = self.probes if req.path == "/readyz" else self.requests
        if served := pool.offer(serve):
            return served.result()
        refusing.set(True)  # for good, since this thread serves nothing itself
        return serve()
