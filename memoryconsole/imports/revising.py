"""Changes a preview. What changes is checked, cleaned and tried again like any other row."""

from datetime import date

from django.utils.translation import gettext as _

from memoryconsole.gate.vocabulary import Reason
from memoryconsole.imports import cells, checks, clearing, staging
from memoryconsole.imports.entries import Entry, Options
from memoryconsole.imports.formats import table
from memoryconsole.imports.models import Import, Result, Row
from memoryconsole.lib import tabular
from memoryconsole.lib.errors import Invalid
from memoryconsole.tenants import locks
from memoryconsole.tenants.actors import Actor


def edit(upload: Import, row: Row, text: str, day: date | None) -> bool:
    """Give a row this text and date, and return whether that changed it."""
    is_misdated = row.result == Result.INVALID and not row.observed_at
    # Its time of day stays, unless the day changes.
    is_redated = day != row.day or is_misdated
    if text == row.content and not is_redated:
        return False
    entry = Entry(
        place=row.place,
        text=text,
        subject=row.subject.external_id if row.subject else "",
        scope=row.details["scope"],
        path=row.details["path"],
        date=day and day.isoformat(),
    )
    if row.details["is_json"]:
        entry.value = tabular.json_or_none(text)
        if not isinstance(entry.value, dict):
            raise Invalid(_("This must be a JSON object."), field="content")
    checks.check_edit(entry)
    content, removed = staging.cleaned(entry)
    if staging.has_nothing_left(entry, content):
        raise Invalid(Reason.NOTHING_LEFT.label, field="content")
    if text != row.content:
        row.content, row.removed, row.edits["text"] = content, removed, content
    if is_redated:
        row.observed_at, row.edits["date"] = entry.observed_at, entry.date
    row.result, row.note = "", ""
    row.save()
    # It may now repeat or replace another of theirs, or no longer do so.
    theirs = upload.rows.filter(subject=row.subject).exclude(details={})
    theirs.exclude(result=Result.INVALID).update(waiting=True)
    return True


def choose(actor: Actor, upload: Import, chosen: dict[str, str]) -> bool:
    """Read a table again from these columns, and return whether they are new.

    Edits stay, and so does what was left out.
    """
    if not upload.columns:
        raise Invalid(_("This import has no columns to choose from."))
    if (options := upload.columns["options"] | chosen) == upload.columns["options"]:
        return False
    kept = upload.rows.exclude(cells={})
    locks.take(ids=kept.values_list("subject", flat=True).distinct())
    old = list(kept.filter(subject__fenced_at=None).order_by("number"))
    given = Options(**options, own=bool(upload.person_id), asks=True)
    reading = table.read_records([(row.place, row.cells) for row in old], given)
    for entry, row in zip(reading.entries, old, strict=True):
        entry.text = row.edits.get("text", entry.text)
        entry.date = row.edits.get("date", entry.date)
        entry.left_out = row.left_out
    checks.check(reading, given)
    rows = []
    for entry, before in zip(reading.entries, old, strict=True):
        rows.append(row := staging.row_of(upload, before.number, entry))
        row.cells, row.edits = before.cells, before.edits
    cells.leave_behind(upload)
    clearing.drop_rows(kept.filter(subject__fenced_at=None))
    upload.columns["options"] = options
    staging.keep(actor, upload, reading, rows)
    return True
