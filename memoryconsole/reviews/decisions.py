"""A reviewer's decisions on held writes, reviews that are due, and alerts."""

import uuid
from collections.abc import Collection

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.gate.vocabulary import Kind, SourceType
from memoryconsole.lib.errors import Invalid, NotFound, WrongState
from memoryconsole.memories import approval, controls
from memoryconsole.memories.delete import tombstones
from memoryconsole.memories.models import Alert, Revision, Rule, Source
from memoryconsole.memories.write import correct
from memoryconsole.memories.write.candidates import Origin
from memoryconsole.reviews import inbox
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import REVIEWERS, Role


def _lock(actor: Actor, ids: Collection[uuid.UUID], *, with_group: bool) -> list[Revision]:
    actor.require_role(*REVIEWERS)
    wanted = set(ids)
    if with_group:
        for revision in Revision.objects.filter(id__in=ids):
            wanted |= set(inbox.group_of(revision).values_list("id", flat=True))
    revisions = approval.lock_waiting(actor, wanted)
    if any(revision.asks_person for revision in revisions):
        raise NotFound
    return revisions


@transaction.atomic
def release(
    actor: Actor, ids: Collection[uuid.UUID], *, with_group: bool = False, rule: bool = False
) -> None:
    revisions = _lock(actor, ids, with_group=with_group)
    if any(revision.kind == Kind.PROCEDURE for revision in revisions):
        raise WrongState(_("A procedure is approved on its own page."))
    # Of several edits to one memory, the latest; accepting it closes the others.
    for revision in {each.memory_id: each for each in revisions}.values():
        approval.accept(actor, revision)
        if rule:
            _make_rule(actor, revision, releases=True)


@transaction.atomic
def edit_and_release(actor: Actor, revision_id: uuid.UUID, content: str) -> None:
    [held] = _lock(actor, [revision_id], with_group=False)
    memory, source = held.memory, held.source
    kept = SourceType.USER if source.type == SourceType.CONSOLE else SourceType(source.type)
    direct = source.lineage.filter(direct=True).values_list("input_memory", "input_message")
    edit = correct.Edit(
        content=content,
        metadata=held.metadata,
        observed_at=source.observed_at,
        source=Origin(kept, source.ref, source.quote),
        thread=source.thread.external_id if source.thread else "",
        derived_from=tuple(one or other for one, other in direct),
    )
    written = correct.correct(actor, memory.id, edit, expected_version=memory.version)
    latest = memory.revisions.filter(writer_id=actor.id, number__gt=held.number).last()
    if written.memory_id is None or latest is None:
        raise Invalid(written.explanation)
    # It is still that key's write, should there be an incident.
    Source.objects.filter(id=latest.source_id).update(
        key=source.key, agent=source.agent, model=source.model
    )
    if not latest.asks_person:
        release(actor, [latest.id])


@transaction.atomic
def reject(
    actor: Actor,
    ids: Collection[uuid.UUID],
    *,
    reason: str,
    with_group: bool = False,
    rule: str = "",
) -> None:
    """Reject held revisions. A `rule` of "text" or "origin" refuses the same in future."""
    if not reason.strip():
        raise Invalid(_("Give a reason for rejecting."))
    revisions = _lock(actor, ids, with_group=with_group)
    for revision in revisions:
        approval.decline(actor, revision, reason)
        if rule:
            _make_rule(actor, revision, releases=False, any_text=rule == "origin")


def _make_rule(actor: Actor, revision: Revision, *, releases: bool, any_text: bool = False) -> None:
    source = revision.source
    if any_text and not source.origin:
        raise Invalid(_("This names no origin, so a rule can cover only its text."))
    rule = Rule.objects.update_or_create(
        {"releases": releases, "author": actor.member},
        source_type=source.type,
        origin=source.origin,
        digest="" if any_text else tombstones.rule_digest(revision.digest),
    )[0]
    trail.record(actor, Action.RULE_CHANGED, [rule], outcome="added")


def _require_due(actor: Actor, memory_ids: Collection[uuid.UUID]) -> None:
    """Raise unless all are due for review: a reviewer has no say over other memories."""
    actor.require_role(*REVIEWERS)
    if inbox.due().filter(id__in=memory_ids).count() < len(set(memory_ids)):
        raise WrongState(_("One of these is not due for review any more. Choose again."))


@transaction.atomic
def keep(actor: Actor, memory_ids: Collection[uuid.UUID]) -> None:
    _require_due(actor, memory_ids)
    controls.reconfirm(actor, memory_ids)


@transaction.atomic
def retire(actor: Actor, memory_ids: Collection[uuid.UUID]) -> None:
    _require_due(actor, memory_ids)
    for memory_id in memory_ids:
        controls.set_expiry(actor, memory_id, timezone.now())


@transaction.atomic
def delete_rule(actor: Actor, rule_id: uuid.UUID) -> None:
    actor.require_role(Role.ADMIN)
    if not Rule.objects.filter(id=rule_id).delete()[0]:
        raise NotFound
    trail.record(actor, Action.RULE_CHANGED, [rule_id], outcome="removed")


@transaction.atomic
def dismiss_alert(actor: Actor, alert_id: uuid.UUID) -> None:
    """Delete an alert. One about a changed row returns while that memory is in use."""
    actor.require_role(*REVIEWERS)
    if not Alert.objects.filter(id=alert_id).delete()[0]:
        raise NotFound
    trail.record(actor, Action.ALERT_DISMISSED, [alert_id])
