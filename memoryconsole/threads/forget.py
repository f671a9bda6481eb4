import uuid
from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.utils import timezone

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.lib.errors import Invalid
from memoryconsole.memories import guard, sayings, visibility
from memoryconsole.memories.delete import forget, tombstones
from memoryconsole.memories.models import Lineage, Memory, Source, Tombstone
from memoryconsole.memories.sayings import Sayings
from memoryconsole.tenants import holds, scopes, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.events import EventType, announce
from memoryconsole.tenants.models import Permission, Role, Scope
from memoryconsole.threads import resent
from memoryconsole.threads.models import Message, Progress, Thread


def sources_of(threads: Iterable[Thread]) -> set[uuid.UUID]:
    cited = Source.objects.filter(thread__in=threads).values_list("id", flat=True)
    derived = Lineage.objects.filter(input_message__thread__in=threads)
    return {*cited, *derived.values_list("source", flat=True)}


def learned_from(threads: Iterable[Thread]) -> QuerySet[Memory]:
    """Return the memories that would go with these threads, having no other source."""
    return visibility.shown().filter(id__in=forget.cascade(source_ids=sources_of(threads)).memories)


def preview(actor: Actor, thread: Thread) -> tuple[forget.Preview, Sayings]:
    """Return the person's memories that would go with a thread, and what else says the same."""
    learned = learned_from([thread]).filter(scope__subject=thread.subject)
    going = forget.preview(actor, learned.values_list("id", flat=True))
    if len(going.memories) > sayings.MOST_FACTS:
        return going, Sayings(is_known=False)
    also = sayings.find(actor, going.memories)
    also.sentences = [each for each in also.sentences if each.message.thread_id != thread.id]
    return going, also


@transaction.atomic
def forget_threads(
    actor: Actor,
    subject: str = "",
    *,
    thread_ids: Iterable[uuid.UUID] | None = None,
    keep_learned: bool = False,
    block: bool = False,
    also: Sayings | None = None,
) -> int:
    """Delete these threads, or all of the subject's, and return how many memories went too.

    `block` is "don't learn this again", and reaches all that says the same as those memories.
    """
    actor.require(Permission.WRITE)
    guard.require_unasked(actor)
    if block:
        actor.require_person()
    if block and keep_learned:
        raise Invalid("What is kept cannot also be blocked.", field="block")
    person = scopes.lock_subject(subjects.named_subject(actor, subject))
    subjects.require_changeable(actor, person)
    found = Thread.objects.filter(subject=person, hidden_at=None)
    threads = list(found if thread_ids is None else found.filter(id__in=thread_ids))
    if actor.person or not keep_learned:
        scope = Scope.objects.get_or_create(subject=person, name="")[0]
        theirs = bool(actor.person) or block
        buried = (e for thread in threads for e in resent.bury(scope, thread, by_person=theirs))
        Tombstone.objects.bulk_create(buried, batch_size=1000)
    if keep_learned:
        expire(actor, threads)
        return 0
    learned = learned_from(threads).filter(scope__subject=person).values_list("id", flat=True)
    count = forget.forget(actor, list(learned), block=True, also=also) if block else 0
    return count + purge(actor, threads)


def purge(actor: Actor, threads: Sequence[Thread]) -> int:
    """Delete one subject's threads, with what was learned from them. Call under their lock."""
    if not threads:
        return 0
    count = forget.purge(actor, set(), source_ids=sources_of(threads))
    bury(threads)
    entries.record(Change.THREADS_DELETED, threads=[thread.id for thread in threads])
    _delete(actor, threads)
    return count


def expire(actor: Actor, threads: Sequence[Thread]) -> None:
    """Delete one subject's threads and leave what was learned from them."""
    if not threads:
        return
    entries.record(Change.THREADS_EXPIRED, threads=[thread.id for thread in threads])
    if private := [thread for thread in threads if thread.incognito]:
        bury(private)  # so that a late write which names one is still refused
    # A fork's copy must still be withheld with the memory that came from the same words.
    copies = Message.objects.exclude(thread__in=threads).filter(thread__hidden_at=None)
    root = Message.objects.filter(id=OuterRef(OuterRef("input_message"))).values("root")
    copy = copies.filter(root=Subquery(root)).values("id")
    links = Lineage.objects.filter(Exists(copy), input_message__thread__in=threads)
    links.update(input_message=Subquery(copy[:1]))
    _delete(actor, threads)


def bury(threads: Sequence[Thread]) -> None:
    scope = Scope.objects.get_or_create(subject=threads[0].subject, name="")[0]
    Tombstone.objects.bulk_create(
        tombstones.for_thread(scope, each.id, each.external_id, each.incognito) for each in threads
    )


def _delete(actor: Actor, threads: Sequence[Thread]) -> None:
    subject_id = threads[0].subject_id
    trail.record(actor, Action.THREAD_DELETED, threads, subject_id=subject_id)
    rows = Thread.objects.filter(id__in=[thread.id for thread in threads])
    said = Message.objects.filter(thread__in=rows).values_list("id", flat=True)
    announce(actor, EventType.MESSAGE_DELETED, messages=said)
    if holds.on_threads().filter(subject=subject_id).exists():
        rows.filter(hidden_at=None).update(hidden_at=timezone.now())
    else:
        rows.delete()
        forget.deleted.send(None, subject_ids={subject_id})


@transaction.atomic
def forget_memories(actor: Actor, *, subject: str = "", scope: str = "") -> int:
    """Delete the memories at an address, and learn no more from what was said before now."""
    address = visibility.address(actor, subject, scope)
    person = scopes.lock_existing([address])[1].get(address.subject)
    count = forget.forget_all(actor, subject=subject, scope=scope)
    # Learning writes to the person's own scope, and never to a narrowed one.
    if person and not address.name:
        person.messages.filter(learned__lt=Progress.DONE).update(learned=Progress.DONE)
        person.threads.filter(owes_outcome=True).update(owes_outcome=False)
    return count


@transaction.atomic
def forget_everything(actor: Actor, subject: str = "") -> int:
    """Delete all of a person's memories and conversations, and return how many memories went."""
    if not actor.has_role(Role.ADMIN):
        actor.require_person()
    subject = scopes.lock_subject(subjects.named_subject(actor, subject)).external_id
    return forget.forget_all(actor, subject=subject) + forget_threads(actor, subject)
