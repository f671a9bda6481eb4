"""An import's life: upload, preview, import and undo. Pages, commands and the job all call this."""

import uuid
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.imports import checks, clearing, revising, staging, undoing, writing
from memoryconsole.imports.entries import Options, check_size
from memoryconsole.imports.files import File, name_of
from memoryconsole.imports.models import BUSY, CLEARED, PREVIEW, Import, Result, Row
from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid, NotFound, StaleVersion, WrongState
from memoryconsole.tenants import locks, storage
from memoryconsole.tenants.actors import Actor, ActorType
from memoryconsole.tenants.models import Role

ABANDONED_AFTER = timedelta(minutes=10)
# So few rows are checked while the importer waits.
CHECKED_AT_ONCE = 50

State = Import.State


def visible_to(actor: Actor) -> QuerySet[Import]:
    """Return a person's own imports, or for an admin those that no person brought."""
    every = Import.objects.filter(person__fenced_at=None).order_by("-created_at")
    if actor.type == ActorType.SYSTEM:
        return every
    if not actor.person:
        actor.require_role(Role.ADMIN)
    return every.filter(person=actor.person)


def get_import(actor: Actor, import_id: uuid.UUID, *, lock: bool = False) -> Import:
    found = visible_to(actor).filter(id=import_id)
    if upload := (found.select_for_update(no_key=True, of=["self"]) if lock else found).first():
        return upload
    raise NotFound(_("There is no such import."))


def rows_of(upload: Import, result: str = "") -> QuerySet[Row]:
    """Return the rows, or those with one result. Pass those that are shown to `record_read`."""
    rows = upload.rows.filter(subject__fenced_at=None).select_related("subject").order_by("number")
    if result == Result.SKIPPED:
        return rows.filter(Q(result=result) | Q(left_out=True))
    return rows.filter(result=result, left_out=False) if result else rows


def editable_row(upload: Import, number: int) -> Row:
    rows = rows_of(upload).exclude(details={}).filter(number=number)
    if upload.is_preview and (row := rows.first()):
        return row
    raise WrongState(_("That row can no longer be edited."))


def record_read(actor: Actor, upload: Import, rows: Iterable[Row]) -> None:
    _audit(actor, Action.IMPORT_READ, upload, (row.subject_id for row in rows))


def counts(upload: Import) -> dict[Result, int]:
    found = Counter(upload.counts)
    if not found:
        groups = upload.rows.filter(waiting=False).values_list("result", "left_out")
        for result, left_out, count in groups.annotate(Count("id")):
            found[Result.SKIPPED if left_out else result] += count
    return {result: found[result] for result in Result if found[result]}


def progress(upload: Import) -> int:
    """Return how many rows the current check, import or undo has finished."""
    left = upload.traces if upload.state == State.UNDOING else writing.waiting(upload)
    return upload.size - left.count()


@transaction.atomic
def upload_files(actor: Actor, files: Sequence[File], options: Options) -> Import:
    """Read and keep the rows. Like `start` and `undo`, it leaves work for `step` or `hand_over`."""
    earlier = visible_to(actor)
    storage.require_room(actor.tenant)
    if actor.person:
        options = Options(
            subject=actor.person.external_id,
            dates=options.dates,
            encoding=options.encoding,
            own=True,
        )
    reading = checks.read(files, replace(options, asks=bool(actor.person or actor.member)))
    if actor.person:
        check_size(rows=len(reading.entries), most_rows=limits.PERSON_IMPORT_ROWS)
        if earlier.filter(state__in=PREVIEW).count() >= limits.PERSON_PREVIEWS:
            raise WrongState(_("Too many previews are waiting. Import or discard one first."))
    upload, rows = staging.stage(actor, reading, name_of(files))
    _audit(actor, Action.IMPORT_UPLOADED, upload, (row.subject_id for row in rows))
    return upload


@transaction.atomic
def leave_out(actor: Actor, import_id: uuid.UUID, number: int, *, out: bool = True) -> None:
    upload = _in_state(actor, import_id, State.READY)
    if not upload.rows.exclude(details={}).filter(number=number).update(left_out=out):
        raise NotFound
    upload.enter(State.READY)


@transaction.atomic
def edit_row(
    actor: Actor, import_id: uuid.UUID, number: int, *, content: str, day: date | None, version: str
) -> bool:
    """Change a row of the preview and check it again. Return whether anything changed."""
    upload = _in_state(actor, import_id, State.READY, version=version)
    locks.take(ids=[editable_row(upload, number).subject_id])
    # Read again under the lock, since a deletion or an erasure takes rows away.
    row = editable_row(upload, number)
    if changed := revising.edit(upload, row, content, day):
        _check_again(actor, upload, [row.subject_id])
    return changed


