from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from memoryconsole.console.access import Request, staff_page
from memoryconsole.console.health import rows
from memoryconsole.console.health.chart import Chart, written
from memoryconsole.console.paging import page_of
from memoryconsole.health import readings
from memoryconsole.health.figure import ALL, DAY, HOUR, Figure, Part
from memoryconsole.health.figures import FIGURES, GROUPS
from memoryconsole.health.models import Reading
from memoryconsole.lib.errors import NotFound


class Span(NamedTuple):
    label: StrOrPromise
    step: timedelta
    periods: int


SPANS = {
    "day": Span(_("24 hours"), HOUR, 24),
    "week": Span(_("7 days"), 6 * HOUR, 28),
    "month": Span(_("30 days"), DAY, 30),
}


class Card(NamedTuple):
    figure: Figure
    reading: Reading | None
    chart: Chart

    @property
    def value(self) -> str:
        return written(self.reading.value if self.reading else None, self.figure.unit)

    @property
    def limit(self) -> str:
        return written(self.figure.limit, self.figure.unit)

    @property
    def parts(self) -> list[tuple[str, Part, int | None]]:
        counts = self.reading.counts if self.reading else {}
        return [(code, part, counts.get(code)) for code, part in self.figure.parts.items()]

    @property
    def faults(self) -> list[Part]:
        return [part for part in self.figure.parts.values() if part.fault]


def _measured(request: Request) -> dict[str, Any]:
    span = SPANS.get(request.GET.get("span", ""), SPANS["week"])
    report = readings.latest(request.actor.tenant)
    history = readings.history(span.step, span.periods)
    cards = {
        name: Card(figure, report.readings.get(name), Chart(figure, history[name]))
        for name, figure in FIGURES.items()
    }
    return {"report": report, "cards": cards, "spans": SPANS, "span": span}


@staff_page.form
def overview(request: Request) -> HttpResponse:
    if request.method == "POST":
        readings.ask(request.actor)
        return redirect("health")
    measuring = readings.is_asked_for()
    if measuring and "HX-Request" in request.headers:
        return HttpResponse(status=204)  # the page that is watching stays as it is
    context = _measured(request)
    groups = [(title, [context["cards"][f.name] for f in figures]) for title, figures in GROUPS]
    context |= {"groups": groups, "measuring": measuring}
    return render(request, "health/overview.html", context)


@staff_page.get
def detail(request: Request, code: str) -> HttpResponse:
    if code not in FIGURES:
        raise NotFound
    context = _measured(request)
    card: Card = context["cards"][code]
    figure = card.figure
    at_fault = (each for each, part, count in card.parts if part.fault and count)
    part = request.GET.get("part") or next(at_fault, ALL)
    if part not in figure.parts:
        raise NotFound
    found = figure.rows_of(part)
    column = F(figure.time[0])
    in_order = found.order_by(column.asc() if figure.oldest_first else column.desc(), "pk")
    page = page_of(request, in_order.values_list("pk", flat=True))
    listed = rows.describe(request.actor, figure, found, page)
    context |= {"card": card, "part": part, "page": page, "rows": listed}
    return render(request, "health/figure.html", context)
