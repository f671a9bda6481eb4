"""Starts, builds, shares, serves and expires a person's export."""

import io
import secrets
import uuid
import zipfile
from collections.abc import Collection, Iterator
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.lib.errors import NotFound, WrongState, one
from memoryconsole.privacy import archive, languages, mentions, names, notices, released, timeline
from memoryconsole.privacy.disclosure import Disclosure
from memoryconsole.privacy.models import Export, Finding, Part, Request, Step
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Subject
from memoryconsole.tenants.tokens import keyed_digest, tenant_digest

LIFETIME = timedelta(days=7)
CODE_DIGITS = 8
WRONG_CODES = 5
LARGEST_READ = 20 * archive.PART_BYTES

State = Export.State


def visible_to(actor: Actor) -> QuerySet[Export]:
    if not actor.person:
        actor.require_privacy()
    found = Export.objects.order_by("-created_at")
    return found.filter(subject=actor.only_subject) if actor.only_subject else found


def get_export(actor: Actor, export_id: uuid.UUID) -> Export:
    export = one(visible_to(actor), id=export_id)
    return _checked(export)


def latest(actor: Actor) -> Export | None:
    export = visible_to(actor).first()
    return export and _checked(export)


def _checked(export: Export) -> Export:
    """Drop or renew the export if it is out of date. Every read calls this, so no job has to."""
    if export.is_ready:
        if export.is_void:
            drop(export)
        elif not archive.is_current(export):
            _renew(export)
    return export


def subject_named(actor: Actor, external_id: str) -> Subject:
    actor.require_privacy()
    subject = Subject.objects.filter(external_id=scopes.subject_for(actor, external_id)).first()
    if subject is None:
        raise NotFound(_("There is no such subject."), field="subject")
    return subject


@transaction.atomic
def start(actor: Actor, subject: Subject, *, request: Request | None = None) -> Export:
    """Start building an export. A request has one export, which is rebuilt each time."""
    if actor.person != subject:
        actor.require_privacy()
    # An erasure waits only for a request, so without one it would be a race.
    if scopes.lock_by_id(subject.id).fenced_at and request is None:
        raise WrongState(_("This person is being erased. Enter an access request instead."))
    export = request.exports.first() if request else None
    if export is None:
        export = Export.objects.create(subject=subject, request=request)
    if request:
        timeline.add(actor, request, Step.Type.EXPORT_STARTED)
    export.searched_for = ""
    _rebuild(export)
    trail.record(actor, Action.EXPORT_STARTED, [export], subject_id=subject.id)
    return export


def _rebuild(export: Export, *, keep_expiry: bool = False) -> None:
    # Not while it is being built: that would wait for the build. The new job follows it anyway.
    rows, may_be_building = Export.objects.filter(id=export.id), export.state != State.EXPIRED
    export.state, export.downloaded_at = State.RUNNING, None
    export.expires_at = export.expires_at if keep_expiry else None
    if list(rows.select_for_update(no_key=True, skip_locked=may_be_building).values_list("id")):
        export.parts.all().delete()
        export.save(update_fields=["state", "downloaded_at", "expires_at", "searched_for"])
    queue.enqueue_once(kinds.EXPORT, export.id)


def run(job: Job) -> bool:
    export = Export.objects.select_for_update(no_key=True).filter(id=job.target).first()
    if export is None or export.state == State.EXPIRED:
        return False
    if export.is_void:
        drop(export)
        return False
    shown = Disclosure(export)
    if shown.awaits_purge():
        return False  # the purge has it built again
    first = export.built_at is None
    forms = tenant_digest("searched", "\n".join(names.forms_of(export.subject)))
    released.release_open(export)
    mentions.record_edits(export)
    if export.searched_for != forms:
        mentions.record(export.subject, Finding(export=export))
        export.searched_for = forms
    released.withdraw_stale(shown.findings)
    released.reopen_unmarked(export.findings.all())
    shown.ask_for_reviews()
    export.parts.all().delete()
    with languages.of(export.request, export.subject):
        export.size = archive.write(export)
    export.state, export.built_at = State.DONE, timezone.now()
    export.expires_at = export.expires_at or export.built_at + LIFETIME
    export.save()
    if export.request and first:
        timeline.add(Actor(export.tenant), export.request, Step.Type.EXPORT_READY)
    timeline.wake_erasure(export.subject_id)
    return False


