"""A scope held in memory, ranked with the real embedder."""

from datetime import UTC, datetime

import numpy as np

from memoryconsole.search import embedder, ranker, traits
from memoryconsole.search.query import parse
from memoryconsole.search.terms import index_terms, terms

NOW = datetime(2025, 6, 18, 15, tzinfo=UTC)  # a Wednesday
DAY = 86_400


def ranked(asked, texts, *, vectors=True, threshold=ranker.THRESHOLD, **columns):
    """Rank memories or, given `speakers`, messages that take turns in one thread."""
    query, count = parse(asked, NOW), len(texts)
    stored = [index_terms(text) for text in texts]
    frequency = np.array([[each[term] for each in stored] for term in query.terms], int)
    frequency = frequency.reshape(len(query.terms), count)
    length = np.array([terms(text).total() for text in texts])
    cosine, to_mean, means = np.full(count, np.nan), np.full(count, np.nan), {}
    if vectors:
        embedder.fetch()
        vector, *others = np.array(embedder.embed([asked, *texts]))
        mean = np.mean(others, axis=0)
        cosine, to_mean = others @ vector, others @ mean
        means = {"query_to_mean": vector @ mean, "mean_to_mean": mean @ mean}
    now = np.full(count, NOW.timestamp())
    given = {"length": length, "at": now, "frequency": frequency}
    given |= {"cosine": cosine, "to_mean": to_mean}
    if speakers := columns.pop("speakers", None):
        kind, order = ranker.Messages, np.arange(count)
        given |= {"thread": order * 0, "position": order, "speaker": order % 2}
        given |= {"speakers": speakers, "traits": np.array([traits.of(text) for text in texts])}
    else:
        kind = ranker.Memories
        given |= {"importance": np.full(count, 0.5), "trust": np.ones(count), "last_use": now}
        given |= {"theme": np.zeros(count, int)}
    rows = kind(**given | {name: np.array(values) for name, values in columns.items()})
    statistics = ranker.Statistics(
        documents=count, mean_length=length.mean(), holders=(frequency > 0).sum(axis=1), **means
    )
    return ranker.rank(query, rows, statistics, threshold=threshold)


def found(asked, texts, **options):
    return [texts[index] for index in ranked(asked, texts, **options).best()]
