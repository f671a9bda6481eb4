from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.gate import screening
from memoryconsole.gate.minimise import Minimiser, check_name
from memoryconsole.gate.vocabulary import Reason, Trust
from memoryconsole.jobs import kinds, queue
from memoryconsole.lib import limits
from memoryconsole.lib.errors import WrongState, one
from memoryconsole.memories import policies, visibility
from memoryconsole.tenants import erased_ids, scopes, storage, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Learning, Permission
from memoryconsole.threads import attachments, index, items, queries, resent
from memoryconsole.threads.models import Attachment, Message, Progress, Role, Thread

QUIET = timedelta(seconds=5)
INCOGNITO_SECONDS = 24 * 60 * 60
CALLS_SEARCHED = 50
INSTRUCTIONS = (Role.SYSTEM, Role.DEVELOPER)


@dataclass(frozen=True, kw_only=True)
class NewMessage:
    """Either a role and its content, or an item to keep as it is."""

    role: str = ""
    content: str = ""
    name: str = ""
    item: items.Item | None = None
    at: datetime | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    # The caller's code vouches for this tool result.
    first_party: bool = False

    @property
    def body(self) -> items.Item:
        """As it was given, secrets included. Only for the answer to the request that gave it."""
        return Message(role=self.role, content=self.content, name=self.name, item=self.item).body


@transaction.atomic
def append(
    actor: Actor,
    thread_id: str,
    *,
    subject: str,
    messages: Sequence[NewMessage],
    incognito: bool | None = None,
    lifetime: int | None = None,
    untrusted: bool = False,
    resumes: bool = False,
) -> tuple[list[Message], list[Reason]]:
    """Add the messages together and in order, making the thread if it is new.

    If it `resumes`, they may begin by repeating the turn so far, which is not stored again.
    Those that were deleted with a conversation are left out.
    """
    actor.require(Permission.WRITE)
    clean = Minimiser()
    if messages:
        chars = sum(len(str(each.item or each.content)) for each in messages)
        storage.require_room(actor.tenant, items=len(messages), chars=chars)
    rows = [_row(each, clean) for each in messages]
    # Screening is the slow part, so it comes before the lock.
    flags = [screening.by_phrases(row.content) if row.role != Role.TOOL else [] for row in rows]

    thread = open_thread(actor, thread_id, subject, incognito=incognito)
    person = thread.subject
    if person.erased_at and any(row.at <= person.erased_at for row in rows):
        raise erased_ids.Fenced(erased_ids.TOO_OLD, field="messages")
    thread.untrusted |= untrusted
    known = _repeated(thread, rows) if resumes else []
    dropped, unused = resent.sort(thread, rows, live=resumes)
    given = list(rows)
    taken = [at for at in range(len(known), len(rows)) if at not in dropped]
    rows = [given[at] for at in taken]
    _name_results(thread, rows)
    remembers = not thread.incognito and visibility.agent_learns(actor.agent, person.external_id)
    # What is said while learning is off is never learned, even once it is on again.
    learns = remembers and visibility.is_on(person, "may_learn", actor.agent)
    extracts = learns and Learning.current().extracts
    first_party = policies.current().first_party_tools
    previous = next((each.role for each in queries.latest(thread, 1)), None)
    for at in taken:
        new, row, flagged = messages[at], given[at], flags[at]
        row.withdrawn = at in unused
        alarming = bool(set(flagged) - {Reason.CHANGES_BEHAVIOUR})
        suspect = _is_suspect(row, alarming, new.first_party, first_party)
        _place(thread, row, previous, suspect=suspect)
        row.key, previous = actor.key, row.role
        said = row.role in (Role.USER, Role.ASSISTANT) and bool(row.content.strip())
        row.searchable = remembers and said and not (flagged or row.withdrawn)
        row.teaches = extracts
        if extracts and said and row.role == Role.USER and not (alarming or row.withdrawn):
            row.learned = Progress.WAITING
    thread.lifetime = lifetime or thread.lifetime
    thread.closed_at, thread.owes_outcome = None, False
    touch(thread)
    index.store(rows)
    Attachment.objects.bulk_create(
        Attachment(message=row, mark=mark, data=data)
        for row in rows
        for mark, data in row.files.items()
    )
    if extracts:
        queue.debounce(kinds.LEARN, thread.id, QUIET)
    trail.record(actor, Action.THREAD_APPENDED, [thread], subject_id=person.id)
    return known + rows, [*clean.reasons, *([Reason.WITHDRAWN] if dropped | unused else [])]