def refresh(subject_ids: Collection[uuid.UUID], **signal_arguments: Any) -> None:
    """Renew these subjects' exports after a deletion, so that no ZIP keeps the deleted text."""
    for export in Export.objects.filter(subject__in=subject_ids).exclude(state=State.EXPIRED):
        _renew(export)
    drop_stale_mentions()


def drop_stale_mentions() -> None:
    holding = released.withdraw_stale(Finding.objects.all())
    for export in Export.objects.filter(id__in=holding, state=State.DONE):
        _renew(export)


def _renew(export: Export) -> None:
    if export.downloaded_at:
        _expire(export)
    else:
        _rebuild(export, keep_expiry=True)


def note_decision(actor: Actor, export: Export) -> None:
    """Rebuild the export and, after the last decision, tell a requester who is waiting for it."""
    _rebuild(export)
    if (request := export.request) is None or export.mentions_waiting:
        return
    if export.findings.filter(decision=Finding.Decision.RELEASED, delivered=False).exists():
        step = timeline.add(actor, request, Step.Type.MENTIONS_RELEASED)
        has_way_in = export.code_digest or request.channel == Request.Channel.PAGE
        notices.notify(step if has_way_in or _was_delivered(request) else None)
    elif _was_delivered(request):
        notices.notify(timeline.close(actor, request, Request.State.ANSWERED))


def _was_delivered(request: Request) -> bool:
    """Whether they have downloaded a copy since the request was last matched."""
    steps = request.steps.filter(type__in=[Step.Type.MATCHED, Step.Type.EXPORT_DOWNLOADED])
    return steps.values_list("type", flat=True).last() == Step.Type.EXPORT_DOWNLOADED


def report(actor: Actor, export_id: uuid.UUID) -> bytes:
    """Return the report in the ZIP, for an officer to read what will be sent."""
    export = get_export(actor, export_id)
    _require_ready(export)
    if export.size > LARGEST_READ:
        raise WrongState(_("This is too large to show. Download it instead."))
    trail.record(actor, Action.EXPORT_DOWNLOADED, [export], subject_id=export.subject_id)
    data = b"".join(export.parts.order_by("number").values_list("data", flat=True))
    return zipfile.ZipFile(io.BytesIO(data)).read("report.html")


def share(actor: Actor, export_id: uuid.UUID) -> str:
    """Return a new code for the export's link. It must reach the person by another way."""
    actor.require_privacy()
    export = get_export(actor, export_id)
    if export.is_ready:
        # So that a refusal or a revocation comes wholly before this, or wholly after.
        export.refresh_from_db(from_queryset=Export.objects.select_for_update(no_key=True))
    _require_ready(export)
    if export.code_digest:
        entries.record(Change.EXPORT_REVOKED, export=export.id, link_number=export.link_number)
    code = f"{secrets.randbelow(10**CODE_DIGITS):0{CODE_DIGITS}}"
    export.code_digest, export.wrong_codes, export.shared_by = _digest(export, code), 0, actor.key
    export.save(update_fields=["code_digest", "wrong_codes", "shared_by"])
    trail.record(actor, Action.EXPORT_SHARED, [export], subject_id=export.subject_id)
    if export.request:
        notices.notify(timeline.add(actor, export.request, Step.Type.EXPORT_SHARED))
    return code


def _digest(export: Export, code: str) -> str:
    return keyed_digest(f"export:{export.id}", "".join(filter(str.isalnum, code)))


def is_shared(export: Export) -> bool:
    if not export.code_digest or export.wrong_codes >= WRONG_CODES:
        return False
    if export.shared_by and export.shared_by.revoked_at:
        return False
    return export.is_ready and not export.is_void


