"""Plain CSV, JSON and JSON Lines. docs/importing.md has the columns."""

from collections.abc import Sequence
from functools import partial

from django.utils.translation import gettext as _

from memoryconsole.gate.vocabulary import Kind
from memoryconsole.imports.entries import Entry, Format, Options, Reading
from memoryconsole.imports.formats.records import Fields, Placed, read_each, unwrapped
from memoryconsole.lib import tabular
from memoryconsole.lib.errors import Invalid

VERSION = "1"
WRAPPERS = ("results", "memories", "items", "data", "rows", "records", "facts")
# Of several names, the first that has a value counts.
TEXT = ("content", "memory", "text", "fact", "note")
SUBJECT = ("subject", "subject_id", "user_id", "userid", "user", "person", "person_id")
DATE = ("observed_at", "date", "updated_at", "created_at", "updated", "created", "timestamp")
EXPIRY = ("expires_at", "expiration_date", "expires", "expiry")
ID = ("id", "memory_id", "ref")
# A row says with these that it is not current, as in a person's own copy of their data.
STATUS = ("status", "current", "enabled", "deleted_at")
COLUMNS = {*TEXT, *SUBJECT, *DATE, *EXPIRY, *ID, *STATUS}
COLUMNS |= {"scope", "kind", "key", "path", "metadata", "format"}
PAST = {"superseded", "replaced", "expired", "rejected", "deleted", "archived", "inactive"}
WITHHELD = {"paused", "proposed", "quarantined"}
NO = {"false", "no", "n", "f", "0"}
IGNORED_SHOWN = 10


def is_header(names: Sequence[str]) -> bool:
    return bool(set(TEXT).intersection(names))


def read(values: Sequence[Placed], options: Options) -> Reading:
    records = [
        (place, {"content": value} if isinstance(value, str) else value)
        for place, value in unwrapped(values, *WRAPPERS)
    ]
    names = {name for _place, record in records for name in Fields.of(record)}
    if names and not is_header(list(names)):
        raise Invalid(
            _(
                "No field holds the text. Name it content, memory or text. From Mem0, import what "
                "get_all returns: create_memory_export has no fixed shape."
            )
        )
    whose = [tabular.column(options.subject_column)] if options.subject_column else SUBJECT
    if options.subject_column and names.isdisjoint(whose):
        raise Invalid(_("The file has no such column."), field="subject_column")
    reading = Reading(Format.TABLE)
    if ignored := sorted(name[:40] for name in names - COLUMNS - set(whose)):
        reading.note(_("Columns ignored: %s.") % ", ".join(ignored[:IGNORED_SHOWN]))
    return read_each(reading, records, partial(_entry, whose))


def _entry(whose: Sequence[str], place: str, row: Fields) -> Entry:
    if str(row.first("format") or VERSION).strip().removesuffix(".0") != VERSION:
        raise Invalid(_("Only format %s can be read.") % VERSION, field="format")
    if (kind := row.text("kind").casefold() or Kind.FACT) not in Kind.values:
        raise Invalid(_("Choose one of: %s.") % ", ".join(Kind.values), field="kind")
    return Entry(
        place=place,
        text=row.text(*TEXT),
        id=row.text(*ID),
        subject=row.text(*whose),
        scope=row.text("scope"),
        kind=Kind(kind),
        key=row.text("key"),
        path=row.text("path"),
        metadata=row.json_object("metadata"),
        date=row.first(*DATE),
        expiry=row.first(*EXPIRY),
        skipped="" if _in_use(row) else _("The file says that it is not in use."),
    )


def _in_use(row: Fields) -> bool:
    said = {name: str(row.get(name)).strip().casefold() for name in STATUS}
    off = said["status"] in PAST | WITHHELD or NO & {said["current"], said["enabled"]}
    return not off and not row.first("deleted_at")