def open_thread(
    actor: Actor, thread_id: str, subject: str, *, incognito: bool | None = None
) -> Thread:
    """Get or make a thread, under its subject's lock."""
    check_name(thread_id, field="thread")
    person = scopes.lock_subject(subjects.named_subject(actor, subject))
    subjects.require_changeable(actor, person)
    if person.objected_at:
        raise erased_ids.Fenced(erased_ids.OBJECTED)
    found = Thread.objects.load(
        "subject_id = %(person)s AND external_id = %(id)s AND hidden_at IS NULL FOR NO KEY UPDATE",
        {"person": person.id, "id": thread_id},
    )
    thread = found[0] if found else None
    if thread and thread.expires_at and thread.expires_at <= timezone.now():
        # One that has run out is left to the sweep, and its id starts anew.
        Thread.objects.filter(id=thread.id).update(hidden_at=timezone.now())
        thread = None
    thread = thread or Thread.objects.create(
        subject=person, external_id=thread_id, agent=actor.agent, incognito=bool(incognito)
    )
    if thread.incognito:
        one(Thread.objects.filter(visibility.threads_open_to(actor)), id=thread.id)
    if incognito is not None and incognito != thread.incognito:
        raise WrongState("A thread is incognito from its start, or not at all.", field="incognito")
    thread.subject = person
    return thread


def touch(thread: Thread) -> None:
    """Save the thread, and start its lifetime again."""
    lifetimes = [thread.lifetime, thread.incognito and INCOGNITO_SECONDS]
    seconds = min(filter(None, lifetimes), default=0)
    thread.expires_at = timezone.now() + timedelta(seconds=seconds) if seconds else None
    thread.save()


def _row(new: NewMessage, clean: Minimiser) -> Message:
    at = new.at or timezone.now()
    row = Message(at=at, offset_minutes=(at.utcoffset() or timedelta()) // timedelta(minutes=1))
    row.metadata = clean.json(new.metadata)
    if new.item is None:
        row.role, row.content, name = new.role, clean.text(new.content), clean.text(new.name)
    else:
        marked, row.files = attachments.split(new.item, clean)
        row.item = items.cleaned(marked, clean)
        reading = items.read(row.item)
        row.role, row.content = reading.role, reading.text
        name = ", ".join(n for id, n in reading.calls.items() if id not in reading.waiting) or str(
            row.item.get("name") or ""
        )
    row.name = name[: limits.NAME_CHARS]
    row.tokens = items.size(row.body)
    return row


def _repeated(thread: Thread, rows: Sequence[Message]) -> list[Message]:
    """Return the thread's last messages, back to one of the person's, if the rows go on from them.

    A repeat that adds nothing is new, since a person may say the same thing twice.
    """
    last = queries.latest(thread, len(rows) - 1)[::-1] if len(rows) > 1 else []
    for tail in (last[start:] for start in range(len(last))):
        same = all(old.body == new.body for old, new in zip(tail, rows, strict=False))
        if same and any(each.role == Role.USER for each in tail):
            return tail
    return []


def _name_results(thread: Thread, rows: Sequence[Message]) -> None:
    """Name each tool result after its call, since policy vouches for tools by name."""
    if not any(row.item and row.role == Role.TOOL for row in rows):
        return
    stored = thread.messages.filter(role=Role.ASSISTANT).order_by("-position")[:CALLS_SEARCHED]
    tools: dict[str, str] = {}
    for row in [*reversed(list(stored)), *rows]:
        reading = items.read(row.body)
        tools |= reading.calls
        if names := {tools.get(id, row.name) for id in reading.answers}:
            row.name = ", ".join(sorted(names))[: limits.NAME_CHARS]


def _is_suspect(message: Message, alarming: bool, vouched: bool, tools: Collection[str]) -> bool:
    """Whether it is unvouched tool output, outside content or a prompt that fails screening.

    The caller may have `vouched` for its results, and policy vouches for those of `tools`.
    """
    if message.role == Role.TOOL:
        return not (vouched or message.name in tools)
    if message.role in INSTRUCTIONS:
        return alarming
    reading = items.read(message.body)
    return reading.foreign or not (vouched or reading.ran <= set(tools))


def _place(thread: Thread, row: Message, previous_role: str | None, *, suspect: bool) -> None:
    opens_turn = row.role == Role.USER and previous_role != Role.USER
    if opens_turn or (not thread.turns and row.role not in INSTRUCTIONS):
        thread.turns += 1
    thread.length += 1
    thread.tokens += row.tokens
    thread.untrusted |= suspect
    thread.last_message_at = max(thread.last_message_at or row.at, row.at)
    row.thread, row.subject = thread, thread.subject
    row.position, row.turn = thread.length, thread.turns
    # After that, the assistant may only be repeating it.
    tainted = suspect or (thread.untrusted and row.role == Role.ASSISTANT)
    # What the person typed beside an attachment is still theirs.
    tainted &= row.role != Role.USER
    row.trust = Trust.UNTRUSTED if tainted else Trust.STATED
