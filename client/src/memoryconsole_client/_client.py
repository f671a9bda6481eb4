import copy
import os
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from typing import Any, Self
from urllib.parse import urlsplit

from memoryconsole_client._connection import Connection
from memoryconsole_client._steps import Pages, Steps, segment
from memoryconsole_client._verbs import Verbs


class BaseClient(Verbs):
    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        deadline: float = 30,
        timeout: float = 20,
        retries: int = 2,
    ) -> None:
        """`deadline` is the seconds for a whole call, and `timeout` for each attempt within it."""
        url, key = _setting("url", url), _setting("key", key)
        parts = urlsplit(url)
        # Reading the port raises if it is no number.
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        is_route = parts.path.rstrip("/").endswith(("/api/v1", "/mcp", "/mem0"))
        if not is_web or is_route or parts.query or parts.fragment:
            raise ValueError("The url must be the server's, such as https://memory.example.com.")
        # An HTTP library's own complaint would quote the key.
        if not (key.isascii() and key.isprintable()):
            raise ValueError("The key holds characters that no key has. Copy it again.")
        if deadline <= 0 or timeout <= 0 or retries < 0:
            raise ValueError("deadline and timeout must be above 0, and retries 0 or more.")
        self._connection = Connection(
            url=url.rstrip("/"), key=key, deadline=deadline, timeout=timeout, retries=retries
        )

    def as_person(self, subject: str) -> Self:
        """Return a client whose calls are this person's own, as on their page. Needs `link`.

        It shares this one's connections, so make one for each request and do not close it.
        """
        theirs = copy.copy(self)
        theirs._connection = replace(self._connection, person=segment(subject))
        return theirs


def _setting(name: str, given: str | None) -> str:
    variable = f"MEMORYCONSOLE_{name.upper()}"
    if value := (os.environ.get(variable, "") if given is None else given).strip():
        return value
    raise ValueError(f"Pass {name}, or set {variable}.")


class Client(BaseClient):
    """Memory Console's API. One client can be shared between threads."""

    def _run(self, steps: Steps[Any]) -> Any:
        return self._connection.run(steps)

    def _iterate(self, pages: Pages[Any]) -> Iterator[Any]:
        while pages.more:
            yield from self._run(pages.next())

    def close(self) -> None:
        self._connection.pools.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class AsyncClient(BaseClient):
    """The same verbs, to await. Its lists are for `async for`."""

    async def _run(self, steps: Steps[Any]) -> Any:
        return await self._connection.arun(steps)

    async def _iterate(self, pages: Pages[Any]) -> AsyncIterator[Any]:
        while pages.more:
            for each in await self._run(pages.next()):
                yield each

    async def aclose(self) -> None:
        await self._connection.pools.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()
