import uuid
from collections.abc import Iterable, Sequence

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Left

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.lib import limits
from memoryconsole.lib.errors import NotFound, one
from memoryconsole.memories import visibility
from memoryconsole.tenants import scopes, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import REVIEWERS, Permission
from memoryconsole.threads import attachments, withholding
from memoryconsole.threads.models import Attachment, Message, Role, Thread


def live() -> QuerySet[Thread]:
    threads = Thread.objects.filter(visibility.LIVE_THREAD.q(), subject__fenced_at=None)
    return threads.select_related("agent", "subject")


def within_reach(actor: Actor, subject: str = "") -> QuerySet[Thread]:
    threads = live().filter(subject__external_id=subjects.named_subject(actor, subject))
    return threads.filter(visibility.threads_open_to(actor))


def for_staff(actor: Actor) -> QuerySet[Thread]:
    actor.require_role(*REVIEWERS)
    return live().filter(incognito=False)


def lock_thread(actor: Actor, subject: str, thread_id: str) -> Thread:
    """Lock an existing thread and its subject for a change, and return it."""
    actor.require(Permission.WRITE)
    scopes.lock_by_id(get_thread(actor, subject, external_id=thread_id).subject_id)
    return lock_row(actor, subject, thread_id)


def lock_row(actor: Actor, subject: str, thread_id: str) -> Thread:
    locking = within_reach(actor, subject).select_for_update(no_key=True, of=["self"])
    return one(locking, external_id=thread_id)


def get_thread(actor: Actor, subject: str = "", **identity: str | uuid.UUID) -> Thread:
    return one(within_reach(actor, subject), **identity)


def readable(actor: Actor, subject: str = "") -> QuerySet[Thread]:
    """Return the threads to list. With use switched off, an agent gets only its own."""
    actor.require(Permission.READ)
    threads = within_reach(actor, subject)
    first = threads.first() if actor.obeys_switches else None
    if first and not visibility.may_use(first.subject, actor.agent):
        return threads.filter(agent=actor.agent)
    return threads


def with_openings(actor: Actor) -> QuerySet[Thread]:
    """Return threads that hold messages, newest first, each with the person's first words."""
    actor.require(Permission.READ)
    said = Message.objects.filter(thread=OuterRef("pk"), role=Role.USER).order_by("position")
    opening = Subquery(said.values(start=Left("content", 200))[:1])
    threads = within_reach(actor).filter(length__gt=0)
    return threads.annotate(opening=opening).order_by("-last_message_at", "id")


def read_messages(actor: Actor, thread: Thread) -> QuerySet[Message]:
    actor.require(Permission.READ)
    if not visibility.may_read_thread(actor, thread.subject, thread.agent):
        raise NotFound
    record_read(actor, [thread])
    return thread.messages.order_by("position")


def latest(thread: Thread, most: int, *, before: int | None = None) -> list[Message]:
    """Return the thread's last messages, or the last before a position, newest first."""
    return Message.objects.load(
        "thread_id = %(thread)s AND position < %(before)s ORDER BY position DESC LIMIT %(most)s",
        {"thread": thread.id, "before": before or thread.length + 1, "most": most},
    )


def opening(thread: Thread) -> list[Message]:
    """Return the instructions that come before its first turn."""
    return Message.objects.load(
        "thread_id = %(thread)s AND position <= %(most)s AND turn = 0 ORDER BY position",
        {"thread": thread.id, "most": limits.BATCH_ITEMS},
    )


def as_given(actor: Actor, messages: Sequence[Message]) -> None:
    """Blank what the person has withdrawn, unless the host or the thread's own program reads."""
    if messages and actor.obeys_switches:
        theirs = messages[0].thread.agent_id == (actor.agent and actor.agent.id)
        for message in messages if actor.by_model or not theirs else ():
            withholding.apply_choices(message)


def load_files(messages: Sequence[Message]) -> Sequence[Message]:
    """Read the messages' attachments, and return as many of the first as one answer should hold."""
    room = limits.BODY_BYTES
    for count, message in enumerate(messages):
        if room <= 0:
            return messages[:count]
        if attachments.marks(message.item):
            message.files = dict(message.attachments.values_list("mark", "data"))
            room -= sum(map(len, message.files.values()))
    return messages


def files_in(thread: Thread, marks: Sequence[str]) -> attachments.Files:
    found = Attachment.objects.filter(message__thread=thread, mark__in=marks)
    return dict(found.distinct("mark").values_list("mark", "data"))


def record_read(actor: Actor, threads: Iterable[Thread]) -> None:
    trail.record_each(actor, Action.THREAD_READ, ((each.subject_id, each) for each in threads))
