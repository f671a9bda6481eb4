import uuid
from datetime import datetime
from typing import Any

from memoryconsole.catalogue.registry import tables
from memoryconsole.ledger.entries import Change
from memoryconsole.ledger.recovery import replay
from memoryconsole.lib.errors import WrongState
from memoryconsole.memories.models import Source
from memoryconsole.privacy import erasure as erasures
from memoryconsole.privacy import exports, findings, mentions, merge, purge, revocation
from memoryconsole.privacy.models import Erasure, Export, Finding, Request
from memoryconsole.tenants import erased_ids
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import FormerId, Member, Subject, Tenant


@replay(Change.ERASURE_STARTED)
def started(
    actor: Actor,
    erasure: dict[str, Any],
    request: dict[str, Any] | None,
    digests: list[str],
    sources: list[uuid.UUID],
) -> None:
    fields = {field.attname: field for field in Erasure._meta.fields}
    record = Erasure(**{name: fields[name].to_python(value) for name, value in erasure.items()})
    if record.type == Erasure.Type.SUBJECT:
        record.subject_id = _in_this_copy(record, digests)
        if Erasure.objects.filter(type=record.type, subject_id=record.subject_id).exists():
            return  # this start failed, and a later one did not
    if request:
        # So that the link which they were told to keep goes on working.
        case = {"right": Request.Right.ERASURE, "subject_id": record.subject_id, **request}
        Request.objects.get_or_create(case, id=erasure["request_id"])
    here = Source.objects.filter(id__in=sources).values_list("id", flat=True)
    erasures.begin(actor, record, digests, source_ids=set(here))


def _in_this_copy(record: Erasure, digests: list[str]) -> uuid.UUID | None:
    """Return the subject's id in this database. An earlier restore may have changed it."""
    if Subject.objects.filter(id__in=[record.subject_id]).exists():
        return record.subject_id
    earlier = Subject.objects.filter(created_at__lt=record.created_at, fenced_at=None)
    known = earlier.values_list("id", "external_id").iterator()
    return next(
        (id for id, named in known if erased_ids.digest(named) in digests), record.subject_id
    )


@replay(Change.ERASURE_FINISHED)
def finished(actor: Actor, erasure: uuid.UUID, at: datetime) -> None:
    """Run the erasure to its end now, since whatever it waited for has been done.

    If it fails, its data stays hidden and officers see it, so start-up can go on.
    """
    for record in Erasure.objects.filter(id=erasure).exclude(state=Erasure.State.DONE):
        record.attempts = 0
        while purge.advance(record, at=at):
            pass


@replay(Change.MENTION_REMOVED)
def mention_removed(
    actor: Actor, store: str, object_id: uuid.UUID, spans: mentions.Spans, names: Any = None
) -> None:
    """Remove it again. This copy's text may be an earlier one, so the names are looked for."""
    row = mentions.lock(tables[store], object_id)
    now = mentions.found_in(row, names) if row and names else spans
    try:
        if row and (now or not names):
            mentions.remove(actor, row, now)
    except WrongState:
        return  # under a hold in this copy, so its finding waits again
    for finding in findings.waiting().filter(object_id=object_id, export=None):
        assert finding.erasure_id
        if finding.spans != spans and findings.as_now(finding).spans:
            continue  # it is another person's name
        finding.decision = Finding.Decision.REMOVED
        finding.save()
        findings.note_on_receipt(finding.erasure_id, removed=True)


@replay(Change.EXPORT_REVOKED)
def export_revoked(actor: Actor, export: uuid.UUID, link_number: int) -> None:
    for found in Export.objects.filter(id=export).select_for_update(no_key=True):
        revocation.end_code(found, max(link_number, found.link_number))


@replay(Change.EXPORT_DROPPED)
def export_dropped(actor: Actor, export: uuid.UUID) -> None:
    for found in Export.objects.filter(id=export):
        exports.drop(found)


@replay(Change.MERGED)
def merged(actor: Actor, keep: uuid.UUID, other: uuid.UUID, digests: dict[str, str]) -> None:
    """Repeat a merge. If this copy has only one of the two, record the other's id as a digest."""
    kept, gone = (Subject.objects.filter(id=each).first() for each in (keep, other))
    if gone is None:
        if kept:
            _also_known_as(actor, kept, digests["other"])
        return
    if kept and Member.objects.filter(subject=kept).exists():
        Member.objects.filter(subject=gone).update(subject=None)
    # Later entries name the one that was kept, so this copy needs it.
    survivor = kept or Subject.objects.create(id=keep, external_id=str(keep))
    merge.combine(actor, survivor, gone)
    if kept is None:
        survivor.former_ids.filter(external_id=gone.external_id).delete()
        Subject.objects.filter(id=keep).update(external_id=gone.external_id)
        _also_known_as(actor, survivor, digests["keep"])


def _also_known_as(actor: Actor, subject: Subject, digest: str) -> None:
    FormerId.objects.get_or_create({"subject": subject}, external_id=erased_ids.UNKNOWN_ID + digest)
    Tenant.objects.filter(id=actor.tenant.id).update(has_merged=True)
