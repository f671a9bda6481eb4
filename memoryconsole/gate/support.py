"""Whether the person's own words bear out what a model wrote. That never raises its trust."""

from collections.abc import Iterable

from memoryconsole.search.terms import terms
from memoryconsole.text.sentences import SENTENCE, is_negated

# Words that a model adds when it turns "I take the aisle" into a note.
FRAMING = "user person customer prefers preference wants wishes likes says said asked mentioned"
NEGATION_TERMS = terms("no not never cannot don doesn didn isn aren won").keys()


def is_supported(claim: str, messages: Iterable[str], person_name: str = "") -> bool:
    """Whether one sentence holds all of the claim's words. One new word can be an address."""
    claimed = terms(claim).keys() - terms(f"{FRAMING} {person_name}").keys() - NEGATION_TERMS
    negated = is_negated(claim)
    return bool(claimed) and any(
        is_negated(sentence) == negated and claimed <= terms(sentence).keys()
        for message in messages
        for sentence in SENTENCE.findall(message)
    )
