"""What the readers of JSON and CSV share."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _

from memoryconsole.imports.entries import Entry, Reading, check_size
from memoryconsole.lib import tabular
from memoryconsole.lib.errors import Invalid

SAMPLE = 50
# A value from a file, and where it is.
Placed = tuple[str, Any]


class Fields(dict[str, Any]):
    """A record's values, by names in any case or spelling. Its readers raise `Invalid`."""

    def __init__(self, record: object) -> None:
        super().__init__(tabular.columns(record))

    @classmethod
    def of(cls, record: object) -> "Fields":
        """Return the record's fields, or none if it is not a record."""
        fit = isinstance(record, dict) and len(record) <= tabular.MOST_COLUMNS
        return cls(record if fit else {})

    def first(self, *names: str) -> Any:
        found = (self.get(name) for name in names)
        return next((v for v in found if v is not None and (type(v) is not str or v.strip())), None)

    def text(self, *names: str) -> str:
        value = self.first(*names)
        if type(value) not in (str, int, type(None)):
            name = next(each for each in names if self.get(each) is value)
            raise Invalid(_("This must be text."), field=name)
        return "" if value is None else str(value).strip()

    def each(self, name: str) -> list[Any]:
        if not isinstance(value := self.first(name) or [], list):
            raise Invalid(_("This must be a list."), field=name)
        return value

    def json_object(self, name: str) -> dict[str, Any]:
        """Return a field as an object. In CSV it is JSON text."""
        value = self.first(name) or {}
        if isinstance(value, str):
            value = tabular.json_or_none(value)
        if not isinstance(value, dict):
            raise Invalid(_("This must be a JSON object."), field=name)
        return value


def unwrapped(values: Iterable[Placed], *names: str) -> Iterator[Placed]:
    """Yield the records of an answer such as `{"results": [...]}`, or else the values."""
    for place, value in values:
        fields = Fields.of(value)
        lists = [name for name in names if isinstance(fields.get(name), list)]
        for name in lists:
            check_size(rows=len(fields[name]))
            for number, item in enumerate(fields[name], 1):  # their lines are not known
                yield _("item %(number)d of %(name)s") % {"number": number, "name": name}, item
        if not lists:
            yield place, value


def sample(values: Iterable[Placed], *names: str) -> list[Fields]:
    """Return enough of the records to tell their format."""
    return [Fields.of(row) for _place, row in islice(unwrapped(values, *names), SAMPLE)]


@contextmanager
def row_at(reading: Reading, place: str) -> Iterator[None]:
    """Turn an `Invalid` into a faulty row, so that it does not stop the others."""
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
