"""The source table: what each source may put into memory. Safety rests on this."""

from dataclasses import dataclass

from memoryconsole.gate.vocabulary import DERIVED, Kind, Outcome, Reason, SourceType, Trust

SHORT_CHARS = 500

TRUST = {
    SourceType.CONSOLE: Trust.OWN,
    SourceType.USER: Trust.STATED,
    SourceType.SYSTEM: Trust.STATED,
    SourceType.AGENT: Trust.STATED,
    SourceType.IMPORT: Trust.STATED,
    SourceType.INFERENCE: Trust.INFERRED,
    SourceType.TOOL: Trust.UNTRUSTED,
    SourceType.WEB: Trust.UNTRUSTED,
    SourceType.DOCUMENT: Trust.UNTRUSTED,
    SourceType.EMAIL: Trust.UNTRUSTED,
    # At best: a model's rewording of the person's own entry is no longer their own.
    **dict.fromkeys(DERIVED, Trust.STATED),
}


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    reason: Reason


def trust_of(source: SourceType, inputs: list[Trust]) -> tuple[Trust, Reason | None]:
    """A write has the trust of its source or of its least trusted input, whichever is lower."""
    if source in DERIVED and not inputs:
        return Trust.UNTRUSTED, Reason.NO_INPUTS
    trust = min([TRUST[source], *inputs])
    lowered = trust == Trust.UNTRUSTED and trust < TRUST[source]
    return trust, Reason.UNTRUSTED_INPUT if lowered else None


def decide(
    trust: Trust, kind: Kind, *, length: int, referenced: bool, confirmable: bool = False
) -> Decision:
    """If an untrusted write is `confirmable`, the person is asked whether it is right."""
    if trust == Trust.UNTRUSTED:
        if confirmable and kind != Kind.PROCEDURE and length <= SHORT_CHARS:
            return Decision(Outcome.PROPOSED, Reason.NEEDS_CONFIRMATION)
        if kind in (Kind.PREFERENCE, Kind.PROCEDURE):
            return Decision(Outcome.QUARANTINED, Reason.UNTRUSTED_KIND)
        if not referenced:
            return Decision(Outcome.QUARANTINED, Reason.UNREFERENCED)
        if length > SHORT_CHARS:
            return Decision(Outcome.QUARANTINED, Reason.TOO_LONG_TO_TRUST)
        return Decision(Outcome.STORED, Reason.UNTRUSTED_SOURCE)
    if kind == Kind.PROCEDURE:
        return Decision(Outcome.PROPOSED, Reason.NEEDS_APPROVAL)
    if trust == Trust.INFERRED:
        return Decision(Outcome.PROPOSED, Reason.NEEDS_CONFIRMATION)
    return Decision(Outcome.STORED, Reason.TRUSTED_SOURCE)
