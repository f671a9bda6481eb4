"""What the ranker is given: parallel arrays, one entry for each memory or message, in any order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True, kw_only=True)
class Rows:
    # `terms(text).total()`
    length: Array
    # When it was said or observed, in epoch seconds.
    at: Array
    # One line for each of `Query.terms`, and one column for each row.
    frequency: Array
    # Its vector times the query's, both of length 1. NaN where either is missing.
    cosine: Array
    # Its vector times the scope's mean vector. Not read where `cosine` is NaN.
    to_mean: Array


@dataclass(frozen=True, kw_only=True)
class Memories(Rows):
    # From 0 to 1.
    importance: Array
    trust: Array
    # In epoch seconds.
    last_use: Array
    # Its place among the themes.
    theme: Array


@dataclass(frozen=True, kw_only=True)
class Messages(Rows):
    # Any whole number, the same for the messages of one thread.
    thread: Array
    position: Array
    # An index into `speakers`.
    speaker: Array
    # Each speaker's name, which may be empty, and role: "user" or "assistant".
    speakers: Sequence[tuple[str, str]]
    # `traits.of(text)`
    traits: Array


@dataclass(frozen=True, kw_only=True)
class Statistics:
    """Figures for the whole scope, of which the rows may be a shortlist."""

    documents: int
    mean_length: float
    # How many documents hold each of `Query.terms`.
    holders: Array
    # The query's vector times the mean vector, and the mean vector times itself.
    query_to_mean: float = 0.0
    mean_to_mean: float = 0.0
