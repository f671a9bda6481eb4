"""One ranking for memories and messages: a weighted sum of parts that each run from 0 to 1."""

from dataclasses import dataclass

import numpy as np

from memoryconsole.search import intents, relevance
from memoryconsole.search.intents import Intent
from memoryconsole.search.keywords import K1, B, Matches, match
from memoryconsole.search.query import Query
from memoryconsole.search.rows import Array, Memories, Messages, Rows, Statistics
from memoryconsole.search.terms import STOP_WORDS, stem, words
from memoryconsole.search.traits import Trait
from memoryconsole.search.turns import Turns, best_nearby, sum_nearby

__all__ = ["K1", "B", "Memories", "Messages", "Ranking", "Rows", "Statistics", "Weights", "rank"]


@dataclass(frozen=True)
class Weights:
    # BM25 over the row's own words.
    keywords: float = 4.0
    # Its vector's likeness to the query's.
    meaning: float = 7.0
    # It holds the query's ticket number, error code or address, exactly.
    identifier: float = 10.0
    # It dates from a time that the query names.
    date: float = 5.5
    # Memories: the chance that the query has its theme.
    theme: float = 1.2

    # Messages: words and meaning that the two turns either side have and it lacks.
    neighbours: float = 3.0
    # The query's words in the four turns either side.
    passage: float = 3.0
    # It follows a question that matches the query.
    reply: float = 1.5
    # The query names who said it.
    speaker: float = 2.5
    # The query asks when, and it names a time.
    when: float = 2.5
    # It tells something: in the first person, with specifics, at some length, and not by asking.
    substance: float = 2.5

    # These settle near ties, and never outweigh a clearly better match. Messages have only recency.
    recency: float = 0.3
    importance: float = 0.6
    trust: float = 0.6


WEIGHTS = Weights()
THRESHOLD = relevance.THRESHOLD
# A row that is only plausible needs this share of the points of the best convincing one.
TAIL = 0.5

DAY = 86_400
# Things are told in the days after they happen, and less often just before.
DAYS_AFTER = 7
DAYS_BEFORE = 2
RECENCY_HALF_LIFE = 90 * DAY
# How much of a neighbour's keywords a turn takes on. What was said before counts for more.
SHARES = {-2: 0.7, -1: 0.9, 1: 0.6, 2: 0.5}
# The mean of few vectors is mostly the rows themselves. At this many, half of it is taken off.
HALF_CENTRED_AT = 30
MOST_CENTRED = 0.9
# A turn of this many terms has its full say. Far longer ones are usually an assistant's essays.
FULL_TURN = 30
LONG_TURN = 100
# The sum of weighted parts that is reported as 0.63. Scores approach 1 and never reach it.
SCALE = 8.0

# For each set of traits, three of the four quarters of `substance`. Length is the fourth.
_SIGNS = Trait.FIRST_PERSON | Trait.SPECIFIC | Trait.ENDS_ASKING
MANNER = np.array(
    [((each ^ Trait.ENDS_ASKING) & _SIGNS).bit_count() / 4 for each in range(2 * max(Trait))],
    np.float32,
)


@dataclass(frozen=True)
class Ranking:
    """The rows' scores. Each array is in the order of the rows."""

    # From 0 to 1.
    total: Array
    # By the names in `Weights`. They add up to the total.
    parts: dict[str, Array]
    # Whether it passes the threshold.
    relevant: Array

    def best(self, limit: int | None = None) -> Array:
        """Return the indexes of the relevant rows, best first. Ties keep the order of the rows."""
        passed = self.relevant.nonzero()[0]
        if limit and limit < len(passed):
            totals = self.total[passed]
            passed = passed[totals >= np.partition(totals, -limit)[-limit]]
        return passed[np.argsort(-self.total[passed], kind="stable")][:limit]


def rank(
    query: Query,
    rows: Rows,
    statistics: Statistics,
    *,
    threshold: float = THRESHOLD,
    generous: bool = False,
) -> Ranking:
    """Score every row. With a `threshold` of 0, every row is relevant.

    `generous` is for where a miss costs more than a stray result, as in the context of a turn.
    """
    if not len(rows.length):
        return Ranking(np.zeros(0), {}, np.zeros(0, bool))
    speakers = rows.speakers if isinstance(rows, Messages) else ()
    named = [index for index, (name, _) in enumerate(speakers) if _is_named(query, name)]
    names = {stem(word) for index in named for word in _name_words(speakers[index][0])}
    matches = match(query, rows, statistics, names=names)
    meaning = _meaning(rows, statistics, matches.score)
    signals = {"keywords": matches.score, "meaning": meaning}
    intent = intents.of(query.text)
    bar = relevance.bar(intent, statistics.documents, threshold, generous)
    relevant = relevance.convincing(rows.cosine, matches, bar)
    plausible = matches.telling | (rows.cosine >= threshold)
    if matches.identifiers is not None:
        signals["identifier"] = matches.identifiers
    if query.periods:
        signals["date"] = closeness(query, rows.at)
        relevant |= signals["date"] > 0.5
    if isinstance(rows, Messages):
        context, plausible = _context(rows, matches, meaning, plausible)
        signals |= context | _message_signals(query, rows)
        signals |= {"speaker": _speaker(rows, named, intent), "recency": _recency(query, rows.at)}
        if named and not matches.has_topic:
            relevant |= signals["speaker"] > 0
    elif isinstance(rows, Memories):
        recency = _recency(query, rows.last_use)
        signals["theme"] = intents.themes(query.text).take(rows.theme)
        signals |= {"importance": rows.importance, "recency": recency, "trust": rows.trust}

    parts = np.array(list(signals.values()), np.float32)
    parts *= np.array([[getattr(WEIGHTS, name)] for name in signals], np.float32)
    points = parts.sum(axis=0)
    if threshold <= 0:
        relevant[:] = True
    elif relevant.any():
        relevant |= plausible & (points >= TAIL * points[relevant].max())
    total = 1 - np.exp(points / -SCALE)
    parts *= total / np.maximum(points, 1e-9)
    return Ranking(total.astype(np.float64), dict(zip(signals, parts, strict=True)), relevant)


