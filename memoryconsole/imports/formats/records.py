"""What the readers of JSON and CSV share."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from memoryconsole.imports.entries import Entry, Fields, Placed, Reading, check_count, items
from memoryconsole.lib.errors import Invalid

SAMPLE = 50


def unwrapped(values: Iterable[Placed], *names: str) -> Iterator[Placed]:
    """The records of an answer such as `{"results": [...]}`, or else the values themselves."""
    for place, value in values:
        fields = Fields.of(value)
        lists = [name for name in names if isinstance(fields.get(name), list)]
        for name in lists:
            check_count(len(fields[name]))
            yield from items(name, fields[name])
        if not lists:
            yield place, value


def sample(values: Iterable[Placed], *names: str) -> list[Fields]:
    """Enough of the records to tell a format by."""
    return [Fields.of(row) for _place, row in islice(unwrapped(values, *names), SAMPLE)]


@contextmanager
def row_at(reading: Reading, place: str) -> Iterator[None]:
    """A fault in one row does not stop the others."""
    try:
        yield
    except Invalid as problem:
        reading.add(Entry(place=place, fault=str(problem)))


def read_each(
    reading: Reading, records: Iterable[Placed], read: Callable[[str, Fields], Entry]
) -> Reading:
    for place, record in records:
        with row_at(reading, place):
            reading.add(read(place, Fields(record)))
    return reading
