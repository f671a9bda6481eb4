"""A person's opt-in to sensitive topics."""

import uuid
from collections.abc import Set

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.gate.evaluate import topic_refusal
from memoryconsole.gate.policy import TopicRule
from memoryconsole.gate.vocabulary import Reason, Topic, Trust
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.lib.errors import WrongState
from memoryconsole.memories import (
    approval,
    flags,
    lineage,
    policies,
    recheck,
    visibility,
)
from memoryconsole.memories.delete import forget
from memoryconsole.memories.models import OUTDATED, Lineage, Memory, Review, Source
from memoryconsole.tenants import ids, scopes, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Consent, Subject, Tenant
from memoryconsole.tenants.tokens import tenant_digest
from memoryconsole.text import encoder
from memoryconsole.text.blanks import Cause
from memoryconsole.threads import withholding


def offered() -> list[Topic]:
    rules = policies.current().topics
    return [topic for topic in Topic if rules[topic] == TopicRule.OPT_IN]


def wording(tenant: Tenant) -> str:
    return _(
        "If you turn a topic on, assistants at %(name)s may remember what you tell them about it "
        "and use it when they help you. Turning it off deletes what they learned about it."
    ) % {"name": tenant.name}


def learned_about(subject: Subject, topic: str) -> QuerySet[Source]:
    """Return the sources that depend on this opt-in. What the person typed never does."""
    own = Memory.objects.filter(scope__in=scopes.ids_of(subject=subject)).values("id")
    about = own.union(subject.mentions.values("memory"), all=True)
    sensitive = Source.objects.exclude(topics=[])
    return sensitive.filter(memory__in=about, topics__contains=[topic], trust__lt=Trust.OWN)


def going(subject: Subject, topic: str) -> set[uuid.UUID]:
    """Return the ids of the memories that opting out would delete."""
    sources = learned_about(subject, topic).values_list("id", flat=True)
    return forget.cascade(source_ids=sources).memories


def history(actor: Actor, subject: str) -> QuerySet[Consent]:
    """Return each of the person's opt-ins and withdrawals, and record that they were read."""
    actor.require_person()
    person = subjects.find(actor, subject)
    subjects.record_read(actor, [person])
    return person.consents.all()


@transaction.atomic
def set_consent(actor: Actor, subject: str, topic: Topic, *, given: bool, shown: str) -> int:
    """Record the choice with the words that were shown, and return how many memories went."""
    actor.require_person()
    person = scopes.lock_subject(subjects.named_subject(actor, subject))
    if given and topic not in offered():
        raise WrongState(_("This topic is never kept here."), field="topic")
    return apply(actor, person, topic, given=given, shown=shown)


def topic_digest(person: Subject, topic: Topic) -> str:
    """Return a keyed digest of the topic for the ledger, which outlives the person."""
    return tenant_digest(f"topic:{ids.lasting(person.id)}", topic)


def apply(actor: Actor, person: Subject, topic: Topic, *, given: bool, shown: str) -> int:
    digest = topic_digest(person, topic)
    entries.record(
        Change.CONSENT_CHANGED, subject=person.id, topic=digest, given=given, lifts=given
    )
    person.topics = sorted({*person.topics, topic} if given else set(person.topics) - {topic})
    person.save(update_fields=["topics"])
    consent = Consent.objects.create(
        subject=person, topic=topic, given=given, wording=shown, actor_type=actor.type
    )
    trail.record(actor, Action.CONSENT_CHANGED, [consent], subject_id=person.id)
    if given:
        withholding.lift([person.id], [Cause.SENSITIVE], {topic})
        _release(actor, person)
        return 0
    withholding.sift_again(person.id)
    if encoder.is_fetched():
        theirs = visibility.shown().filter(OUTDATED, scope__subject=person)
        recheck.topics(actor, theirs.select_related("revision__source", "scope__subject"))
    return _delete(actor, set(learned_about(person, topic).values_list("id", flat=True)))


def _release(actor: Actor, person: Subject) -> None:
    """Put into use what waited only for an opt-in that the person has now given."""
    asked = visibility.shown().filter(scope__subject=person, asks=Reason.TOPIC_NEEDS_OPT_IN)
    for id in list(asked.order_by("observed_at").values_list("id", flat=True)):
        # Read one at a time: releasing one can change the state of the next.
        for memory in asked.filter(id=id, revision__source__topics__contained_by=person.topics):
            revision = memory.revision
            revision.memory = memory
            if revision.review == Review.ACCEPTED:
                flags.resume(actor, [memory])
            elif memory.trust >= Trust.STATED and not approval.obstacle(memory, revision):
                approval.release(actor, revision, memory.trust)


def add_topics(actor: Actor, person: Subject, source_id: uuid.UUID, topics: Set[Topic]) -> None:
    """Mark a stored source as sensitive, or delete it if not allowed. Call under their lock."""
    person.refresh_from_db(fields=["topics"])
    for source in Source.objects.filter(id=source_id):
        recheck.mark([source], topics)
        if topic_refusal(topics, person.topics, policies.current()) and not source.memory.asks:
            _delete(actor, {source.id})


def _delete(actor: Actor, sources: set[uuid.UUID]) -> int:
    lineage.withdraw_messages(Lineage.objects.filter(source__in=sources))
    return forget.purge(actor, set(), source_ids=sources)
