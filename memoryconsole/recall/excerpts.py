"""Cuts long messages and documents down to the passage that answers the query."""

from collections.abc import Mapping

import numpy as np

from memoryconsole.recall.found import Found, FoundMessage, Passage, Result
from memoryconsole.recall.scoring import Scored
from memoryconsole.search import passages, tokens
from memoryconsole.search.query import Query

# A text of up to this many tokens is never cut.
SHORT = 200
# The shares of the budget that a passage may take: when results crowd it, and when few do.
LEAST, MOST = 1 / 12, 1 / 5
# More than these could not fit, and choosing a passage reads the whole text.
MOST_CUT = 20
# About what the markup around a result costs.
MARKUP = 30
GAP = " […] "


def cut(
    ranked: list[Result], query: Query, scored: Mapping[str, Scored], budget: int
) -> list[Result]:
    """Return the results, each long one cut to its part of what the others leave of the budget."""
    sizes = {found.id: tokens.estimate(found.content) for found, _score in ranked}
    long = [found.id for found, _score in ranked if sizes[found.id] > SHORT and _may_cut(found)]
    if not long:
        return ranked
    left = budget - sum(MARKUP + (0 if id in long else size) for id, size in sizes.items())
    room = int(min(max(left / len(long), LEAST * budget), MOST * budget))
    too_long = [id for id in long if sizes[id] > room][:MOST_CUT]

    def passage(found: Found) -> Found:
        if found.id not in too_long:
            return found
        cosines = np.concatenate([each.cosines(found.id) for each in scored.values()])
        spans = passages.choose(found.content, query, cosines, room)
        content = GAP.join(found.content[start:end] for start, end in spans)
        if content == found.content.rstrip():
            return found
        where = Passage(spans=spans, length=len(found.content))
        return found._replace(content=content, passage=where)

    return [(passage(found), score) for found, score in ranked]


def _may_cut(found: Found) -> bool:
    """A statement is about one thing, and a program can do nothing with a part of JSON."""
    return isinstance(found, FoundMessage) or (bool(found.path) and not found.is_json)
