"""Keeps the search terms and vectors of what the person and the assistant said."""

from collections.abc import Sequence

from django.db.models import QuerySet

from memoryconsole.jobs import kinds, queue
from memoryconsole.lib.sql import Copies, insert
from memoryconsole.search import traits
from memoryconsole.search.terms import index_terms, terms
from memoryconsole.threads.models import (
    INDEX_VERSION,
    Message,
    MessageEmbedding,
    MessageTerm,
    SummaryLine,
)


def store(messages: Sequence[Message]) -> None:
    """Save one subject's new messages. Keywords find them at once, and a job adds the vectors."""
    keywords = [term_rows(each) for each in messages if each.searchable]
    insert([*messages, *keywords])
    if keywords:
        queue.enqueue_once(kinds.EMBED_MESSAGES, messages[0].subject_id)


def term_rows(message: Message) -> Copies:
    """Set the message's length and traits, and return its terms."""
    text = message.indexed_text
    message.length, message.traits = terms(text).total(), traits.of(text)
    return Copies(
        MessageTerm(message_id=message.id, subject_id=message.subject_id, length=message.length),
        [{"term": term, "frequency": frequency} for term, frequency in index_terms(text).items()],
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
