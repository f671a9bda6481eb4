"""A job measures every figure, so that showing them costs the same however much is stored."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.contrib.postgres.aggregates import BoolOr
from django.db import transaction
from django.db.models import DateTimeField, F, Func, Max, Min, Subquery, Value
from django.utils import timezone

from memoryconsole.health import probe
from memoryconsole.health.figure import DAY, HOUR, Figure
from memoryconsole.health.figures import FIGURES
from memoryconsole.health.models import Reading, State, WallCheck
from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import current_tenant_id
from memoryconsole.tenants.models import Role, Tenant

logger = logging.getLogger(__name__)

KEPT = 31 * DAY
# Three rounds of housekeeping.
FRESH = timedelta(minutes=30)


def hour_of(moment: datetime) -> datetime:
    return moment.replace(minute=0, second=0, microsecond=0)


def ask(actor: Actor) -> None:
    """Queue a measurement now, ahead of the next round."""
    actor.require_role(*Role)
    queue.enqueue_once(kinds.MEASURE)


def is_asked_for() -> bool:
    return Job.objects.filter(tenant_id=current_tenant_id(), kind=kinds.MEASURE).exists()


def run(job: Job) -> bool:
    take()
    return False


def take() -> None:
    tenant = Tenant.objects.get(id=current_tenant_id())
    if tenant.fenced_at:
        # A round that was under way may have ended after the tenant's erasure did.
        Reading.objects.all().delete()
        WallCheck.objects.all().delete()
        return
    probe.run(tenant)
    measured = [(figure, _measure(figure)) for figure in FIGURES.values()]
    now = timezone.now()
    for figure, found in measured:
        _save(figure, found, now)
    Reading.objects.filter(hour__lt=now - KEPT).delete()


def _measure(figure: Figure) -> Reading:
    """Measure a figure. One that fails is red, and does not stop the others."""
    try:
        with transaction.atomic():
            return figure.measure()
    except Exception:
        logger.exception("The health figure %s could not be measured.", figure.name)
        return Reading(state=State.BROKEN)


def _save(figure: Figure, found: Reading, now: datetime) -> None:
    latest = {"state": found.state, "value": found.value, "counts": found.counts, "taken_at": now}
    reading, _new = Reading.objects.update_or_create(latest, figure=figure.name, hour=hour_of(now))
    values = [each for each in (reading.worst, reading.value) if each is not None]
    reading.worst = figure.worse(values, default=None)
    reading.was_red |= reading.is_red
    reading.save()


@dataclass(frozen=True)
class Report:
    # By the figure's name. One that has never been measured is left out.
    readings: dict[str, Reading]
    taken_at: datetime | None
    # Since it was last measured or, failing that, since the tenant was made.
    age: timedelta

    @property
    def is_overdue(self) -> bool:
        return self.age > FRESH

    @property
    def red(self) -> list[Figure]:
        return [FIGURES[name] for name, reading in self.readings.items() if reading.is_red]


def latest(tenant: Tenant) -> Report:
    now, last_hour = timezone.now(), Reading.objects.order_by("-hour").values("hour")[:1]
    found = {each.figure: each for each in Reading.objects.filter(hour=Subquery(last_hour))}
    taken_at = max((each.taken_at for each in found.values()), default=None)
    for figure in (each for each in FIGURES.values() if each.live):
        found[figure.name] = _measure(figure)
        found[figure.name].taken_at = now
    readings = {name: found[name] for name in FIGURES if name in found}
    return Report(readings, taken_at, now - (taken_at or tenant.created_at))


@dataclass(frozen=True)
class Period:
    start: datetime
    worst: float | None = None
    was_red: bool = False


def history(step: timedelta, count: int) -> dict[str, list[Period]]:
    """Return `count` periods up to now for each figure, oldest first."""
    first = hour_of(timezone.now()) + HOUR - count * step
    start = Func(
        Value(step), F("hour"), Value(first), function="date_bin", output_field=DateTimeField()
    )
    binned = Reading.objects.filter(hour__gte=first).annotate(start=start).values("figure", "start")
    found = {}
    for row in binned.annotate(low=Min("worst"), high=Max("worst"), red=BoolOr("was_red")):
        if figure := FIGURES.get(row["figure"]):
            worst = None if row["low"] is None else figure.worse(row["low"], row["high"])
            found[figure.name, row["start"]] = Period(row["start"], worst, row["red"])
    starts = [first + at * step for at in range(count)]
    return {name: [found.get((name, at), Period(at)) for at in starts] for name in FIGURES}
