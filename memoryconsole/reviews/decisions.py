"""A reviewer's decisions on held writes, reviews that are due, and alerts."""

import uuid
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.gate.vocabulary import Kind, SourceType
from memoryconsole.lib.errors import Invalid, NotFound, WrongState
from memoryconsole.memories import approval, controls, queries, transitions, visibility
from memoryconsole.memories.delete import tombstones
from memoryconsole.memories.models import HELD, Alert, Review, Revision, Rule, Source, Status
from memoryconsole.memories.write import correct
from memoryconsole.memories.write.candidates import Origin
from memoryconsole.reviews import inbox
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import REVIEWERS, Role


@dataclass
class Decided:
    """What a decision did. It holds no text, and is enough to undo it."""

    # By each revision that was decided: how it had been held.
    reviews: dict[str, str] = field(default_factory=dict)
    rules: list[str] = field(default_factory=list)
    # By each of those that the reviewer wrote: the held revision that it was an edit of.
    edits: dict[str, str] = field(default_factory=dict)
    # By each that could not be released: why not.
    refused: dict[str, str] = field(default_factory=dict)
    # How many no longer waited.
    too_late: int = 0


def _decide(
    actor: Actor, ids: Collection[uuid.UUID], act: Callable[[Revision, Decided], Revision]
) -> Decided:
    """Decide on each that still waits. One that is refused does not stop the others."""
    actor.require_role(*REVIEWERS)
    named = Revision.objects.filter(id__in=ids, memory__in=visibility.shown())
    queries.lock_memories(actor, named.values_list("memory", flat=True))
    waiting = approval.waiting().filter(id__in=ids, asks_person=False)
    # The latest of several edits comes first, since accepting it closes the others.
    found = list(waiting.order_by("-number", "created_at").values_list("id", flat=True))
    decided = Decided(too_late=len(set(ids)) - len(found))
    for id in found:
        for revision in waiting.filter(id=id).select_related("source", "memory__scope__subject"):
            review = revision.review
            try:
                with transaction.atomic():
                    decided.reviews[str(act(revision, decided).id)] = review
            except WrongState as problem:
                decided.refused[str(id)] = str(problem.detail)
    return decided


def _accept(actor: Actor, revision: Revision) -> Revision:
    if revision.kind == Kind.PROCEDURE:
        raise WrongState(_("A procedure is approved on its own page."))
    approval.accept(actor, revision)
    return revision


@transaction.atomic
def release(actor: Actor, ids: Collection[uuid.UUID], *, rule: str = "") -> Decided:
    """Release held revisions. A `rule` of "text" releases the same in future."""
    if rule == "origin":
        raise Invalid(_("Refusing an origin goes with rejecting. Nothing was released."))

    def act(revision: Revision, decided: Decided) -> Revision:
        _accept(actor, revision)
        decided.rules += _make_rule(actor, revision, releases=True) if rule else []
        return revision

    return _decide(actor, ids, act)


@transaction.atomic
def edit_and_release(
    actor: Actor, ids: Collection[uuid.UUID], *, content: str, keep_metadata: bool = False
) -> Decided:
    """Release each with this text, and with its metadata only if the reviewer says so."""

    def act(held: Revision, decided: Decided) -> Revision:
        latest = _edit(actor, held, content, held.metadata if keep_metadata else {})
        decided.edits[str(latest.id)] = str(held.id)
        return latest if latest.asks_person else _accept(actor, latest)

    return _decide(actor, ids, act)


def _edit(actor: Actor, held: Revision, content: str, metadata: dict[str, Any]) -> Revision:
    memory, source = held.memory, held.source
    kept = SourceType.USER if source.type == SourceType.CONSOLE else SourceType(source.type)
    direct = source.lineage.filter(direct=True).values_list("input_memory", "input_message")
    edit = correct.Edit(
        content=content,
        metadata=metadata,
        observed_at=source.observed_at,
        source=Origin(kept, source.ref, source.quote),
        thread=source.thread.external_id if source.thread else "",
        derived_from=tuple(one or other for one, other in direct),
    )
    written = correct.correct(actor, memory.id, edit, expected_version=memory.version)
    edits = Revision.objects.filter(memory=memory, writer_id=actor.id, number__gt=held.number)
    if written.memory_id is None or (latest := edits.order_by("number").last()) is None:
        raise Invalid(written.explanation)
    # It is still that key's write, should there be an incident.
    Source.objects.filter(id=latest.source_id).update(
        key=source.key, agent=source.agent, model=source.model
    )
    return latest


@transaction.atomic
def reject(actor: Actor, ids: Collection[uuid.UUID], *, reason: str, rule: str = "") -> Decided:
    """Reject held revisions. A `rule` of "text" or "origin" refuses the same in future."""
    if not reason.strip():
        raise Invalid(_("Give a reason for rejecting."))

    def act(revision: Revision, decided: Decided) -> Revision:
        approval.decline(actor, revision, reason)
        if rule:
            decided.rules += _make_rule(actor, revision, releases=False, any_text=rule == "origin")
        return revision

    return _decide(actor, ids, act)


def _make_rule(
    actor: Actor, revision: Revision, *, releases: bool, any_text: bool = False
) -> list[str]:
    """Make the rule, and return its id unless it was there already."""
    source = revision.source
    if any_text and not source.origin:
        raise Invalid(_("This names no origin, so a rule can cover only its text."))
    which = {
        "origin": source.origin,
        "digest": "" if any_text else tombstones.rule_digest(revision.digest),
    }
    same = Rule.objects.filter(**which, **({} if any_text else {"source_type": source.type}))
    if same.filter(releases=releases).exists():
        return []
    same.delete()
    rule = Rule.objects.create(
        **which, source_type=source.type, releases=releases, author=actor.member
    )
    trail.record(actor, Action.RULE_CHANGED, [rule], outcome="added")
    return [str(rule.id)]


@transaction.atomic
def undo(actor: Actor, decided: Decided) -> list[uuid.UUID]:
    """Have what was decided wait again, unless it has changed since. Returns those that do."""
    actor.require_role(*REVIEWERS)
    revisions = Revision.objects.filter(id__in=list(decided.reviews), memory__in=visibility.shown())
    queries.lock_memories(actor, revisions.values_list("memory", flat=True))
    newest = ~Exists(
        Revision.objects.filter(
            memory=OuterRef("memory"), number__gt=OuterRef("number"), review=Review.ACCEPTED
        )
    )
    ours = Q(decided_by=actor.member) | Q(asks_person=True, review__in=HELD)
    unchanged = revisions.filter(ours, newest, held_until__gt=Now()).exclude(
        memory__state=Status.SUPERSEDED
    )
    waiting = []
    for id in list(unchanged.order_by("-decided_at").values_list("id", flat=True)):
        # Read one at a time: undoing one can change the next.
        revision = Revision.objects.select_related("memory__scope", "source").get(id=id)
        transitions.wait_again(actor, revision, review := Review(decided.reviews[str(id)]))
        if edited := decided.edits.get(str(id)):
            revision = transitions.drop_edit(actor, revision, uuid.UUID(edited), review)
        trail.record(
            actor,
            Action.DECISION_UNDONE,
            [revision.memory, revision],
            subject_id=revision.memory.scope.subject_id,
        )
        waiting.append(revision.id)
    for rule in Rule.objects.filter(id__in=decided.rules):
        trail.record(actor, Action.RULE_CHANGED, [rule], outcome="removed")
        rule.delete()
    return waiting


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