@transaction.atomic
def choose_columns(actor: Actor, import_id: uuid.UUID, *, version: str, **chosen: str) -> bool:
    """Read a table's preview from other columns. Return whether anything changed."""
    upload = _in_state(actor, import_id, State.READY, version=version)
    if changed := revising.choose(actor, upload, chosen):
        _check_again(actor, upload, upload.rows.values_list("subject", flat=True))
    return changed


def _check_again(actor: Actor, upload: Import, whose: Iterable[uuid.UUID | None]) -> None:
    _audit(actor, Action.IMPORT_CHANGED, upload, whose)
    upload.enter(State.CHECKING)
    if writing.waiting(upload).count() > CHECKED_AT_ONCE or step(upload.id):
        hand_over(upload)


@transaction.atomic
def start(
    actor: Actor, import_id: uuid.UUID, *, reviewed: bool = False, version: str = ""
) -> Import:
    upload = _in_state(actor, import_id, *PREVIEW, version=version)
    storage.require_room(actor.tenant)
    if upload.needs_review and not reviewed:
        cause = _("These come from old conversations, and may include what was deleted since.")
        remedy = _("Check the rows first, and say that you have.")
        raise Invalid(f"{cause} {remedy}", field="reviewed")
    upload.rows.filter(Q(left_out=True) | Q(details={}) | Q(result=Result.INVALID)).update(
        **CLEARED
    )
    upload.rows.exclude(details={}).update(waiting=True, cells={}, edits={})
    upload.columns = {}
    upload.enter(State.RUNNING)
    _audit(actor, Action.IMPORT_STARTED, upload, upload.rows.values_list("subject", flat=True))
    return upload


@transaction.atomic
def discard(actor: Actor, import_id: uuid.UUID) -> None:
    clearing.discard(actor, _in_state(actor, import_id, *PREVIEW))


@transaction.atomic
def undo(actor: Actor, import_id: uuid.UUID) -> Import:
    """Start undoing an import. One that is still running stops where it is."""
    upload = _in_state(actor, import_id, State.RUNNING, State.DONE, State.UNDOING)
    whose = upload.traces.values_list("memory__scope__subject", flat=True)
    _audit(actor, Action.IMPORT_UNDONE, upload, list(whose) or [upload.person_id])
    clearing.drop_rows(upload.rows.all())
    upload.enter(State.UNDOING)
    return upload


def _in_state(actor: Actor, import_id: uuid.UUID, *states: str, version: str = "") -> Import:
    """Lock and return the import. With a `version`, it must be as a page showed it."""
    upload = get_import(actor, import_id, lock=True)
    if upload.state not in states:
        state = State(upload.state).label
        raise WrongState(_("That cannot be done now. The import is marked “%s”.") % state)
    if version and version != upload.version:
        raise StaleVersion(_("The preview has changed since. Check it, and then try again."))
    return upload


def _audit(actor: Actor, action: Action, upload: Import, whose: Iterable[uuid.UUID | None]) -> None:
    trail.record_each(actor, action, ((subject_id, upload) for subject_id in set(whose)))


def hand_over(upload: Import) -> None:
    """Have the worker do what is left."""
    queue.enqueue_once(kinds.IMPORT, upload.id)


def work(job: Job) -> bool:
    person = Import.objects.filter(id=job.target).values_list("person__language", flat=True)
    with translation.override(person.first() or settings.LANGUAGE_CODE):
        return step(job.target)


@transaction.atomic
def step(import_id: uuid.UUID) -> bool:
    """Do one batch, and return whether more may remain."""
    busy = Import.objects.filter(id=import_id, state__in=BUSY)
    busy = busy.filter(person__fenced_at=None, tenant__fenced_at=None)
    if (upload := busy.select_for_update(no_key=True, of=["self"]).first()) is None:
        return False
    actor = Actor(upload.tenant, person=upload.person, member=upload.member)
    if not actor.has_role(Role.ADMIN):  # they were one when they began it
        actor = replace(actor, member=None)
    do_batch, after = {
        State.CHECKING: (writing.try_batch, State.READY),
        State.RUNNING: (writing.store_batch, State.DONE),
        State.UNDOING: (undoing.undo_batch, State.UNDONE),
    }[State(upload.state)]
    more = do_batch(actor, upload)
    if not more and after == State.DONE:
        upload.counts = counts(upload)
    upload.enter(upload.state if more else after)
    return more


def resume_abandoned() -> None:
    """Queue the imports that were left unfinished, such as by an interrupted command."""
    idle = Import.objects.filter(state__in=BUSY, updated_at__lt=timezone.now() - ABANDONED_AFTER)
    for upload in idle:
        hand_over(upload)
