"""Whether the person's own words bear out what a model wrote. That never raises its trust."""

import re
from collections.abc import Iterable

from memoryconsole.search.terms import terms

# Words that a model adds when it turns "I take the aisle" into a note.
FRAMING = "user person customer prefers preference wants wishes likes says said asked mentioned"
NEGATION = re.compile(r"\b(?:no|not|never|cannot|without|stop(?:ped)?)\b|n['’]t\b", re.IGNORECASE)
NEGATION_TERMS = terms("no not never cannot don doesn didn isn aren won").keys()
SENTENCE_END = re.compile(r"[.!?;]\s|\n")


def is_supported(claim: str, messages: Iterable[str], person_name: str = "") -> bool:
    """One sentence must hold all of the claim's words: a single new word can be an address."""
    claimed = terms(claim).keys() - terms(f"{FRAMING} {person_name}").keys() - NEGATION_TERMS
    negated = bool(NEGATION.search(claim))
    return bool(claimed) and any(
        bool(NEGATION.search(sentence)) == negated and claimed <= terms(sentence).keys()
        for message in messages
        for sentence in SENTENCE_END.split(message)
    )
