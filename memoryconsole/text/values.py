"""What goes into, and comes out of, reading a conversation: by the classifier or a model."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from memoryconsole.gate.vocabulary import Kind, Topic


@dataclass(frozen=True, kw_only=True)
class Said:
    # Its position in the thread, which is how a result cites it.
    number: int
    # "user", "assistant" or "tool".
    role: str
    # The speaker or the tool, if the thread names one.
    name: str = ""
    text: str
    # In the sender's own offset, since that decides which day "yesterday" was.
    at: datetime


@dataclass(frozen=True, kw_only=True)
class Statement:
    """Something to remember, with the person's exact words behind it."""

    number: int
    quote: str
    content: str
    kind: Kind
    importance: float = 0.5
    # The sensitive topics that a language model saw in it.
    topics: frozenset[Topic] = frozenset()
    # The assistant's, if the quote is a short answer to it.
    question: str = ""


@dataclass(frozen=True, kw_only=True)
class Line:
    """One line of a summary. It rests on one message, and goes when that does."""

    number: int
    section: str
    text: str
    # From 0 to 1. The lightest are left out first when a summary must be cut to fit.
    weight: float = 0.5


class Relation(StrEnum):
    """How a later statement stands to an earlier one."""

    UNRELATED = "unrelated"  # both can be true
    SAME = "same"  # it says the same in other words, and neither has a detail that the other lacks
    CHANGED = "changed"  # the earlier one is plainly no longer true
    UNSURE = "unsure"  # they may disagree


# A summary's usual sections, each with what belongs in it.
SECTIONS = {
    "facts": "What the person said about themselves, what they want, and their constraints.",
    "identifiers": "Order, ticket and error numbers, file names and versions, with what each is.",
    "worked": "What was tried and worked, and what was decided.",
    "failed": "What was tried and failed.",
    "status": "Where things stand.",
    "next": "Next steps, promises and open questions.",
}
