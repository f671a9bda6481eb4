"""Which rows bear on the query at all."""

import math

import numpy as np

from memoryconsole.search.intents import Intent
from memoryconsole.search.keywords import Matches
from memoryconsole.search.rows import Array

# No row that shares no word with the query is returned with a lower cosine than this.
THRESHOLD = 0.1
# How far the bar is above the threshold for one row, and how much more for ten times as many:
# the more rows there are, the closer one of them comes by chance.
RISE = {
    Intent.ADVICE: (0.0, 0.0),
    Intent.BROAD: (0.04, 0.04),
    Intent.PARTICULAR: (0.07, 0.06),
    Intent.IMPERSONAL: (0.2, 0.06),
}
RISES_UNTIL = 1000
# A row that holds this share of the query's words needs no cosine.
MOST_OF_THE_WORDS = 0.6
# A smaller share is squared, so that a stray word is worth little, and adds this to the cosine.
WORDS_WORTH = 0.3


def bar(intent: Intent, documents: int, threshold: float) -> float:
    first, tenfold = RISE[intent]
    rise = first + tenfold * math.log10(min(max(documents, 1), RISES_UNTIL))
    # Lowering the threshold towards 0 takes the rise away with it.
    return threshold + rise * min(threshold / THRESHOLD, 1)


def convincing(cosine: Array, matches: Matches, bar: float) -> Array:
    """Return which rows are relevant in themselves, whatever else is found."""
    likeness = cosine + WORDS_WORTH * matches.share * matches.share
    # With no vector to say otherwise, any shared word will do.
    enough = np.where(np.isnan(cosine), matches.telling, likeness >= bar)
    enough |= matches.share >= MOST_OF_THE_WORDS
    return enough if matches.identifiers is None else enough | (matches.identifiers > 0)
