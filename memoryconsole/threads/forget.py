import uuid
from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q, QuerySet

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.memories import forget
from memoryconsole.memories.models import Lineage, Memory, Source
from memoryconsole.memories.queries import lock_scopes
from memoryconsole.tenants import scopes, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission
from memoryconsole.threads.models import Thread


def learned_from(threads: Iterable[Thread]) -> QuerySet[Memory]:
    """The memories that go with these threads: derived from them, or with no other source."""
    derived = Lineage.objects.filter(input_message__thread__in=threads).values("memory")
    cited = Source.objects.filter(thread__in=threads).values("memory")
    other_source = Source.objects.filter(memory__in=cited).exclude(thread__in=threads)
    only_cited = Q(id__in=cited) & ~Q(id__in=other_source.values("memory"))
    return Memory.objects.filter(Q(id__in=derived) | only_cited)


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
    lock_scopes(learned_from(threads))
    count = forget.purge(actor, set(learned_from(threads).values_list("id", flat=True)))
    # A memory that stands on another source keeps none of the conversation's words.
    Source.objects.filter(thread__in=threads).update(quote="")
    trail.record(actor, Action.THREAD_DELETED, threads, subject_id=person.id)
    Thread.objects.filter(id__in=[thread.id for thread in threads]).delete()
    return count


@transaction.atomic
def forget_everything(actor: Actor, subject: str = "") -> int:
    """Delete all of a person's memories and conversations, and return how many memories went."""
    actor.require_person()
    subject = scopes.lock_subject(subjects.named_subject(actor, subject)).external_id
    return forget.forget_all(actor, subject=subject) + forget_threads(actor, subject)
