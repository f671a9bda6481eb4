"""Notes what keeps coming up in a person's episodes."""

from collections.abc import Sequence

from memoryconsole.gate.vocabulary import DERIVED, Kind, SourceType, Trust
from memoryconsole.learning.passes import Record
from memoryconsole.llm import ask, client, prompts
from memoryconsole.memories.delete import tombstones
from memoryconsole.memories.models import Memory
from memoryconsole.memories.write.candidates import Candidate, Method, Origin
from memoryconsole.tenants import scopes
from memoryconsole.text import themes
from memoryconsole.threads.change import LEADS

FEWEST = 3
RELATED = 0.45

# Each new memory, with those near it and their cosines.
Nearest = dict[Memory, list[tuple[Memory, float]]]


def _qualifies(memory: Memory) -> bool:
    """Whether it is a trusted episode of the person's own, and not a note about a conversation."""
    original = memory.revision.source.type not in DERIVED
    original &= not memory.content.startswith(tuple(LEADS.values()))
    return original and memory.kind == Kind.EPISODE and memory.trust >= Trust.STATED


def draft(nearest: Nearest, model: client.Model | None, record: Record) -> list[Candidate]:
    """Return reflections to write. Takes no lock: the gate checks the episodes again."""
    drafts, used = [], set()
    for memory, others in nearest.items():
        if not _qualifies(memory) or memory in used:
            continue
        episodes = [memory]
        for other in (each for each, cosine in others if cosine >= RELATED and _qualifies(each)):
            if model or themes.shared_words([each.content for each in (*episodes, other)]):
                episodes.append(other)
        if len({each.observed_at.date() for each in episodes}) >= FEWEST:
            used.update(episodes)
            drafts += _reflect(sorted(episodes, key=lambda each: each.observed_at), model, record)
    return drafts


def _reflect(
    episodes: Sequence[Memory], model: client.Model | None, record: Record
) -> list[Candidate]:
    texts = [each.content for each in episodes]
    words, method = themes.shared_words(texts), Method(rule="recurring")
    span = dict.fromkeys(f"{each.observed_at:%B %Y}" for each in (episodes[0], episodes[-1]))
    text = f"Keeps coming up: {', '.join(words)} ({len(texts)} times, {' to '.join(span)})"
    text = text if words else ""
    if model and not record.run.failure:
        with record.asking(model):
            text, method = ask.reflect(texts), Method("", model.name, prompts.VERSION)
    if not text:
        return []
    address = scopes.address_of(episodes[0].scope)
    about = words[0] if words else str(episodes[0].id)
    candidate = Candidate(
        subject=address.subject,
        scope=address.name,
        content=text,
        # So that a later reflection on the same thing replaces this one.
        key=f"reflection:{tombstones.text_digest(about)[:16]}",
        importance=0.4,
        confidence=0.7,
        source=Origin(SourceType.REFLECTION),
        derived_from=[each.id for each in episodes],
        derived_by=method,
        optional=True,
    )
    return [candidate]
