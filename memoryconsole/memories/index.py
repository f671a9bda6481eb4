"""Keeps a memory's search terms and vector in step with its live text."""

import uuid
from collections.abc import Sequence
from datetime import datetime

from memoryconsole.gate import screening
from memoryconsole.gate.vocabulary import Kind, Reason
from memoryconsole.jobs import kinds, queue
from memoryconsole.lib.sql import Copies, insert
from memoryconsole.memories.models import INDEX_VERSION, Embedding, Form, Memory, Status, Term
from memoryconsole.search import embedder, passages
from memoryconsole.search.embedder import Vector
from memoryconsole.search.terms import index_terms, length
from memoryconsole.tenants.models import Scope
from memoryconsole.text import classifier, dates, encoder, matters
from memoryconsole.text.changes import Reader
from memoryconsole.text.classifier import Label
from memoryconsole.text.themes import Theme

# How long a request waits for vectors before it leaves the rest to a job.
EMBED_SECONDS = 15
# In place of a passage's number: it stands for a long document until a job embeds the passages.
UNSPLIT = -1
# What every context carries, the most needed last, and the chance from which a statement is such.
CORE = [Label.WISH, Label.NAME, Label.NEED]
CORE_CHANCE = 0.4


def vector_for(text: str) -> Vector | None:
    return embedder.embed_within([text], seconds=EMBED_SECONDS)[0]


def describe(memory: Memory, *, classify: bool = True) -> None:
    """Set the fields that are worked out from its text. If the encoder is not there, a job will."""
    memory.length, memory.index_version = length(memory.content), 0
    memory.theme, memory.core, memory.matter, memory.claims = Theme.OTHER, 0, None, False
    if not classify:
        return
    if not encoder.is_at_hand():
        queue.enqueue_once(kinds.REINDEX)
        return
    reading, matter, claims = read(memory.content)
    memory.theme, memory.index_version = reading.theme, INDEX_VERSION
    if memory.form == Form.STATEMENT and memory.kind != Kind.PROCEDURE:
        memory.matter, memory.claims = matter, claims
        if sum(reading.chances[label] for label in CORE) >= CORE_CHANCE:
            memory.core = 1 + CORE.index(max(CORE, key=reading.chances.__getitem__))


@encoder.caching()
@encoder.cached
def read(text: str) -> tuple[classifier.Reading, bytes, bool]:
    """Return what the classifiers make of a text. Call it before a lock, for `describe`."""
    return classifier.read(text), matters.code(text), screening.claims(text)


def slots(memory: Memory, reader: Reader) -> list[str]:
    """Return what its text is about, such as where they live, as terms that no query can hold."""
    if memory.form != Form.STATEMENT or memory.kind == Kind.PROCEDURE:
        return []
    return slots_of(memory.content, memory.observed_at, memory.scope, reader)


def slots_of(text: str, observed_at: datetime, scope: Scope, reader: Reader) -> list[str]:
    found = reader.slots(dates.without_recent(text, observed_at), name=owner_name(scope))
    return [f"={slot}" for slot in found]


def owner_name(scope: Scope) -> str:
    return scope.subject.name if scope.subject else ""


def embed_later(scope_id: uuid.UUID) -> None:
    queue.enqueue_once(kinds.EMBED_MEMORIES, scope_id)


def term_rows(memory: Memory, reader: Reader) -> Copies:
    counts = dict.fromkeys(slots(memory, reader), 0) | index_terms(memory.content)
    return Copies(
        Term(memory_id=memory.id, scope_id=memory.scope_id, length=memory.length),
        [{"term": term, "frequency": frequency} for term, frequency in counts.items()],
    )


def rebuild(memories: Sequence[Memory]) -> None:
    """Work out their fields and terms again. Call under their scope's lock."""
    old = Term.objects.filter(memory__in=memories)
    # One that was replaced is still searched as history. One that is held or withdrawn is not.
    had_terms = set(old.values_list("memory", flat=True))
    old.delete()
    reader, rows = Reader(), []
    for memory in memories:
        describe(memory)
        if memory.id in had_terms or (memory.searchable and memory.state == Status.ACTIVE):
            rows.append(term_rows(memory, reader))
    insert(rows)
    Memory.objects.bulk_update(
        memories, ["length", "theme", "core", "claims", "matter", "index_version"]
    )


def remove(memory: Memory) -> None:
    Term.objects.filter(memory=memory).delete()
    Embedding.objects.filter(memory=memory).delete()


def passages_of(memory: Memory) -> list[str]:
    """Return the texts that each get a vector."""
    return passages.split(memory.content) if memory.form == Form.DOCUMENT else [memory.content]


def embedding(memory: Memory, vector: Vector, passage: int = 0) -> Embedding:
    owners = {"memory_id": memory.id, "scope_id": memory.scope_id}
    return Embedding(**owners, passage=passage, model=embedder.name(), vector=vector)


def replace(memory: Memory, vector: Vector | None) -> list[Reason]:
    """Index the live text afresh, and say if its vector is still to come."""
    remove(memory)
    if not memory.searchable:
        return []
    split = len(passages_of(memory)) > 1
    vectors = [embedding(memory, vector, UNSPLIT if split else 0)] if vector else []
    insert([term_rows(memory, Reader()), *vectors])
    if vector is None or split:
        embed_later(memory.scope_id)
    return [Reason.EMBEDDING_PENDING] if vector is None else []