def _meaning(rows: Rows, statistics: Statistics, keywords: Array) -> Array:
    """Return the cosines after taking off the scope's mean vector, which all its rows share."""
    share = MOST_CENTRED * statistics.documents / (statistics.documents + HALF_CENTRED_AT)
    mean = share * share * float(statistics.mean_to_mean)
    query = share * float(statistics.query_to_mean)
    row = rows.to_mean.astype(np.float32) * share
    product = rows.cosine.astype(np.float32) - row + (mean - query)
    squares = (1 + mean - 2 * row) * (1 + mean - 2 * query)
    centred = product / np.sqrt(np.maximum(squares, 1e-6))
    if (missing := np.isnan(centred)).any():
        # A row that awaits its vector is taken to mean what its words suggest.
        centred = np.where(missing, keywords / 2, centred)
    meaning: Array = np.minimum(np.maximum(centred, 0), 1)
    return meaning


def closeness(query: Query, at: Array) -> Array:
    start, end = np.array(query.periods).T[:, :, None]
    days_off = np.maximum((at - end) / DAYS_AFTER, (start - at) / DAYS_BEFORE).min(axis=0) / DAY
    closeness: Array = np.exp(-days_off.clip(0, 30), dtype=np.float32)
    return closeness


def _recency(query: Query, since: Array) -> Array:
    lives = (since - query.now).astype(np.float32) * (0.693 / RECENCY_HALF_LIFE)
    recency: Array = np.exp(np.minimum(np.maximum(lives, -30), 0))
    return recency


def _context(
    rows: Messages, matches: Matches, meaning: Array, plausible: Array
) -> tuple[dict[str, Array], Array]:
    """Return the signals that turns take from their neighbours, and which turns are plausible."""
    turns = Turns(rows)
    own = matches.score + meaning
    asked = own * _has(rows, Trait.ENDS_ASKING)
    lines = turns.spread(matches.strength, meaning[None], plausible[None], asked[None])
    closest, near_plausible = best_nearby(lines[-3:-1], dict.fromkeys(SHARES, 1))
    together = (matches.worth @ best_nearby(lines[:-3], SHARES) + closest).take(turns.slot)
    nearby = sum_nearby(lines[:-3])
    passage = (matches.worth @ (nearby / (nearby + K1))).take(turns.slot)
    signals = {
        "neighbours": np.minimum(np.maximum(together - own, 0), 1),
        "passage": np.minimum(passage, 1),
        "reply": lines[-1].take(turns.slot - 1) / 2,
    }
    return signals, near_plausible.take(turns.slot) > 0


def _message_signals(query: Query, rows: Messages) -> dict[str, Array]:
    length = rows.length.astype(np.float32)
    fullness = np.minimum(length / FULL_TURN, LONG_TURN / np.maximum(length, LONG_TURN))
    signals: dict[str, Array] = {"substance": MANNER.take(rows.traits) + fullness / 4}
    if query.asks_when:
        signals["when"] = _has(rows, Trait.NAMES_A_TIME)
    return signals


def _speaker(rows: Messages, named: list[int], intent: dict[Intent, float]) -> Array:
    """Return how surely the query means each message's speaker."""
    # "I" and "you" are weaker clues than a name: "my order" may be in the assistant's answer.
    sides = {
        "user": intent[Intent.OWN] / 2 + intent[Intent.ADVICE] / 4,
        "assistant": intent[Intent.ANSWER] / 2,
    }
    meant = [
        index in named if named else sides.get(role, 0)
        for index, (_, role) in enumerate(rows.speakers)
    ]
    return np.array(meant, np.float32).take(rows.speaker)


def _has(rows: Messages, trait: Trait) -> Array:
    has: Array = (rows.traits & int(trait)) > 0
    return has


def _is_named(query: Query, name: str) -> bool:
    """Whether the query names a speaker. Part of a name counts only with its capital letter."""
    parts = _name_words(name)
    found = parts & query.written
    return bool(found) and (found == parts or any(part.title() in query.text for part in found))


def _name_words(name: str) -> frozenset[str]:
    return frozenset(word for word in words(name) if len(word) > 1) - STOP_WORDS
