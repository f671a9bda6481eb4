"""One call by a model: what its host has fixed, and what the model is told."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from memoryconsole.api.outcomes import Kept
from memoryconsole.gate.vocabulary import Outcome, Reason, SourceType
from memoryconsole.memories.write.candidates import Candidate, Origin
from memoryconsole.recall import reach
from memoryconsole.tenants.actors import Actor

SOURCE = Origin(SourceType.AGENT)
REMOVALS = (Reason.SECRET_REMOVED, Reason.IDENTIFIER_REMOVED)
HELD = (
    "Not saved: it is held ({outcome}) until a person decides, and cannot be recalled meanwhile. "
    "{why} Do not say that it is remembered, and do not try again in other words."
)
REFUSED = "Not saved: it was refused. {why} Do not try again in other words."


@dataclass(frozen=True, kw_only=True)
class Call:
    """What the host fixes for a call. None of it comes from the model."""

    actor: Actor
    subject: str = ""
    scope: str = ""
    # Searched as well.
    scopes: Sequence[str] = ()
    thread: str = ""
    # Runs a change, unless this call is a retry. What it returns must hold ids and codes only.
    once: Callable[[Callable[[], Any]], Any] = lambda act: act()

    @property
    def scope_names(self) -> list[str]:
        return [*filter(None, [self.scope]), *self.scopes]

    def reach(self) -> reach.Reach:
        return reach.of(self.actor, self.subject, self.scope_names, self.thread)

    def candidate(self, **what: Any) -> Candidate:
        return Candidate(
            subject=self.subject, scope=self.scope, thread=self.thread, source=SOURCE, **what
        )


@dataclass(frozen=True)
class Answer:
    content: str
    is_error: bool = False
    data: dict[str, Any] | None = None


class Refusal(Exception):
    """A failed call, whose message goes to the model as it is."""


def failure(written: Kept) -> str:
    """Return what to tell the model about a held or refused write, or else ""."""
    why = " ".join(reason["detail"] for reason in written["reasons"])
    if written["outcome"] == Outcome.REJECTED:
        return REFUSED.format(why=why)
    held = written["outcome"] in (Outcome.PROPOSED, Outcome.QUARANTINED)
    return HELD.format(outcome=written["outcome"], why=why) if held else ""


def removals(written: Kept) -> list[str]:
    return [reason["detail"] for reason in written["reasons"] if reason["code"] in REMOVALS]
