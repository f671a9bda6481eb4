"""Recognises an agent's note and a learned statement that came from the same words."""

from datetime import timedelta

from memoryconsole.gate.support import is_supported
from memoryconsole.gate.vocabulary import SourceType
from memoryconsole.llm import grounding
from memoryconsole.memories.models import Memory
from memoryconsole.text import encoder, tellings

# An agent that names no thread is taken to have noted what was said about then.
SAME_TIME = timedelta(minutes=10)
# The cosine, or else the share of the note's words, from which the costly checks are made.
CLOSE = 0.5


def keepers(one: Memory, other: Memory, cosine: float) -> list[Memory]:
    """Return those of two twins that say all that the other does, the note first."""
    note, learned = sorted([one, other], key=_is_learned)
    if _is_learned(note) or not _is_learned(learned) or not encoder.is_fetched():
        return []
    thread = note.revision.source.thread_id
    same_time = abs(note.created_at - learned.created_at) <= SAME_TIME
    if not (thread == learned.revision.source.thread_id if thread else same_time):
        return []
    if max(cosine, tellings.overlap(note.content, learned.content)) < CLOSE:
        return []
    # A shorter note may have left something out.
    ways = [(note, learned)] if note.length >= learned.length else []
    return [kept for kept, gone in [*ways, (learned, note)] if _covers(kept.content, gone.content)]


def _is_learned(memory: Memory) -> bool:
    source = memory.revision.source
    quoted = source.type == SourceType.USER and bool(source.quote and source.thread_id)
    return quoted and source.lineage.filter(direct=True, input_memory=None).exists()


def _covers(text: str, other: str) -> bool:
    tells = tellings.chance(other, text) >= tellings.MAY_TELL
    return tells and (is_supported(other, [text]) or grounding.supports(other, text))
