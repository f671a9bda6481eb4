import uuid
from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.memories import forget, tombstones
from memoryconsole.memories.models import Lineage, Memory, Source, Tombstone
from memoryconsole.tenants import scopes, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission
from memoryconsole.threads.models import Thread


def _sources(threads: Iterable[Thread]) -> set[uuid.UUID]:
    cited = Source.objects.filter(thread__in=threads).values_list("id", flat=True)
    derived = Lineage.objects.filter(input_message__thread__in=threads)
    return {*cited, *derived.values_list("source", flat=True)}


def learned_from(threads: Iterable[Thread]) -> QuerySet[Memory]:
    """The memories that would go with these threads, having no other source."""
    return Memory.objects.filter(id__in=forget.cascade(source_ids=_sources(threads)).memories)


@transaction.atomic
def forget_threads(
    actor: Actor, subject: str = "", *, thread_ids: Iterable[uuid.UUID] | None = None
) -> int:
    """Delete these threads, or all of the subject's, and return how many memories went too."""
    actor.require(Permission.WRITE)
    person = scopes.lock_subject(subjects.named_subject(actor, subject))
    found = Thread.objects.filter(subject=person)
    threads = list(found if thread_ids is None else found.filter(id__in=thread_ids))
    if not threads:
        return 0
    count = forget.purge(actor, set(), source_ids=_sources(threads))
    scope = scopes.lock(scopes.Address(person.external_id, ""))
    Tombstone.objects.bulk_create(
        tombstones.for_thread(scope, thread.id, thread.external_id) for thread in threads
    )
    trail.record(actor, Action.THREAD_DELETED, threads, subject_id=person.id)
    Thread.objects.filter(id__in=[thread.id for thread in threads]).delete()
    return count


@transaction.atomic
def forget_everything(actor: Actor, subject: str = "") -> int:
    """Delete all of a person's memories and conversations, and return how many memories went."""
    actor.require_person()
    subject = scopes.lock_subject(subjects.named_subject(actor, subject)).external_id
    return forget.forget_all(actor, subject=subject) + forget_threads(actor, subject)
