"""A table's cells, kept with its preview so that other columns can be chosen without the file."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.utils.translation import gettext as _

from memoryconsole.gate.minimise import Minimiser
from memoryconsole.imports import checks
from memoryconsole.imports.entries import Entry
from memoryconsole.imports.models import CLEARED, Import, Result, Row
from memoryconsole.lib import limits, tabular
from memoryconsole.lib.errors import Invalid
from memoryconsole.lib.storable import UNSTORABLE
from memoryconsole.tenants import erased_ids
from memoryconsole.tenants.models import Fence, Subject

# In place of a value that cannot be stored. It is a fault in whatever column is read from it.
UNREADABLE = [None]


class Cleaner:
    """Removes the secrets from a table. Its names, and many of its values, repeat in every row."""

    def __init__(self) -> None:
        self._minimiser = Minimiser()
        self._names: dict[str, str] = {}
        self._values: dict[tuple[str, str], Any] = {}

    def name(self, name: str) -> str:
        if name not in self._names:
            self._names[name] = self._minimiser.text(tabular.storable(name))[: limits.NAME_CHARS]
        return self._names[name]

    def cells(self, entry: Entry) -> dict[str, Any]:
        # A row that passed its checks is stored under these as they are.
        exact = () if entry.fault else (entry.subject, entry.scope, entry.key, entry.path)
        exact = () if entry.skipped or entry.text in exact else exact
        return {
            self.name(name): value if value in exact else self._value(name, value)
            for name, value in entry.cells.items()
        }

    def _value(self, name: str, value: Any) -> Any:
        if (key := (name, repr(value))) not in self._values:
            if isinstance(value, str) and tabular.column(name) == "metadata":
                value = tabular.json_or_none(value) or value
            fit = _is_storable(value)
            self._values[key] = self._minimiser.json(value, name) if fit else UNREADABLE
        return self._values[key]


def _is_storable(value: Any) -> bool:
    try:
        return not UNSTORABLE.search(checks.as_json({"": value}, "", limits.METADATA_DEPTH + 1))
    except Invalid:
        return False


def texts(row: Row) -> set[str]:
    """Return the words of each cell, and of an edit."""
    values = (*row.cells.values(), *row.edits.values())
    return {str(each).strip() for each in values if isinstance(each, str | int)} - {""}


def drop_of_erased(upload: Import, rows: Sequence[Row]) -> list[Row]:
    """Take the cells from rows that may be about someone erased, and return those rows.

    A row with a subject is erased with them. Until it has one, any of its cells may be the id.
    """
    if not upload.columns:
        return []
    whole = {upload.columns["options"]["subject"], *upload.columns["names"]}
    loose = {row.number: texts(row) for row in rows if row.subject is None}
    erased = _erased_among(whole.union(*loose.values()))
    if erased & whole:
        upload.columns = {}
    dropped = [r for r in rows if not upload.columns or erased & loose.get(r.number, set())]
    for row in dropped:
        if row.cells and not row.details and row.subject is None:
            row.result, row.note = Result.SKIPPED, not_kept()
        row.cells, row.edits = {}, {}
    return dropped


def not_kept() -> str:
    return _("It may be about someone who was erased or has objected, so it was not kept.")


def follow_erasure() -> None:
    """Apply `drop_of_erased` to the previews that are waiting."""
    for upload in Import.objects.exclude(columns={}).select_for_update(no_key=True):
        rows = list(upload.rows.exclude(cells={}).select_related("subject"))
        dropped = drop_of_erased(upload, rows)
        Row.objects.bulk_update(dropped, ["cells", "edits", "result", "note"], batch_size=500)
        upload.save(update_fields=["columns"])


def leave_behind(upload: Import) -> None:
    """Leave out the rows that were read from the old columns, and have no cells to read again."""
    stale = upload.rows.filter(cells={}).exclude(details={})
    stale.update(**CLEARED, result=Result.SKIPPED, reasons=[], note=not_kept())


def _erased_among(ids: Iterable[str]) -> set[str]:
    if not (fences := set(Fence.objects.values_list("digest", flat=True))):
        return set()
    found = {id for id in ids if len(id) <= limits.NAME_CHARS and erased_ids.digest(id) in fences}
    back = Subject.objects.filter(external_id__in=found, fenced_at=None, objected_at=None)
    return found - set(back.values_list("external_id", flat=True))
