"""What every format's rows go through: their dates, whose they are, and the limits."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.gate.minimise import check_name
from memoryconsole.imports import dates, detection
from memoryconsole.imports.entries import DateOrder, Entry, Format, Options, Reading, check_size
from memoryconsole.imports.files import File
from memoryconsole.lib import limits, tabular
from memoryconsole.lib.errors import Invalid
from memoryconsole.lib.storable import UNSTORABLE
from memoryconsole.tenants import scopes

# Today's date, where the file was written, may be tomorrow's in UTC.
AHEAD = timedelta(days=1)


def read(uploaded: Sequence[File], options: Options) -> Reading:
    """Read the files, and mark each row as fit for the gate, skipped or faulty."""
    if options.scope:
        scopes.check_name(options.scope)
    reading = detection.read(uploaded, options)
    if not reading.entries:
        raise Invalid(_("No memories were found in it."))
    check(reading, options)
    return reading


def check(reading: Reading, options: Options) -> None:
    _address(reading, options)
    order, now, length = _date_order(reading, options), timezone.now(), 0
    for entry in reading.entries:
        if not entry.path:
            entry.text = entry.text.replace("\xa0", " ")
        if not entry.skipped and not entry.fault:
            try:
                length += _check_limits(entry)
                _expire(entry, order, now)
                entry.is_misdated = not entry.skipped  # until its date has been read
                _date(entry, order, now)
            except Invalid as problem:
                entry.fault = str(problem)
        if entry.skipped or entry.fault:  # it is still shown
            length += min(len(entry.text), limits.CONTENT_CHARS)
        length += len(entry.file)
        check_size(characters=length)


def check_edit(entry: Entry) -> None:
    """Raise if an edited row is over a limit, or else read its date."""
    _check_limits(entry)
    _date(entry, "", timezone.now())


def _address(reading: Reading, options: Options) -> None:
    named = {entry.subject for entry in reading.entries} - {""}
    several, chosen = len(named) > 1, options.subject
    if chosen and several and chosen not in named:
        nobody = _("The file is about several people, and none of them has this id.")
        # A person gave no id, so it is the column that is wrong.
        if not (options.own and reading.columns):
            raise Invalid(nobody, field="subject")
        reading.note(_("If all of these are about you, choose no column for the person."))
    sound = [entry for entry in reading.entries if not entry.fault]
    # Claude's projects narrow a person's memory. They are not places to share it.
    scoped = reading.format != Format.CLAUDE and any(entry.scope for entry in sound)
    if sound and not (chosen or named or options.scope or scoped):
        if not reading.columns:
            raise Invalid(_("The file does not say whose memories these are."), field="subject")
        reading.note(_("Choose the column that names the person, or upload it with a subject id."))
    if chosen and named and not several and chosen not in named:
        reading.note(_("The file names another id. Its rows are imported here all the same."))
    for entry in sound:
        if chosen and several and entry.subject != chosen:
            entry.text, entry.subject, entry.scope = "", "", ""
            entry.skipped = _("The file does not give it to this subject.")
            continue
        entry.subject = chosen or entry.subject
        # A row that lost its person must not become everyone's.
        entry.scope = entry.scope or (options.scope if entry.subject or not named else "")
        if entry.about == "agent" and entry.subject:
            entry.skipped = _("It describes the agent. Import it with a scope and no subject.")
        elif entry.about == "person" and not entry.subject:
            entry.skipped = _("It describes a person. Import it with a subject.")


def _date_order(reading: Reading, options: Options) -> str:
    given = [(entry, value) for entry in reading.entries for value in (entry.date, entry.expiry)]
    doubtful = next(((entry, value) for entry, value in given if dates.is_ambiguous(value)), None)
    if options.dates or not doubtful:
        return options.dates
    if order := dates.order_shown_by(value for _entry, value in given):
        reading.note(_("Dates are read as its other dates are. %s.") % DateOrder(order).label)
        return order
    raise Invalid(
        _("“%(date)s”, at %(place)s, could have the day or the month first. Say which.")
        % {"date": tabular.storable(str(doubtful[1])[: dates.LONGEST]), "place": doubtful[0].place},
        field="dates",
    )


def _expire(entry: Entry, order: str, now: datetime) -> None:
    entry.expires_at = dates.parse(entry.expiry, order, end_of_day=True)
    if entry.expires_at and entry.expires_at <= now:
        entry.skipped = _("It has expired.")


def _date(entry: Entry, order: str, now: datetime) -> None:
    observed_at = dates.parse(entry.date, order)
    if observed_at and observed_at > now + AHEAD:
        raise Invalid(_("Its date is in the future."))
    # Left as it is, it would count as newer than any deletion.
    entry.observed_at = observed_at if observed_at and observed_at <= now else None
    entry.is_misdated = False


def _check_limits(entry: Entry) -> int:
    """Check the row against the limits, and return how many characters it holds."""
    if not entry.subject and not entry.scope:
        raise Invalid(_("It names no subject."))
    if entry.scope:
        scopes.check_name(entry.scope)
    metadata = as_json(entry.metadata, "metadata", limits.METADATA_DEPTH)
    text = as_json(entry.value, "value", limits.ITEM_DEPTH) if entry.value else entry.text
    if not text.strip():
        raise Invalid(_("It has no text."))
    parts = {
        "content": (text, limits.DOCUMENT_CHARS if entry.path else limits.CONTENT_CHARS),
        "subject": (entry.subject, limits.NAME_CHARS),
        "scope": (entry.scope, limits.NAME_CHARS),
        "key": (entry.key, limits.NAME_CHARS),
        "path": (entry.path, limits.PATH_CHARS),
        "id": (entry.id, limits.PATH_CHARS),
        "metadata": (metadata, limits.METADATA_BYTES),
    }
    for name, (value, limit) in parts.items():
        if len(value) > limit:
            raise Invalid(_("The limit is %s characters.") % f"{limit:,}", field=name)
        if UNSTORABLE.search(value):
            raise Invalid(_("Text may not hold NUL or an unpaired surrogate."), field=name)
        if name in ("subject", "scope", "key", "path"):
            check_name(value, field=name)
    if len(metadata.encode()) > limits.METADATA_BYTES:
        raise Invalid(_("The limit is %s bytes.") % f"{limits.METADATA_BYTES:,}", field="metadata")
    return len(text) + len(metadata)


def as_json(value: dict[str, Any], name: str, depth: int) -> str:
    """Return the value as JSON, with a raw NUL added if it holds one, so that it is found."""
    level: list[Any] = [value]
    for _level in range(depth):
        children = (c for each in level for c in (each.values() if type(each) is dict else each))
        level = [child for child in children if isinstance(child, dict | list)]
    if level:
        raise Invalid(_("The limit is %d levels of nesting.") % depth, field=name)
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except ValueError:
        raise Invalid(_("Numbers must be finite."), field=name) from None
    return text + "\0" * ("\\u0000" in text.replace("\\\\", ""))
