"""Keeps the search terms and vectors of what the person and the assistant said."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from django.db.models import QuerySet
from django.db.models.functions import Length

from memoryconsole.jobs import kinds, queue
from memoryconsole.lib.sql import Copies, insert
from memoryconsole.search import traits
from memoryconsole.search.terms import index_terms, length
from memoryconsole.tenants import locks
from memoryconsole.text import encoder
from memoryconsole.threads.models import (
    INDEX_VERSION,
    Message,
    MessageEmbedding,
    MessageTerm,
    SummaryLine,
)

# How much text is indexed by the request that brings it, and by one step of a job.
AT_ONCE_CHARS = 50_000
BATCH = 50


def store(messages: Sequence[Message]) -> None:
    """Save one subject's new messages. A job adds their vectors, and the terms of long ones."""
    keywords, room = [], AT_ONCE_CHARS
    for message in (each for each in messages if each.searchable):
        if len(message.content) <= room:
            room -= len(message.content)
            keywords.append(term_rows(message))
        else:
            message.index_version = 0
    insert([*messages, *keywords])
    if any(each.searchable for each in messages):
        queue.enqueue_once(kinds.EMBED_MESSAGES, messages[0].subject_id)


def batch_of(waiting: QuerySet[Message], most: int) -> list[Message]:
    """Return the first messages for a job's step: at most so many, and only one very long one."""
    sizes = list(waiting.values_list("id", Length("content"))[:most])
    totals = accumulate((size for _id, size in sizes), initial=0)
    ids = [id for (id, _size), before in zip(sizes, totals, strict=False) if before < AT_ONCE_CHARS]
    return list(waiting.filter(id__in=ids).defer("item"))


@encoder.caching()
def step(waiting: QuerySet[Message]) -> bool:
    """Index a batch of one subject's outdated messages, and say whether there were any."""
    if not (batch := batch_of(waiting, BATCH)):
        return False
    for message in batch:
        _describe(message.indexed_text)  # with no lock, so that their writes need not wait
    locks.subject(batch[0].subject_id)
    rebuild(list(waiting.filter(id__in=[each.id for each in batch]).defer("item")))
    return True


@encoder.cached
def _describe(text: str) -> tuple[int, int, Counter[str]]:
    return length(text), traits.of(text), index_terms(text)


def term_rows(message: Message) -> Copies:
    """Set the message's length and traits, and return its terms."""
    message.length, message.traits, counts = _describe(message.indexed_text)
    return Copies(
        MessageTerm(message_id=message.id, subject_id=message.subject_id, length=message.length),
        [{"term": term, "frequency": frequency} for term, frequency in counts.items()],
    )


def rebuild(messages: Sequence[Message]) -> None:
    """Index these searchable messages again. Call under their subject's lock."""
    MessageTerm.objects.filter(message__in=messages).delete()
    insert([term_rows(each) for each in messages])
    for message in messages:
        message.index_version = INDEX_VERSION
    Message.objects.bulk_update(messages, ["length", "traits", "index_version"])


def renew(messages: Sequence[Message]) -> None:
    """Index them afresh, now that their blanks have changed. A job adds the vectors."""
    rebuild(messages)
    MessageEmbedding.objects.filter(message__in=messages).delete()
    for subject_id in {each.subject_id for each in messages}:
        queue.enqueue_once(kinds.EMBED_MESSAGES, subject_id)


def remove(messages: QuerySet[Message]) -> None:
    """Delete all that was computed from these messages, whose text was changed in place."""
    for model in (MessageTerm, MessageEmbedding, SummaryLine):
        model.objects.filter(message__in=messages).delete()
    messages.update(searchable=False, withdrawn=True)
    # Their sentences have moved, so a blank now has to cover it all.
    for message in messages.exclude(blanks=[]):
        message.blanks = [
            each | {"start": 0, "end": len(message.content)} for each in message.blanks
        ]
        message.save(update_fields=["blanks"])
