"""Whether a text tells of a person's health, beliefs, origin, sexuality or record."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from memoryconsole.gate import disguises
from memoryconsole.gate.policy import Policy
from memoryconsole.gate.vocabulary import Topic
from memoryconsole.search.embedders.base import Rows
from memoryconsole.text import classifier, encoder, sentences, skim, statements
from memoryconsole.text.tellings import overlap

# Stands for any of the tenant's own topics, which are never kept.
OWN = "own"
# The log odds from which a sentence is sensitive. Each of many must be surer, or most long
# texts would have one that passes by chance.
ODDS, ODDS_AMONG_MANY, MANY = -0.4, 1.5, 8
# How much a sentence's bare words add, which steadies the odds of an odd one.
WORDS_COUNT = 0.3
# How far a sentence must lie towards the examples of an own topic.
OWN_LIKENESS = 0.27
SHORT = 200


def classify(text: str, policy: Policy, *, unskimmed: int = MANY) -> frozenset[str]:
    """Return its topics. A short text is read whole too, as an answer needs its question."""
    found = {topic for _span, topic in locate(text, policy, unskimmed=unskimmed)}
    whole = unskimmed and not found and len(text) <= SHORT
    whole = whole and list(sentences.spans(text)) != [(0, len(text))]
    return frozenset(_topics(text, ODDS) if whole else found)


def locate(
    text: str, policy: Policy, *, unskimmed: int = MANY
) -> Iterator[tuple[tuple[int, int], str]]:
    """Yield where each sensitive sentence lies, with each of its topics."""
    spans = list(sentences.spans(text))
    least = ODDS if len(spans) <= MANY else ODDS_AMONG_MANY
    for start, end in skim.suspects(text, skim.Concern.SENSITIVE, unskimmed=unskimmed):
        yield from (((start, end), topic) for topic in _topics(text[start:end], least))
    for examples in policy.own_topics.values():
        if len(spans) > skim.MOST_READ:
            spans.sort(key=lambda s: -max(overlap(each, text[slice(*s)]) for each in examples))
        for start, end in spans[: skim.MOST_READ]:
            unusual = encoder.encode(text[start:end]).vector - classifier.weights("topics")["usual"]
            if unusual @ _direction(tuple(examples)) >= OWN_LIKENESS:
                yield (start, end), OWN


def _topics(sentence: str, least: float) -> list[str]:
    """Return its topics. One can drown out another, so a sensitive one is read by clause too."""
    found = _read(sentence, least)
    clauses = [each for each in statements.CLAUSE.split(sentence) if each.strip()] if found else []
    for clause in clauses[:MANY] if len(clauses) > 1 else ():
        found = found + _read(clause.strip(), ODDS_AMONG_MANY)
    return list(dict.fromkeys(found))


@encoder.cached
def _read(sentence: str, least: float) -> list[str]:
    shown = disguises.unmask(sentence)
    states = np.hstack([encoder.tokens(shown), encoder.encode(shown).states])
    *each, any_topic = classifier.run("topics", shown, states)[0]
    any_topic += WORDS_COUNT * skim.odds(shown, skim.Concern.SENSITIVE)
    bar = min(0, max(each))
    return [
        t for t, odds in zip(Topic.values, each, strict=True) if odds >= bar and any_topic >= least
    ]


@lru_cache(maxsize=256)
def _direction(examples: tuple[str, ...]) -> Rows:
    """Return the line from a usual statement, at 0, to the middle of the examples, at 1."""
    its = classifier.weights("topics")
    middle = np.mean([encoder.encode(each).vector for each in examples], axis=0) - its["usual"]
    direction: Rows = its["sharpen"] @ middle
    return direction / float(middle @ direction)
