"""Keeps single sentences of a message from use. Call these under the subject's lock."""

import uuid
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from django.db.models import QuerySet

from memoryconsole.jobs import kinds, queue
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.tenants.actors import Actor
from memoryconsole.text import blanks
from memoryconsole.text.blanks import Blank, Cause
from memoryconsole.threads import index, items
from memoryconsole.threads.models import BLANKED, Message

# By root, so that a message's copies in forks have the same.
ByRoot = Mapping[uuid.UUID, list[Blank]]


def apply_choices(message: Message) -> None:
    """Blank what the person has withdrawn, for an assistant to read. It must not be saved."""
    if found := blanks.among(message.blanks, blanks.CHOSEN):
        text = message.with_arguments
        marks = {text[e["start"] : e["end"]]: blanks.mark(e["cause"]) for e in found}
        message.item = items.without(message.item, marks)
        message.content = blanks.blanked(message.content, found)
        message.tokens = items.size(message.body)


def withhold(found: ByRoot) -> None:
    """Add blanks that follow from a choice, so that a restore makes them again."""
    if found:
        entries.record(Change.SENTENCES_WITHHELD, roots=list(found), blanks=list(found.values()))
        add(found)


def withdraw(actor: Actor, roots: Sequence[uuid.UUID]) -> None:
    """Keep these messages, and their copies, from being searched, summarised or learned from."""
    if Message.objects.filter(root__in=roots).update(withdrawn=True):
        entries.record(Change.MESSAGES_WITHDRAWN, roots=roots)


def add(found: ByRoot) -> None:
    def extended(message: Message) -> list[Blank]:
        new = (each for each in found[message.root] if each not in message.blanks)
        return [*message.blanks, *new]

    _change(Message.objects.filter(root__in=found), extended)


def replace(found: ByRoot) -> None:
    _change(Message.objects.filter(root__in=found), lambda message: found[message.root])


def lift(subject_ids: Iterable[uuid.UUID], causes: Collection[Cause], of: Collection[str]) -> None:
    """Remove the blanks that have one of these causes and are of one of these."""
    marked = Message.objects.filter(BLANKED, subject__in=subject_ids)
    _change(
        marked,
        lambda m: [b for b in m.blanks if not (b["cause"] in causes and b["of"] in of)],
        True,
    )


def sift_again(subject_id: uuid.UUID) -> None:
    """Have all their messages checked again. Until the job has, each is checked as it is read."""
    if Message.objects.filter(subject=subject_id, sifted=True).update(sifted=False):
        queue.enqueue_once(kinds.EMBED_MESSAGES, subject_id)


def sift_everything_again() -> None:
    """The same for the whole tenant, whose rules for topics have changed."""
    Message.objects.filter(searchable=True).update(sifted=False, index_version=0)
    queue.enqueue_once(kinds.REINDEX)


def _change(
    messages: QuerySet[Message], change: Callable[[Message], list[Blank]], unsift: bool = False
) -> None:
    changed = []
    for message in messages.defer("item"):
        if (new := change(message)) != message.blanks:
            # A sentence that one cause no longer withholds may have another.
            message.blanks, message.sifted = new, message.sifted and not unsift
            changed.append(message)
    Message.objects.bulk_update(changed, ["blanks", "sifted"], batch_size=1000)
    index.renew([each for each in changed if each.searchable])
