"""A figure is a set of rows, cut into parts.

The number on the page and the list behind it come from the same query, so they cannot drift apart.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from typing import Any

from django.db.models import Count, Min, Q, QuerySet
from django.utils import timezone
from django_stubs_ext import StrOrPromise

from memoryconsole.health.models import Reading, State

HOUR, DAY = timedelta(hours=1), timedelta(days=1)

Rows = QuerySet[Any]
Counts = dict[str, int]
Value = Callable[[Rows, Counts], float | None]

# Every figure has this part.
ALL = "all"


class Unit(StrEnum):
    COUNT = "count"
    RATIO = "ratio"
    SECONDS = "seconds"


@dataclass(frozen=True)
class Part:
    label: StrOrPromise
    condition: Q | None = None
    # One such row turns the figure red.
    fault: bool = False


@dataclass(frozen=True, kw_only=True)
class Figure:
    name: str
    title: StrOrPromise
    # Follows the number: "12% of the last day's writes".
    caption: StrOrPromise
    remedy: StrOrPromise
    # Its name in Prometheus, which by that convention ends in its unit.
    metric: str
    rows: Callable[[], Rows]
    # The column that its rows are listed by, and what to call it.
    time: tuple[str, StrOrPromise]
    oldest_first: bool = False
    parts: dict[str, Part]
    value: Value
    at_most: float | None = None
    at_least: float | None = None
    # With fewer rows than this, a share says too little to be red.
    enough: int = 0
    # Measured whenever it is shown, since it matters most when no worker runs.
    live: bool = False

    @property
    def unit(self) -> Unit:
        return next((unit for unit in Unit if self.metric.endswith(unit)), Unit.COUNT)

    @property
    def limit(self) -> float | None:
        return self.at_most if self.at_least is None else self.at_least

    @property
    def worse(self) -> Callable[..., Any]:
        return max if self.at_least is None else min

    def rows_of(self, part: str) -> Rows:
        return self.rows().filter(self.parts[part].condition or Q())

    def measure(self) -> Reading:
        """Return an unsaved reading of the figure as it is now."""
        rows = self.rows()
        counted = rows.aggregate(
            **{f"n_{code}": Count("pk", filter=part.condition) for code, part in self.parts.items()}
        )
        counts = {code: counted[f"n_{code}"] for code in self.parts}
        value = self.value(rows, counts)
        state = State.EMPTY if value is None else State.GOOD
        if self._is_red(value, counts):
            state = State.RED
        return Reading(state=state, value=value, counts=counts)

    def _is_red(self, value: float | None, counts: Counts) -> bool:
        if any(part.fault and counts[code] for code, part in self.parts.items()):
            return True
        if value is None or self.limit is None or counts[ALL] < self.enough:
            return False
        return value > self.limit if self.at_least is None else value < self.limit


def number(*parts: str) -> Value:
    return lambda rows, counts: sum(counts[part] for part in parts)


def share(*parts: str, of: tuple[str, ...] = (ALL,)) -> Value:
    def value(rows: Rows, counts: Counts) -> float | None:
        whole = sum(counts[part] for part in of)
        return sum(counts[part] for part in parts) / whole if whole else None

    return value


def oldest(column: str) -> Value:
    def value(rows: Rows, counts: Counts) -> float:
        first = rows.aggregate(first=Min(column))["first"]
        return max((timezone.now() - first).total_seconds(), 0) if first else 0

    return value
