"""A write as it is asked for, and its outcome."""

import re
import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from memoryconsole.gate.vocabulary import Kind, Outcome, Reason, SourceType, Topic
from memoryconsole.lib.errors import Problem

# A number or a bullet that a step came with.
NUMBERED = re.compile(r"^\s*(?:\d{1,3}[.)]|[-*•])\s+")


@dataclass(frozen=True)
class Origin:
    """The source that the caller's code declares."""

    type: SourceType
    ref: str = ""
    quote: str = ""


@dataclass(frozen=True)
class Method:
    """How a derived memory was made."""

    rule: str = ""
    model: str = ""
    prompt_version: str = ""


@dataclass(frozen=True, kw_only=True)
class Procedure:
    when: str = ""
    steps: Sequence[str] = ()
    checks: Sequence[str] = ()
    system: str = ""
    system_version: str = ""

    def as_text(self, title: str) -> str:
        """Return it as one text, so that the gate, the diff and the approval cover every part."""
        lines = [title, f"When: {self.when}" if self.when else ""]
        lines += [f"{n}. {NUMBERED.sub('', step)}" for n, step in enumerate(self.steps, 1)]
        lines += [f"Check: {check}" for check in self.checks]
        return "\n".join(filter(None, lines))


@dataclass(frozen=True, kw_only=True)
class Candidate:
    content: str
    source: Origin
    subject: str = ""
    scope: str = ""
    kind: Kind = Kind.FACT
    key: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    observed_at: datetime | None = None
    expires_at: datetime | None = None
    review_at: datetime | None = None
    confidence: float = 1.0
    importance: float = 0.5
    pinned: bool = False
    thread: str = ""
    derived_from: Sequence[uuid.UUID] = ()
    derived_by: Method = Method()
    mentions: Sequence[str] = ()
    consequential: bool = False
    system_of_record: str = ""
    allowed_uses: Sequence[str] = ()
    prohibited_uses: Sequence[str] = ()
    procedure: Procedure | None = None
    # Offered on the off chance. If it merely reads as an instruction, it is refused and not held.
    optional: bool = False
    # Whether untrusted content in its thread may have shaped its words. None leaves that to its
    # source. Only the server sets this, for words whose origin it knows.
    exposed: bool | None = None
    # Sensitive topics that a language model named. They add to the gate's own.
    topics: frozenset[Topic] = frozenset()
    # Learned from a conversation. The person is asked about a topic that needs their opt-in.
    learned: bool = False

    # A path makes it a document. The rest are for documents only.
    path: str = ""
    is_json: bool = False
    searchable: bool = True
    lifetime: timedelta | None = None
    # Of the document at that path, or 0 if there must be none.
    expected_version: int | None = None


@dataclass
class Written:
    outcome: Outcome
    reasons: list[Reason]
    memory_id: uuid.UUID | None = None
    topics: Collection[str] = ()
    # For a correction: how many other memories and sentences it reached, by `Sayings.counts`.
    also: dict[str, int] = field(default_factory=dict)
    # Set when the request itself was at fault, and so never reached a decision.
    problem: Problem | None = None

    @property
    def explanation(self) -> str:
        return " ".join(str(reason.label) for reason in self.reasons)

    @classmethod
    def refused(cls, problem: Problem) -> "Written":
        return cls(Outcome.REJECTED, [], problem=problem)
