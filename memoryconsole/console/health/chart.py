"""A figure over time, and its values as text."""

import math
from collections.abc import Sequence
from functools import partial

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from memoryconsole.console.line_chart import Line, height
from memoryconsole.health.figure import Figure, Unit
from memoryconsole.health.readings import Period


def written(value: float | None, unit: Unit) -> str:
    if value is None:
        return "–"
    if unit == Unit.RATIO:
        # Never rounded to all or to none, which would hide the one row that matters.
        percent = min(max(100 * value, 0.1), 99.9) if 0 < value < 1 else 100 * value
        return f"{round(percent, 1):g}%"
    return _duration(value) if unit == Unit.SECONDS else f"{value:,.0f}"


def _duration(seconds: float) -> str:
    if seconds >= 2 * 86400:
        return _("%(n)d days") % {"n": round(seconds / 86400)}
    if seconds >= 2 * 3600:
        return _("%(n)d h") % {"n": round(seconds / 3600)}
    if seconds >= 2 * 60:
        return _("%(n)d min") % {"n": round(seconds / 60)}
    return _("%(n)g s") % {"n": round(seconds, 2 if seconds < 1 else 0)}


class Chart:
    def __init__(self, figure: Figure, periods: Sequence[Period]) -> None:
        self.figure, self.start, self.periods = figure, periods[0].start, len(periods)
        self.values = [each.worst for each in periods if each.worst is not None]
        shown = [*self.values, figure.limit or 0]
        if figure.at_least is None:
            self.low, self.high = 0.0, max(shown) or 1
        else:
            self.low, self.high = min(math.floor(10 * min(shown)) / 10, 0.9), 1
        self.measured = {
            each: written(each.worst, figure.unit)
            for each in periods
            if each.worst is not None or each.was_red
        }
        y = partial(height, low=self.low, high=self.high)
        values = [
            (y(self.low if each.worst is None else each.worst), self.measured[each], each.was_red)
            if each in self.measured
            else None
            for each in periods
        ]
        self.lines = [Line(values)]
        self.limit = None if figure.limit is None else y(figure.limit)
        self.top, self.bottom = (written(each, figure.unit) for each in (self.high, self.low))

    @property
    def description(self) -> str:
        """Describe the chart for someone who cannot see it."""
        low, high = (written(f(self.values, default=None), self.figure.unit) for f in (min, max))
        red = sum(each.was_red for each in self.measured)
        return ngettext(
            "%(title)s over time: from %(low)s to %(high)s, and red in %(red)d period.",
            "%(title)s over time: from %(low)s to %(high)s, and red in %(red)d periods.",
            red,
        ) % {"title": self.figure.title, "low": low, "high": high, "red": red}
