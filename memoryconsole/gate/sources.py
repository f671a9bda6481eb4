"""The source table: what each source may put into memory. Safety rests on this."""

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


def trust_of(source: SourceType, inputs: list[Trust]) -> tuple[Trust, Reason | None]:
    """Return the lowest trust of a source and its inputs, and why, if that made it untrusted."""
    if source in DERIVED and not inputs:
        return Trust.UNTRUSTED, Reason.NO_INPUTS
    trust = min([TRUST[source], *inputs])
    lowered = trust == Trust.UNTRUSTED and trust < TRUST[source]
    return trust, Reason.UNTRUSTED_INPUT if lowered else None


def decide(
    trust: Trust, kind: Kind, *, length: int, referenced: bool, confirmable: bool
) -> tuple[Outcome, Reason]:
    """Return the outcome and its reason. The person is asked about a `confirmable` write."""
    if trust == Trust.UNTRUSTED:
        if confirmable and kind != Kind.PROCEDURE and length <= SHORT_CHARS:
            return Outcome.PROPOSED, Reason.NEEDS_CONFIRMATION
        if kind in (Kind.PREFERENCE, Kind.PROCEDURE):
            return Outcome.QUARANTINED, Reason.UNTRUSTED_KIND
        if not referenced:
            return Outcome.QUARANTINED, Reason.UNREFERENCED
        if length > SHORT_CHARS:
            return Outcome.QUARANTINED, Reason.TOO_LONG_TO_TRUST
        return Outcome.STORED, Reason.UNTRUSTED_SOURCE
    if kind == Kind.PROCEDURE:
        return Outcome.PROPOSED, Reason.NEEDS_APPROVAL
    if trust == Trust.INFERRED:
        return Outcome.PROPOSED, Reason.NEEDS_CONFIRMATION
    return Outcome.STORED, Reason.TRUSTED_SOURCE
