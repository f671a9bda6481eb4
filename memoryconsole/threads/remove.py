"""Taking single messages out of a thread."""

import uuid
from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef, Sum
from django.utils import timezone

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.memories import controls, guard, visibility
from memoryconsole.memories import queries as memories
from memoryconsole.memories.delete import forget
from memoryconsole.memories.models import Lineage, Memory, Status
from memoryconsole.memories.sayings import Sayings
from memoryconsole.tenants import holds, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.events import EventType, announce
from memoryconsole.threads import queries
from memoryconsole.threads.models import Message, SummaryLine, Thread


@transaction.atomic
def pop(actor: Actor, thread_id: str, *, subject: str) -> tuple[Message | None, int]:
    """Remove the last item. Returns it, and how many memories went with it."""
    thread = queries.lock_thread(actor, subject, thread_id)
    subjects.require_changeable(actor, thread.subject)
    last = queries.read_messages(actor, thread).last()
    if last is None:
        return None, 0
    # A pop takes the words back, so what they replaced holds again.
    replaced = Memory.objects.filter(
        superseded_by__lineage__input_message=last, superseded_by__state=Status.ACTIVE
    )
    replaced_ids = list(replaced.values_list("id", flat=True))
    queries.load_files([last])
    count = remove(actor, [last])
    controls.fill_gaps(actor, replaced_ids)
    return last, count


@transaction.atomic
def forget_with_messages(
    actor: Actor,
    memory_ids: Iterable[uuid.UUID],
    *,
    block: bool,
    expected_version: int | None = None,
    also: Sayings | None = None,
) -> int:
    """Delete memories, and the messages that they came from. Returns how many memories went."""
    ids = {each.id for each in memories.lock_memories(actor, memory_ids)}
    messages = list(forget.messages_behind(ids))
    count = forget.forget(actor, ids, block=block, expected_version=expected_version, also=also)
    return count if guard.must_ask(actor) else count + remove(actor, messages)


def remove(actor: Actor, messages: Sequence[Message]) -> int:
    """Delete messages, and all that was derived from them. Call under their subjects' locks."""
    if not messages:
        return 0
    guard.require_unasked(actor)
    ids = [message.id for message in messages]
    derived = Lineage.objects.filter(input_message__in=ids)
    # A write that named only its thread stands while any message there still bears it out.
    others = Lineage.objects.filter(source=OuterRef("source"), rule=visibility.SAID)
    derived = derived.filter(~Exists(others.exclude(input_message__in=ids)))
    count = forget.purge(actor, set(), source_ids=set(derived.values_list("source", flat=True)))
    entries.record(Change.MESSAGES_DELETED, messages=ids)
    announce(actor, EventType.MESSAGE_DELETED, messages=ids)
    threads = Thread.objects.filter(id__in={message.thread_id for message in messages})
    for thread in threads.select_for_update(no_key=True):
        going = thread.messages.filter(id__in=ids)
        thread.tokens -= going.aggregate(size=Sum("tokens", default=0))["size"]
        if holds.on_threads().filter(subject=thread.subject_id).exists():
            # Kept, in a hidden thread of their own that goes when the hold does.
            aside = {"external_id": thread.external_id, "hidden_at": timezone.now()}
            SummaryLine.objects.filter(message__in=going).delete()
            going.update(thread=Thread.objects.create(subject_id=thread.subject_id, **aside))
        else:
            going.delete()
        last = thread.messages.order_by("position").last()
        thread.length, thread.turns = (last.position, last.turn) if last else (0, 0)
        thread.cut_before = min(thread.cut_before, thread.length + 1)
        thread.save()
        thread.builds.filter(turn__gt=thread.turns).delete()
    trail.record_each(actor, Action.MESSAGES_DELETED, ((m.subject_id, m) for m in messages))
    forget.deleted.send(None, subject_ids={message.subject_id for message in messages})
    return count