def check_code(export_id: uuid.UUID, code: str) -> bool:
    """Check a download code. It does not raise, so that the count of wrong codes commits."""
    done = Export.objects.filter(id=export_id, state=State.DONE)
    export = done.select_for_update(no_key=True).first()
    if export is None or not is_shared(export):
        return False
    if constant_time_compare(export.code_digest, _digest(export, code)):
        return True
    done.update(wrong_codes=export.wrong_codes + 1)
    return False


def _require_ready(export: Export) -> None:
    """Raise unless it can be downloaded. Commit anyway, to keep a rebuild by `get_export`."""
    if export.state == State.RUNNING:
        raise WrongState(_("This export is still being prepared."))
    if not export.is_ready:
        raise NotFound(_("This export is no longer available. Ask for a new one."))


def download(actor: Actor, export_id: uuid.UUID) -> StreamingHttpResponse:
    """Stream the ZIP. Its parts are read after the caller's transaction has ended."""
    export = get_export(actor, export_id)
    _require_ready(export)
    trail.record(actor, Action.EXPORT_DOWNLOADED, [export], subject_id=export.subject_id)
    parts = list(export.parts.order_by("number").values_list("id", flat=True))

    def stream() -> Iterator[bytes]:
        for part in parts:
            # After a deletion or a revocation this raises, and the download breaks off visibly.
            with tenant_scope(export.tenant_id):
                unrevoked = Part.objects.filter(export__link_number=export.link_number)
                data = unrevoked.values_list("data", flat=True).get(id=part)
            yield bytes(data)
        # Only now, since an erasure may be waiting for this. Staff looking is not a delivery.
        if not actor.member:
            with tenant_scope(export.tenant_id):
                _note_delivery(actor, export)

    headers = {
        "Content-Disposition": f'attachment; filename="my-data-{export.built_at:%Y-%m-%d}.zip"',
        "Content-Length": str(export.size),
    }
    return StreamingHttpResponse(stream(), content_type="application/zip", headers=headers)


def _note_delivery(actor: Actor, export: Export) -> None:
    # The request's lock before the export's, as an officer's steps take them.
    list(Request.objects.filter(id__in=[export.request_id]).select_for_update(no_key=True))
    export.downloaded_at = timezone.now()
    same = Export.objects.filter(id=export.id, built_at=export.built_at, state=State.DONE)
    first = same.filter(downloaded_at=None).update(downloaded_at=export.downloaded_at)
    if first:
        export.findings.exclude(decision="").update(delivered=True)
    if first and export.request:
        timeline.add(actor, export.request, Step.Type.EXPORT_DOWNLOADED)
        if not export.mentions_waiting:
            timeline.close(actor, export.request, Request.State.ANSWERED)


def expire_old() -> None:
    lingering = Q(state=State.DONE) | Q(state=State.EXPIRED, findings__isnull=False)
    for export in Export.objects.filter(lingering, expires_at__lte=timezone.now()).distinct():
        _expire(export)
        request = export.request
        if request is None or not request.is_open:
            export.findings.all().delete()
        elif request.channel == Request.Channel.PAGE and not export.mentions_waiting:
            # It lay ready on their own page for a week.
            timeline.close(Actor(export.tenant), request, Request.State.ANSWERED)


def resume_waiting() -> None:
    """Queue unfinished exports that have no job, because the purge that they await is stuck."""
    for id in Export.objects.filter(state=State.RUNNING).values_list("id", flat=True):
        if not Job.objects.filter(kind=kinds.EXPORT, object_id=id).exists():
            queue.enqueue(kinds.EXPORT, id)


def drop(export: Export) -> None:
    """Expire an export that nobody may have any more, and delete its findings."""
    _expire(export)
    export.findings.all().delete()
    timeline.wake_erasure(export.subject_id)


def _expire(export: Export) -> None:
    # The row first: that waits for a build, whose parts then go too.
    Export.objects.filter(id=export.id).update(state=State.EXPIRED, code_digest="")
    export.state, export.code_digest = State.EXPIRED, ""
    export.parts.all().delete()
