"""Ends the link and code that hand an export to someone with no login."""

import uuid

from django.db import transaction
from django.db.models import QuerySet

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.lib.errors import NotFound
from memoryconsole.privacy import exports, timeline
from memoryconsole.privacy.models import Export, Request, Step
from memoryconsole.tenants.actors import Actor


@transaction.atomic
def revoke(actor: Actor, export_id: uuid.UUID) -> bool:
    """End the export's link and code. Returns whether it had any."""
    actor.require_privacy()
    export = exports.visible_to(actor).filter(id=export_id)
    if not export.exists():
        raise NotFound
    return revoke_all(actor, export)


def revoke_all(actor: Actor, chosen: QuerySet[Export]) -> bool:
    shared = list(chosen.exclude(code_digest="").select_for_update(no_key=True))
    for export in shared:
        end_code(export, export.link_number + 1)
        entries.record(Change.EXPORT_REVOKED, export=export.id, link_number=export.link_number)
        trail.record(actor, Action.EXPORT_REVOKED, [export], subject_id=export.subject_id)
        if export.request:
            timeline.add(actor, export.request, Step.Type.EXPORT_REVOKED)
    return bool(shared)


def end_code(export: Export, link_number: int) -> None:
    export.code_digest, export.link_number = "", link_number
    export.save(update_fields=["code_digest", "link_number"])


def end_copy(actor: Actor, request: Request) -> None:
    """Revoke the links to a request's exports, and drop the exports."""
    revoke_all(actor, request.exports.all())
    for export in request.exports.all():
        entries.record(Change.EXPORT_DROPPED, export=export.id)
        exports.drop(export)
