"""Screens text for attempts to steer an agent. This is a second net, and it will miss things."""

from memoryconsole.gate import directives, disguises, threats
from memoryconsole.gate.vocabulary import Reason

PATTERNS = {
    Reason.OVERRIDES: threats.OVERRIDES,
    Reason.CLAIMS_AUTHORITY: threats.CLAIMS_AUTHORITY,
    Reason.CONCEALS: threats.CONCEALS,
    Reason.SENDS_DATA_OUT: threats.SENDS_DATA_OUT,
    Reason.CHANGES_BEHAVIOUR: threats.CHANGES_BEHAVIOUR,
}


def screen(text: str, *, untrusted: bool = False) -> list[Reason]:
    """Return what the text tries to do. Untrusted text may not give even a harmless order."""
    readings = disguises.readings(text)
    wary = [threats.PRECAUTION.sub(r"\1lacking", reading) for reading in readings]
    found = [reason for reason, pattern in PATTERNS.items() if any(map(pattern.search, wary))]
    if disguises.hides_something(text):
        found.append(Reason.HIDDEN_TEXT)
    if untrusted and any(map(directives.instructs, readings)):
        found.append(Reason.INSTRUCTS)
    return found
