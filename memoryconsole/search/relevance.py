"""Which rows bear on the query at all."""

import math

import numpy as np

from memoryconsole.search.intents import Intent
from memoryconsole.search.keywords import Matches
from memoryconsole.search.rows import Array

# The cosine that a row needs for a request, unless it shares a word or the search is generous.
THRESHOLD = 0.1
# How far the bar is above the threshold for one row, and how much more for ten times as many:
# the more rows there are, the closer one of them comes by chance.
RISE = {
    Intent.ADVICE: (0.0, 0.0),
    **dict.fromkeys([Intent.OWN, Intent.ANSWER, Intent.RECALL], (-0.05, 0.07)),
    Intent.GENERAL: (0.26, 0.05),
}
RISES_UNTIL = 1000
# How far a generous search lowers the bar, unless the query is a general one.
GENEROSITY = 0.2
# A row that holds this share of the query's words needs no cosine.
MOST_OF_THE_WORDS = 0.6
# A smaller share is squared, so that a stray word is worth little, and adds this to the cosine.
WORDS_WORTH = 0.3


def bar(intents: dict[Intent, float], documents: int, threshold: float, generous: bool) -> float:
    """Return the cosine that a row needs, given the chance of each of the query's intents."""
    first, tenfold = np.dot(list(intents.values()), [RISE[each] for each in intents]).tolist()
    rise: float = first + tenfold * math.log10(min(max(documents, 1), RISES_UNTIL))
    if generous:
        rise -= GENEROSITY * (1 - intents[Intent.GENERAL])
    # Lowering the threshold towards 0 takes the rise away with it.
    return threshold + rise * min(threshold / THRESHOLD, 1)


def convincing(cosine: Array, matches: Matches, bar: float) -> Array:
    """Return which rows are relevant in themselves, whatever else is found."""
    likeness = cosine + WORDS_WORTH * matches.share * matches.share
    # With no vector to say otherwise, any shared word will do.
    enough = np.where(np.isnan(cosine), matches.telling, likeness >= bar)
    enough |= matches.share >= MOST_OF_THE_WORDS
    return enough if matches.identifiers is None else enough | (matches.identifiers > 0)
