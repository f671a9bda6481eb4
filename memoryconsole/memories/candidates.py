"""What goes into the door, and what comes out."""

import uuid
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from memoryconsole.errors import Problem
from memoryconsole.gate.vocabulary import Kind, Outcome, Reason, SourceType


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
    thread: str = ""
    derived_from: tuple[uuid.UUID, ...] = ()
    derived_by: Method = Method()


@dataclass
class Written:
    outcome: Outcome
    reasons: list[Reason]
    memory_id: uuid.UUID | None = None
    # Set when the request itself was at fault, and so never reached a decision.
    problem: Problem | None = None

    @classmethod
    def refused(cls, problem: Problem) -> "Written":
        return cls(Outcome.REJECTED, [], problem=problem)
