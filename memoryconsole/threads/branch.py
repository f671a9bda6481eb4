"""New threads from old: a fork takes everything up to a point, a handoff what is chosen."""

import uuid
from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import Q

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.gate.vocabulary import Trust
from memoryconsole.lib.errors import Invalid, WrongState
from memoryconsole.memories import visibility
from memoryconsole.tenants import storage
from memoryconsole.tenants.actors import Actor
from memoryconsole.text import encoder
from memoryconsole.threads import append, attachments, queries, sifting, summaries
from memoryconsole.threads.models import Attachment, Message, Progress, Role, SummaryLine, Thread


@transaction.atomic
def fork(
    actor: Actor, thread_id: str, *, subject: str, to: str, position: int | None = None
) -> Thread:
    parent = queries.lock_thread(actor, subject, thread_id)
    position = parent.length if position is None else position
    if position > parent.length:
        raise Invalid(f"The thread ends at position {parent.length}.", field="position")
    child = _start(actor, parent, to, position)
    child.state, child.state_version = parent.state, parent.state_version
    _copy_lines(parent.lines.filter(position=0), child)
    return _fill(child, queries.read_messages(actor, parent).filter(position__lte=position))


@transaction.atomic
def hand_off(
    actor: Actor,
    thread_id: str,
    *,
    subject: str,
    to: str,
    instructions: str = "",
    last_turns: int = 0,
    messages: Sequence[uuid.UUID] = (),
    summary: bool = False,
    state: bool = False,
) -> Thread:
    """Start a thread from parts of another: whole `last_turns`, and single `messages`."""
    parent = queries.lock_thread(actor, subject, thread_id)
    readable = queries.read_messages(actor, parent)
    if readable.filter(id__in=messages).count() < len(set(messages)):
        raise Invalid("Name only this thread's messages.", field="messages")
    child = _start(actor, parent, to, parent.length)
    if instructions:
        brief = append.NewMessage(role=Role.SYSTEM, content=instructions)
        append.append(actor, to, subject=subject, messages=[brief])
        child.refresh_from_db(fields=["length", "tokens", "untrusted"])
        if parent.untrusted:
            child.messages.update(trust=Trust.UNTRUSTED)
    if state:
        child.state, child.state_version = parent.state, parent.state_version
    chosen = readable.filter(Q(id__in=messages) | Q(turn__gt=max(parent.turns - last_turns, 0)))
    chosen = chosen.filter(visibility.NOT_WITHHELD.q())
    if summary:
        summaries.catch_up(parent, parent.length + 1)
        lines = list(summaries.best(parent, parent.length + 1).exclude(message__in=chosen)[:200])
        _copy_lines(lines, child)
        if encoder.is_fetched():
            sifting.save([each.message for each in lines])
    return _fill(child, chosen)


def _copy_lines(lines: Iterable[SummaryLine], child: Thread) -> None:
    copies = list(lines)
    for copy in copies:
        copy.id, copy.thread, copy.position = uuid.uuid4(), child, 0
    SummaryLine.objects.bulk_create(copies)


def _start(actor: Actor, parent: Thread, to: str, position: int) -> Thread:
    storage.require_room(actor.tenant, items=position, chars=parent.tokens)
    subject = parent.subject.external_id
    if queries.live().filter(subject=parent.subject, external_id=to).exists():
        raise WrongState("There is already a thread with that id.", field="to")
    child = append.open_thread(actor, to, subject, incognito=parent.incognito)
    child.parent, child.parent_position, child.lifetime = parent, position, parent.lifetime
    # What it takes, the state included, may have been shaped by what it leaves behind.
    child.untrusted = parent.untrusted
    child.save()
    trail.record(actor, Action.THREAD_BRANCHED, [parent, child], subject_id=parent.subject_id)
    return child


def _fill(child: Thread, messages: Iterable[Message]) -> Thread:
    """Copy the messages in. The copies are not searched or learned from, as the originals are."""
    copies, last_turn = list(messages), 0
    with_files = {each.id: each for each in copies if attachments.marks(each.item)}
    for copy in copies:
        child.length += 1
        child.turns += copy.turn != last_turn
        child.tokens += copy.tokens
        child.last_message_at, last_turn = copy.at, copy.turn
        copy.id, copy.teaches = uuid.uuid4(), False
        copy.thread, copy.position, copy.turn = child, child.length, child.turns
        copy.searchable, copy.learned, copy.summarised = False, Progress.DONE, Progress.WAITING
    Message.objects.bulk_create(copies, batch_size=1000)
    # One at a time, since each may be megabytes.
    for file in Attachment.objects.filter(message__in=with_files).iterator(chunk_size=1):
        Attachment.objects.create(
            message=with_files[file.message_id], mark=file.mark, data=file.data
        )
    append.touch(child)
    return child
