"""The server's limits that an adapter must keep within."""

import json
from collections.abc import Iterator, Sequence

from memoryconsole_client._steps import T

# Of a request, less room for its other fields.
PAGE_BYTES = 16 * 1024 * 1024 - 65_536
PAGE_ITEMS = 500
QUERY_CHARS = 10_000
RECALL_RESULTS = 200
TOKEN_BUDGET = 1_000_000


def pages(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Yield the items in runs that each fit one request."""
    start, room = 0, PAGE_BYTES
    for at, item in enumerate(items):
        size = len(json.dumps(item, default=str))
        if at > start and (size > room or at - start == PAGE_ITEMS):
            yield items[start:at]
            start, room = at, PAGE_BYTES
        room -= size
    if items:
        yield items[start:]
