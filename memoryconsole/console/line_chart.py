"""Lines over time. Coordinates are percentages, so that a chart fits any width."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple


class Point(NamedTuple):
    x: str
    y: str
    text: str
    is_red: bool


def height(value: float, low: float = 0, high: float = 1) -> str:
    return f"{100 * (high - value) / (high - low):.1f}%"


class Line:
    """A line through values, each a height, a text and whether it is red. None leaves a gap.

    They are evenly spaced, unless their `times` are given.
    """

    def __init__(
        self,
        values: Sequence[tuple[str, str, bool] | None],
        colour: int | None = None,
        times: Sequence[float] = (),
    ) -> None:
        times = times or range(len(values))
        first, last = min(times, default=0), max(times, default=0)
        placed = [
            Point(f"{100 * (at - first) / (last - first or 1):.1f}%", *each) if each else None
            for at, each in zip(times, values, strict=True)
        ]
        self.colour, self.points = colour, [each for each in placed if each]
        self.segments = [(a, b) for a, b in pairwise(placed) if a and b]
