"""BM25, with one line for each word of the query, whichever of its forms a row holds."""

import math
from collections.abc import Set
from dataclasses import dataclass

import numpy as np

from memoryconsole.search.query import REPORTING, Query
from memoryconsole.search.rows import Array, Rows, Statistics

K1 = 0.9
B = 0.6
# A speaker's name is mostly in the other side's greetings, so it counts for little as a keyword.
NAME_WEIGHT = 0.1
# A text of more terms is scored as a stretch of this many that holds each word in proportion, and
# at least once. Otherwise its length would all but cancel a word that it holds in one place.
STRETCH = 100


@dataclass(frozen=True)
class Matches:
    # A line for each word that the scope holds, and a column for each row: about 1 for a match.
    strength: Array
    # What each line is worth, such that no row scores above 1.
    worth: Array
    score: Array
    # How much of the query a row holds, with rare words counting for more.
    share: Array
    # Whether a row holds a word that is neither a little word nor a speaker's name.
    telling: Array
    # Whether the query has such a word at all.
    has_topic: bool
    # The share of the query's identifiers that a row holds, if the scope holds any.
    identifiers: Array | None


def match(query: Query, rows: Rows, statistics: Statistics, *, names: Set[str]) -> Matches:
    line_of = {term: line for line, term in enumerate(query.terms)}
    holders = np.asarray(statistics.holders).tolist()
    frequency = np.zeros((len(query.words), len(rows.length)), np.float32)
    rarities: list[float] = []
    telling, codes, needs = [], [], []
    ideal, needed, has_topic = 0.0, 0.0, False
    for word in query.words:
        weight = word.weight if names.isdisjoint(word.forms) else NAME_WEIGHT
        has_topic |= weight == 1
        held, into = 0, frequency[len(rarities)]
        for term, worth in word.forms.items():
            if count := holders[line_of[term]]:
                found = rows.frequency[line_of[term]]
                into[:] = np.maximum(into, found * worth) if held or worth < 1 else found
                held = max(held, count)
        others = max(statistics.documents - held, 0)
        rarity = weight * math.log1p((others + 0.5) / (max(held, 1) + 0.5))
        need = rarity * REPORTING.isdisjoint(word.forms)
        ideal, needed = ideal + rarity, needed + need
        if held:
            if word.identifier:
                codes.append(len(rarities))
            telling.append(weight == 1)
            rarities.append(rarity)
            needs.append(need)

    frequency = frequency[: len(rarities)]
    length = np.minimum(rows.length, STRETCH).astype(np.float32)
    if (longer := rows.length > STRETCH).any():
        counts = frequency[:, longer]
        frequency[:, longer] = np.maximum(counts * STRETCH / rows.length[longer], counts.clip(0, 1))
    damping = length * (K1 * B / min(float(statistics.mean_length or 1), STRETCH))
    strength = frequency * (K1 + 1) / (frequency + (damping + K1 * (1 - B)))
    weights = np.array(rarities, np.float32)
    score = weights @ strength
    # Between the best row and one that held every word. Against the best alone, one stray word
    # would get full marks; against the ideal alone, a wordy query would mute its keywords.
    best = float(score.max())
    full = max(best, math.sqrt(best * ideal), 1e-9)
    holds = np.sign(frequency)
    wanted = sum(word.identifier for word in query.words)
    return Matches(
        strength=strength,
        worth=weights / full,
        score=score / full,
        share=np.array([need / (needed or 1) for need in needs], np.float32) @ holds,
        telling=np.array(telling, np.float32) @ holds > 0,
        has_topic=has_topic,
        identifiers=holds[codes].sum(axis=0) / wanted if codes else None,
    )
