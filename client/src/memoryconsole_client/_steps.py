"""Work is written once, as a generator that yields requests and is sent their answers.

A `Connection` runs such steps, either blocking or in an event loop.
"""

import uuid
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar
from urllib.parse import parse_qs, quote, urlsplit

T = TypeVar("T")


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    body: Mapping[str, Any] | None = None
    query: Mapping[str, Any] = field(default_factory=dict)
    version: int | None = None
    # It changes nothing, or its route honours Idempotency-Key.
    repeatable: bool = True
    idempotency_key: str = field(default_factory=lambda: str(uuid.uuid4()))


Steps = Generator[Request, Any, T]


def send(*request: Any, **options: Any) -> Steps[Any]:
    return (yield Request(*request, **options))


def field_of(name: str, steps: Steps[Any]) -> Steps[Any]:
    return (yield from steps)[name]


def segment(id: str) -> str:
    """Any text as one part of a path. Dots too are encoded, or `..` would be resolved away."""
    if not id:
        raise ValueError("An id cannot be empty.")
    return quote(str(id), safe="").replace(".", "%2E")


class Pages(Generic[T]):
    def __init__(self, route: str, /, **query: Any) -> None:
        self.route, self.query, self.more = route, query, True

    def next(self) -> Steps[list[T]]:
        page = yield Request("GET", self.route, query=self.query)
        self.more = bool(page["next"])
        if self.more:
            # Only its cursor: the address is the server's public one, which may not be ours.
            [self.query["cursor"]] = parse_qs(urlsplit(page["next"]).query)["cursor"]
        return list(page["results"])

    def all(self) -> Steps[list[T]]:
        found: list[T] = []
        while self.more:
            found += yield from self.next()
        return found
