"""Messages laid out in the order they were said, so that a neighbour is one step away."""

import numpy as np

from memoryconsole.search.rows import Array, Messages

# How many turns either side count as a message's passage.
REACH = 4
# Tool calls and withheld messages leave gaps. Across a wider one, turns are not neighbours.
WIDEST_GAP = 6


class Turns:
    """Gives each row a slot on a line. Empty slots lie at both ends and between threads.

    So several lines can be shifted as one flat array, and nothing within `REACH` leaks across.
    """

    def __init__(self, rows: Messages) -> None:
        count = len(rows.position)
        # Unsigned, or the step between two threads with random numbers could overflow.
        place = rows.thread.astype(np.uint64) * (int(rows.position.max()) + WIDEST_GAP + 1)
        place += rows.position.astype(np.uint64)
        order = place.argsort()
        place = place.take(order)
        steps = np.ones(count, np.intp)
        steps[0] = REACH
        steps[1:][place[1:] - place[:-1] > WIDEST_GAP] += REACH
        slots = steps.cumsum()
        self.slot = np.empty(count, np.intp)
        self.slot[order] = slots
        self._row = np.full(slots[-1] + REACH + 1, count)
        self._row[slots] = order

    def spread(self, *blocks: Array) -> Array:
        """Turn lines with a column for each row into lines with a column for each slot."""
        lines = np.zeros((sum(map(len, blocks)), len(self.slot) + 1), np.float32)
        np.concatenate(blocks, out=lines[:, :-1])
        return lines.take(self._row, axis=1)


def best_nearby(lines: Array, shares: dict[int, float]) -> Array:
    """Return, for each slot, the greatest of its own value and its share of each neighbour's."""
    best = lines.copy()
    flat, inner = lines.ravel(), best.ravel()[REACH:-REACH]
    for step, share in shares.items():
        theirs = flat[REACH + step : step - REACH]
        np.maximum(inner, theirs if share == 1 else theirs * share, out=inner)
    return best


def sum_nearby(lines: Array) -> Array:
    """Return, for each slot, the sum over the nine slots of its passage: three sums of three."""
    flat = lines.ravel()
    threes = flat[:-2] + flat[1:-1] + flat[2:]
    total = np.zeros(lines.shape, np.float32)
    np.add(threes[:-6] + threes[3:-3], threes[6:], out=total.ravel()[REACH:-REACH])
    return total
