"""Plain CSV, JSON and JSON Lines. docs/importing.md has the columns."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

from django.utils.translation import gettext as _

from memoryconsole.gate.minimise import REMOVED
from memoryconsole.gate.vocabulary import Kind
from memoryconsole.imports.entries import NO_COLUMN, Entry, Format, Options, Reading
from memoryconsole.imports.formats.records import Fields, Placed, read_each, unwrapped
from memoryconsole.lib import limits, tabular
from memoryconsole.lib.errors import Invalid

VERSION = "1"
WRAPPERS = ("results", "memories", "items", "data", "rows", "records", "facts", "notes")
# Of several names, the first that has a value counts.
TEXT = ("content", "memory", "text", "fact", "note")
# These hold the text only where none of those does. Beside one, they are remarks on it.
LIKE_TEXT = ("notes", "memories", "facts")
SUBJECT = ("subject", "subject_id", "user_id", "userid", "user", "person", "person_id")
DATE = ("observed_at", "date", "updated_at", "created_at", "updated", "created", "timestamp")
EXPIRY = ("expires_at", "expiration_date", "expires", "expiry")
ID = ("id", "memory_id", "ref")
# A row says with these that it is not current, as in a person's own copy of their data.
STATUS = ("status", "current", "enabled", "deleted_at")
# What a person cannot set on their own page, and so not in their own file either.
ADMINS = {"scope", "key", "path", "metadata"}
COLUMNS = {*TEXT, *SUBJECT, *DATE, *EXPIRY, *ID, *STATUS, *ADMINS, "kind", "format"}
PAST = {"superseded", "replaced", "expired", "rejected", "deleted", "archived", "inactive"}
WITHHELD = {"paused", "proposed", "quarantined"}
NO = {"false", "no", "n", "f", "0"}
IGNORED_SHOWN = 10

# For each option that chooses a column, the columns that are read.
Sources = dict[str, tuple[str, ...]]


def is_header(names: Collection[str]) -> bool:
    return bool(set(TEXT).intersection(names))


def read(values: Sequence[Placed], options: Options) -> Reading:
    records = [
        (place, {"content": value} if isinstance(value, str) else value)
        for place, value in unwrapped(values, *WRAPPERS, *_sole_list(values))
    ]
    return read_records(records, options)


def _sole_list(values: Sequence[Placed]) -> list[str]:
    """Return the name of the list of records, if the file is one object that has one."""
    fields = Fields.of(values[0][1])
    lists = [n for n, v in fields.items() if isinstance(v, list) and v and isinstance(v[0], dict)]
    fits = len(values) == len(lists) == 1 and not is_header(fields)
    return lists if fits and lists[0] not in WRAPPERS else []


def read_records(records: Sequence[Placed], options: Options) -> Reading:
    cells: list[dict[str, Any]] = [
        record if Fields.of(record) else {} for _place, record in records
    ]
    spelled = dict.fromkeys(name for each in cells for name in each)
    labels = {name: label for label in spelled if (name := tabular.column(label))}
    usual = {
        "text_column": TEXT if is_header(labels) else LIKE_TEXT,
        "subject_column": SUBJECT,
        "date_column": DATE,
    }
    sources = {option: _source(options, option, names, labels) for option, names in usual.items()}
    reading = read_each(Reading(Format.TABLE), records, partial(_entry, sources, options.own))
    if options.asks and (len(labels) > 1 or not sources["text_column"]) and _are_few(cells, labels):
        chosen = {option: (*names, NO_COLUMN)[0] for option, names in sources.items()}
        kept = {name: getattr(options, name) for name in ("subject", "scope", "dates")}
        reading.columns = {"names": list(labels.values()), "options": chosen | kept}
        for entry, each in zip(reading.entries, cells, strict=True):
            entry.cells = each
    if labels and not sources["text_column"]:
        if not reading.columns:
            raise Invalid(_("No column is known to hold the text."), field="text_column")
        reading.note(_("Choose the column that holds the text."))
    read = (COLUMNS - ADMINS if options.own else COLUMNS).union(*sources.values())
    # Where none is known, the header may be a row of data, which no note may quote.
    if not COLUMNS.isdisjoint(labels) and (ignored := sorted(n[:40] for n in labels.keys() - read)):
        reading.note(_("Columns ignored: %s.") % ", ".join(ignored[:IGNORED_SHOWN]))
    return reading


def _source(
    options: Options, option: str, usual: Sequence[str], names: Collection[str]
) -> tuple[str, ...]:
    if (given := getattr(options, option)) == NO_COLUMN:
        return ()
    present, chosen = tuple(name for name in usual if name in names), tabular.column(given)
    if not given or present[:1] == (chosen,):
        return present
    if chosen not in names:
        raise Invalid(_("The file has no such column."), field=option)
    return (chosen,)


def _are_few(cells: Sequence[dict[str, Any]], names: Collection[str]) -> bool:
    """Return whether the cells can be kept with the preview, each searched for secrets."""
    if not 0 < len(names) <= limits.IMPORT_CHOICES or sum(map(len, cells)) > limits.IMPORT_CELLS:
        return False
    try:
        return sum(len(str(each)) for each in cells) <= limits.IMPORT_CHARS
    except RecursionError:
        return False


def _entry(sources: Sources, own: bool, place: str, row: Fields) -> Entry:
    text, subject = row.text(*sources["text_column"]), row.text(*sources["subject_column"])
    date = row.first(*sources["date_column"])
    # A column that was chosen means that alone, even if it is named "key" or "status".
    for name in {*sources["text_column"], *sources["date_column"], *(ADMINS if own else ())}:
        row.pop(name, None)
    if str(row.first("format") or VERSION).strip().removesuffix(".0") != VERSION:
        raise Invalid(_("Only format %s can be read.") % VERSION, field="format")
    if (kind := row.text("kind").casefold() or Kind.FACT) not in Kind.values:
        raise Invalid(_("Choose one of: %s.") % ", ".join(Kind.values), field="kind")
    scope, key, path = row.text("scope"), row.text("key"), row.text("path")
    # Or everyone whose id looked like a card number would become one person.
    if REMOVED in f"{subject} {scope} {key} {path}":
        raise Invalid(_("Its subject, scope, key or path looked like a secret, and was removed."))
    return Entry(
        place=place,
        text=text,
        id=row.text(*ID),
        subject=subject,
        scope=scope,
        kind=Kind(kind),
        key=key,
        path=path,
        metadata=row.json_object("metadata"),
        date=date,
        expiry=row.first(*EXPIRY),
        skipped="" if _in_use(row) else _("The file says that it is not in use."),
    )


def _in_use(row: Fields) -> bool:
    said = {name: str(row.get(name)).strip().casefold() for name in STATUS}
    off = said["status"] in PAST | WITHHELD or NO & {said["current"], said["enabled"]}
    return not off and not row.first("deleted_at")
