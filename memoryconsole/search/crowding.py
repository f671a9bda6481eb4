"""Makes room for something different among results that mean much the same."""

import numpy as np

from memoryconsole.search.rows import Array

# Each pair is where something begins to count, and where it counts in full.
# The cosine of two wordings of one sentence.
REWORDED = 0.91, 0.97
# The cosine of two looser paraphrases. Two results on one subject come as close, so...
ALIKE = 0.6, 0.8
# ...it counts only against a result that is like this many others, of which this many are better.
CROWD, BETTER = (7, 10), (2, 3)
# Never all, since ten paid invoices also read alike and may all be wanted.
LOST_IF_REWORDED, LOST_IN_A_CROWD = 0.4, 0.7
# Among this many, the odd one out shows what all have in common, such as a name, up to this cosine.
MANY, MOST_IN_COMMON = 30, 0.35


def share_lost(vectors: Array) -> Array:
    """Return the share of its score that each vector, in order of rank, loses to better ones."""
    count = len(vectors)
    cosines = np.tril(vectors @ vectors.T, -1)
    common = 0.0
    if count >= MANY:
        least = float((cosines.sum(axis=0) + cosines.sum(axis=1)).min()) / (count - 1)
        common = min(max(least, 0), MOST_IN_COMMON)
    alike = _ramp((cosines - common) / (1 - common), ALIKE)
    better, worse = alike.sum(axis=1), alike.sum(axis=0)
    crowded = _ramp(better, BETTER) * _ramp(better + worse, CROWD)
    reworded = _ramp(cosines.max(axis=1, initial=0), REWORDED)
    lost: Array = np.maximum(LOST_IN_A_CROWD * crowded, LOST_IF_REWORDED * reworded)
    return lost


def _ramp(values: Array, ends: tuple[float, float]) -> Array:
    start, full = ends
    ramp: Array = np.minimum(np.maximum((values - start) / (full - start), 0), 1)
    return ramp
