"""Splits a long text into passages, and chooses the part of it that answers a query."""

import re

import numpy as np

from memoryconsole.search import tokens
from memoryconsole.search.query import Query
from memoryconsole.search.rows import Array
from memoryconsole.search.terms import index_terms

# In bytes of UTF-8, which follow a model's tokens across scripts better than characters do.
# A text up to this long is one passage.
LONG = 200
# A longer one is cut after each sentence that brings a passage to this size. In passages of three
# sentences, a fact is found by its meaning half as often.
LEAST = 50
# Up to the end of a line or a sentence. Failing that, up to a space, or else anywhere.
PIECE = re.compile(
    r".{,300}?(?:\n|[.!?؟।](?=\s)|[。\uff01\uff1f]|\Z)\s{,9}|.{,150}\s|.{100}", re.DOTALL
)
# What holding all of the query's words adds to a passage's cosine.
WORDS_WORTH = 0.3

Span = tuple[int, int]


def split(text: str) -> list[str]:
    """Return the passages, which join to give the text.

    Vectors are stored by passage, so a change here must raise `embedders.base.PASSAGES`.
    """
    if len(text.encode()) <= LONG:
        return [text]
    parts = [""]
    for piece in filter(None, PIECE.findall(text)):
        if len(parts[-1].encode()) >= LEAST:
            parts.append("")
        parts[-1] += piece
    return parts


def choose(text: str, query: Query, cosines: Array, room: int) -> Span:
    """Return where the best passage lies, widened by its neighbours to at most `room` tokens.

    `cosines` are those of the passages' vectors with the query's. Without them, words decide.
    """
    parts = split(text)
    scores = WORDS_WORTH * _share_of_words(parts, query)
    if len(cosines) == len(parts):
        scores += cosines
    costs = [tokens.estimate(part) for part in parts]
    first = last = best = int(scores.argmax())
    room -= costs[best]
    while fit := [at for at in (last + 1, first - 1) if 0 <= at < len(parts) and costs[at] <= room]:
        # Twice as far forwards, since an answer follows the words that announce it.
        at = min(fit, key=lambda at: max(at - best, 2 * (best - at)))
        first, last, room = min(first, at), max(last, at), room - costs[at]
    start = sum(map(len, parts[:first]))
    return start, start + len("".join(parts[first : last + 1]).rstrip())


def _share_of_words(parts: list[str], query: Query) -> Array:
    """Return how much of the query each passage holds. Words that few of them hold count most."""
    stored = [index_terms(part) for part in parts]
    holds = np.array(
        [[not word.forms.keys().isdisjoint(each) for each in stored] for word in query.words]
    ).reshape(-1, len(parts))
    weights = np.array([word.weight * (1 + 4 * word.identifier) for word in query.words])
    rarity = np.log1p(len(parts) / holds.sum(axis=1).clip(1)) / np.log1p(len(parts))
    share: Array = (weights * rarity) @ holds / max(weights.sum(), 1)
    return share
