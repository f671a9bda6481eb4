"""Turns what was read into rows that may be stored: without secrets, and tied to their people."""

import json
from collections.abc import Collection
from contextlib import suppress

from django.db import IntegrityError
from django.utils.translation import gettext as _

from memoryconsole.gate.minimise import REMOVED, Minimiser, check_name, says_something
from memoryconsole.gate.vocabulary import Kind, Reason, SourceType
from memoryconsole.imports import cells
from memoryconsole.imports.entries import Entry, Reading
from memoryconsole.imports.models import Import, Result, Row
from memoryconsole.lib import limits, tabular
from memoryconsole.lib.errors import Invalid, WrongState
from memoryconsole.lib.storable import UNSTORABLE
from memoryconsole.memories.write import admit
from memoryconsole.memories.write.candidates import Candidate, Origin
from memoryconsole.tenants import erased_ids, locks, scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Fence, Subject

# Of a row that is only shown.
EXCERPT = 500


def stage(actor: Actor, reading: Reading, name: str) -> tuple[Import, list[Row]]:
    cleaner, columns = cells.Cleaner(), reading.columns
    upload = Import(
        person=actor.person,
        member=actor.member,
        name=_excerpt(name)[: limits.NAME_CHARS],
        format=reading.format,
        state=Import.State.CHECKING,
        needs_review=reading.needs_review,
        columns=columns and columns | {"names": list(map(cleaner.name, columns["names"]))},
        size=len(reading.entries),
    )
    # The slow part, before anyone is locked.
    rows = [row_of(upload, number, entry) for number, entry in enumerate(reading.entries, 1)]
    for row, entry in zip(rows, reading.entries, strict=True):
        row.cells = cleaner.cells(entry)
    keep(actor, upload, reading, rows)
    return upload, rows


def keep(actor: Actor, upload: Import, reading: Reading, rows: list[Row]) -> None:
    """Tie the rows to their people, and save them with their upload."""
    own = actor.person.external_id if actor.person else ""
    given = {entry.subject for entry in reading.entries}
    current = {each: own or _current_id(actor, each) for each in given}
    owners = [current[entry.subject] for entry in reading.entries]
    people = _People(set(owners) - {""})
    for row, entry, owner in zip(rows, reading.entries, owners, strict=True):
        if owner and (reason := people.refusal(owner, row)):
            _strip(row, entry)
            row.cells, row.edits = {}, {}
            row.result, row.reasons, row.note = Result.REJECTED, [reason], ""
        elif owner:
            people.assign(row, owner)
        elif not row.details:
            _strip(row, entry)
        if own:  # whatever it holds, it goes with them
            row.subject = actor.person
    cells.drop_of_erased(upload, rows)
    upload.notes = [_excerpt(note) for note in reading.notes]
    upload.save()
    people.save()
    Row.objects.bulk_create(rows, batch_size=1000)


def candidate(row: Row) -> Candidate:
    details = dict(row.details)
    return Candidate(
        content=row.content,
        source=Origin(SourceType.IMPORT, details.pop("ref")),
        subject=row.subject.external_id if row.subject else "",
        kind=Kind(details.pop("kind")),
        observed_at=row.observed_at,
        expires_at=row.expires_at,
        **details,
    )


def _excerpt(text: str) -> str:
    # With a margin, so that no secret is cut short before it is looked for.
    return Minimiser().text(tabular.storable(text[: limits.CONTENT_CHARS]))[:EXCERPT]


def row_of(upload: Import, number: int, entry: Entry) -> Row:
    place = f"{_excerpt(entry.file)}, {entry.place}" if entry.file else entry.place
    row = Row(upload=upload, number=number, place=place, left_out=entry.left_out)
    if entry.fault or entry.skipped:
        row.result = Result.INVALID if entry.fault else Result.SKIPPED
        row.note = _excerpt(entry.fault or entry.skipped)
        if not entry.is_misdated:
            row.content = _excerpt(entry.text)
            return row
    clean = Minimiser()
    details = {
        "ref": clean.text(f"{upload.format}:{entry.id}") if entry.id else upload.format,
        "scope": entry.scope,
        "kind": entry.kind,
        "key": entry.key,
        "path": entry.path,
        "is_json": entry.value is not None,
        "metadata": clean.json(entry.metadata),
    }
    row.observed_at, row.expires_at = entry.observed_at, entry.expires_at
    row.content, removed = cleaned(entry)
    row.removed = list(dict.fromkeys([*removed, *clean.reasons]))
    if has_nothing_left(entry, row.content):
        row.result, row.reasons = Result.REJECTED, [Reason.NOTHING_LEFT]
    else:
        row.details, row.waiting = details, not entry.fault
    return row


def cleaned(entry: Entry) -> tuple[str, list[str]]:
    """Return the entry's content without secrets, and what was removed."""
    clean = Minimiser()
    if entry.value is None:
        return clean.text(entry.text), list(clean.reasons)
    return json.dumps(clean.json(entry.value), ensure_ascii=False), list(clean.reasons)


def has_nothing_left(entry: Entry, content: str) -> bool:
    # The gate will find nothing more to remove, and so would not ask this.
    return REMOVED in content and not entry.path and not says_something(content)


def _strip(row: Row, entry: Entry) -> None:
    """Empty a row that no erasure would reach."""
    row.place, row.content, row.details, row.waiting = entry.place, "", {}, False
    row.observed_at = row.expires_at = None


def _current_id(actor: Actor, given: str) -> str:
    """Return the subject's current id, or "" if it is invalid. That row already has a fault."""
    with suppress(Invalid):
        check_name(given, field="subject")
        if len(given) <= limits.NAME_CHARS and not UNSTORABLE.search(given):
            return scopes.subject_for(actor, given)
    return ""


class _People:
    """Locks those that exist, and makes the others only when a row may be kept for them."""

    def __init__(self, ids: Collection[str]) -> None:
        self._subjects = locks.take(external_ids=ids)[1]
        digests = {erased_ids.digest(id): id for id in ids if id not in self._subjects}
        self._fences = {digests[f.digest]: f for f in Fence.objects.filter(digest__in=digests)}
        self._known = set(self._subjects)

    def refusal(self, id: str, row: Row) -> Reason | None:
        past = self._subjects.get(id) or self._fences.get(id)
        if isinstance(past, Subject) and past.objected_at:
            return Reason.OBJECTED
        return admit.barred(past, row.observed_at)

    def assign(self, row: Row, id: str) -> None:
        if id not in self._subjects:
            erased_at = self._fences[id].erased_at if id in self._fences else None
            self._subjects[id] = Subject(external_id=id, erased_at=erased_at, in_preview=True)
        row.subject = self._subjects[id]
        row.made_subject = row.subject.in_preview

    def save(self) -> None:
        made = (self._subjects[id] for id in sorted(self._subjects.keys() - self._known))
        try:
            Subject.objects.bulk_create(made, batch_size=1000)
        except IntegrityError:
            raise WrongState(_("One of these people was added just now. Try again.")) from None
