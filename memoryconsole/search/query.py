"""A query, read once: what to look up, and what else it says about the answer."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from memoryconsole.search import languages, periods
from memoryconsole.search.periods import Period
from memoryconsole.search.terms import (
    GUESSED,
    LONGEST_TERM,
    STOP_WORDS,
    identifiers,
    other_stems,
    stem,
    words,
)

# A long query keeps its identifiers and its last words, where the question usually is.
MOST_WORDS = 48
MOST_CHARACTERS = 4000
# What a match is worth when it rests on a guess at the language, and when on a little word.
GUESSED_WORTH = 0.7
LITTLE_WORTH = 0.1

WHEN = re.compile(
    r"(?:^|[.?!,] )\W?(?:since )?(?:when|wann|quand|cu[aá]ndo|quando|wanneer|när|когда)\b"
    r"|\bhow long\b|\b(?:what|which) (?:year|month|week|day|date|time)\b"
    r"|\bhow many (?:years|months|weeks|days)\b|什么时候|いつ"
)


# Words that frame a question rather than say what it is about.
FRAMING = frozenset(["please", "tell", "remember", "remind", "know", "something", "anything"])
# These help to rank, but what answers "what did we say about X?" need not hold them.
REPORTING = frozenset(map(stem, ["say", "said", "told", "mention", "talk", "discuss", "ask"]))

# The stemmer leaves these apart, and a question says "did buy" where its answer says "bought".
_IRREGULAR = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children, choose chose chosen, come came, draw drew drawn, drink drank,
    drive drove driven, eat ate eaten, fall fell fallen, feel felt, fight fought, find found,
    fly flew flown, forget forgot forgotten, get got gotten, give gave given, go went gone,
    grow grew grown, hear heard, hide hid hidden, hold held, keep kept, know knew known, lead led,
    leave left, lend lent, lose lost, make made, man men, meet met, pay paid, ride rode ridden,
    run ran, say said, see saw seen, sell sold, send sent, shoot shot, sing sang sung, sleep slept,
    speak spoke spoken, spend spent, steal stole stolen, swim swam, take took taken, teach taught,
    tell told, think thought, throw threw thrown, wake woke, wear wore worn, win won, woman women,
    write wrote written
"""
_FAMILIES = [[stem(word) for word in family.split()] for family in _IRREGULAR.split(",")]
IRREGULAR = {form: family for family in _FAMILIES for form in family}


class Word(NamedTuple):
    # Each term that counts as this word, and what a match on it is worth. Its own stem is first.
    forms: dict[str, float]
    weight: float = 1.0
    identifier: bool = False


@dataclass(frozen=True)
class Query:
    text: str
    # Epoch seconds.
    now: float
    # To look up among `terms.index_terms`. The ranker's frequencies come in this order.
    terms: tuple[str, ...]
    words: tuple[Word, ...]
    # Every word as written, in lower case, for finding names.
    written: frozenset[str]
    periods: tuple[Period, ...]
    asks_when: bool


def parse(text: str, now: datetime) -> Query:
    codes = list(dict.fromkeys(identifiers(text)))[:MOST_WORDS]
    asked = text[-MOST_CHARACTERS:].replace("’", "'")
    lower = asked.lower()
    written = words(asked)
    wanted = {code: Word({code: 1.0}, identifier=True) for code in codes}
    for word in _words(written):
        wanted.setdefault(next(iter(word.forms)), word)
    return Query(
        text=text,
        now=now.timestamp(),
        terms=tuple(dict.fromkeys(term for word in wanted.values() for term in word.forms)),
        words=tuple(wanted.values()),
        written=frozenset(written),
        periods=periods.named(lower, now),
        asks_when=bool(WHEN.search(lower)),
    )


def _words(written: list[str]) -> list[Word]:
    clues = languages.votes(written)
    likely = languages.likely(clues)
    little = languages.little_words(clues)
    kept = [word for word in dict.fromkeys(written) if word not in STOP_WORDS][-MOST_WORDS:]
    minor = [word for word in kept if word in little or word in FRAMING]
    found = []
    for word in kept:
        own = stem(word)
        if word in minor and minor != kept:
            found.append(Word({own: 1.0}, weight=LITTLE_WORTH))
            continue
        forms = {own: 1.0} | dict.fromkeys(IRREGULAR.get(own, ()), 1.0)
        if likely:
            for other in (own, *other_stems(word, likely)):
                forms.setdefault(other, GUESSED_WORTH)
                forms[(GUESSED + other)[:LONGEST_TERM]] = GUESSED_WORTH
        found.append(Word(forms))
    return found
