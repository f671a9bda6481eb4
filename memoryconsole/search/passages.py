"""Splits a long text into passages, and chooses the part of it that answers a query."""

import re

import numpy as np

from memoryconsole.search import tokens
from memoryconsole.search.query import Query
from memoryconsole.search.rows import Array
from memoryconsole.search.terms import identifiers, stem, words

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


def choose(text: str, query: Query, cosines: Array, room: int) -> list[Span]:
    """Return where the two best passages lie, widened to at most `room` tokens in all.

    `cosines` are those of the passages' vectors with the query's. Without them, words decide.
    """
    parts = split(text)
    scores = WORDS_WORTH * _share_of_words(parts, query)
    if len(cosines) == len(parts):
        scores += cosines
    best, *second = np.argsort(-scores, kind="stable")[:2]
    # Twice as far forwards, since an answer follows the words that announce it.
    after = np.arange(len(parts)) - np.array([[best], *([at] for at in second if scores[at] > 0)])
    distance = np.maximum(after, -2 * after) + np.arange(len(after))[:, None] / 2
    nearest = np.argsort(distance.min(axis=0), kind="stable")
    costs = np.cumsum([tokens.estimate(parts[at]) for at in nearest])
    taken = np.zeros(len(parts), bool)
    taken[nearest[costs <= max(room, costs[0])]] = True
    edges = np.cumsum([0, *map(len, parts)])[np.diff(taken, prepend=False, append=False)].tolist()
    spans = zip(edges[::2], edges[1::2], strict=True)
    return [(start, start + len(text[start:end].rstrip())) for start, end in spans]


def _share_of_words(parts: list[str], query: Query) -> Array:
    """Return how much of the query each passage holds. Words that few of them hold count most."""
    written = [set(words(part)) for part in parts]
    stems = {word: stem(word) for word in set().union(*written)}
    stored = [{*map(stems.get, w), *identifiers(p)} for w, p in zip(written, parts, strict=True)]
    holds = np.array(
        [[not word.forms.keys().isdisjoint(each) for each in stored] for word in query.words]
    ).reshape(-1, len(parts))
    weights = np.array([word.weight * (1 + 4 * word.identifier) for word in query.words])
    rarity = np.log1p(len(parts) / holds.sum(axis=1).clip(1)) / np.log1p(len(parts))
    share: Array = (weights * rarity) @ holds / max(weights.sum(), 1)
    return share
