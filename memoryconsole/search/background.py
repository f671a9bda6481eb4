"""Embeds beside a request's other work. The model releases the GIL, so the two overlap."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import cache, partial
from typing import Self, TypeVar

from memoryconsole.search import embedder
from memoryconsole.search.embedder import Vector
from memoryconsole.text import encoder

T = TypeVar("T")

# More than a process has requests, so that no query waits behind a batch. They start on demand.
THREADS = 32


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS, thread_name_prefix="embed")


os.register_at_fork(after_in_child=_pool.cache_clear)


def _start(work: Callable[[], T]) -> Future[T]:
    """Run it on the pool in the caller's context, so that what it logs has the request's id."""
    return _pool().submit(copy_context().run, work)


def embed(
    texts: Sequence[str], *, seconds: float, query: bool = False
) -> Future[list[Vector | None]]:
    """Start `embedder.embed_within`. Collect its answer with `result()`."""
    return _start(lambda: embedder.embed_within(texts, seconds=seconds, query=query))


def encode(texts: Sequence[str]) -> None:
    """Have the encoder read these on two cores, for a caller that is `caching` and wants them."""

    def read(some: Sequence[str]) -> None:
        for text in some:
            encoder.encode(text)

    for half in [_start(partial(read, texts[n::2])) for n in range(2)]:
        half.result()


class Feed:
    """Embeds texts as they are added, on one thread, for about this many seconds in all."""

    def __init__(self, *, seconds: float) -> None:
        self._seconds = seconds
        self._vectors: dict[str, Vector | None] = {}
        self._waiting: list[str] = []
        self._lock = threading.Lock()
        self._running = False
        self._work: Future[None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        """Drop the texts that have not been started, so that a failed request leaves no backlog."""
        with self._lock:
            self._waiting.clear()

    def add(self, text: str) -> None:
        with self._lock:
            if text not in self._vectors:
                self._vectors[text] = None
                self._waiting.append(text)
                if not self._running:
                    self._running, self._work = True, _start(self._drain)

    def wait(self) -> None:
        if self._work:
            self._work.result()

    def get(self, text: str) -> Vector | None:
        """Return the vector, or None if the text was never added, timed out or failed."""
        self.wait()
        return self._vectors.get(text)

    def _drain(self) -> None:
        while texts := self._take():
            began = time.monotonic()
            vectors = embedder.embed_within(texts, seconds=self._seconds)
            self._vectors.update(zip(texts, vectors, strict=True))
            # After a failure, the rest would only wait for the same.
            self._seconds = 0 if None in vectors else self._seconds - (time.monotonic() - began)

    def _take(self) -> list[str]:
        with self._lock:
            texts, self._waiting = self._waiting, []
            self._running = bool(texts)
            return texts
