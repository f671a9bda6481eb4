"""The legal clock. docs/privacy.md gives the rules and where they come from."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta
from django.utils import timezone

from memoryconsole.privacy.models import PrivacySettings, Regime, Request

DAY = timedelta(days=1)
SATURDAY = 5
Right = Request.Right


@dataclass(frozen=True)
class Clock:
    today: date
    # For a complaint, whose outcome has no deadline, this is `acknowledge_by`.
    due_on: date
    # As it would be had nothing stopped or delayed the clock.
    unpaused: date
    # The last day on which the person can be told of an extension, if the law allows one.
    extend_by: date | None = None
    acknowledge_by: date | None = None
    # It waits for the person, so `due_on` is what it would be if they answered today.
    stopped: bool = False
    # The day on which the deadline was met, if it has been.
    met_on: date | None = None

    @property
    def days_left(self) -> int:
        return (self.due_on - self.today).days

    @property
    def days_late(self) -> int:
        return -self.days_left

    @property
    def in_time(self) -> bool:
        return (self.met_on or self.today) <= self.due_on


class Wait(NamedTuple):
    began: date
    ended: date | None
    # The month starts again when it ends. Otherwise its days are added.
    restarts: bool = False


def day_of(settings: PrivacySettings, moment: datetime | None = None) -> date:
    return timezone.localdate(moment, ZoneInfo(settings.time_zone))


def read(request: Request, settings: PrivacySettings, today: date | None = None) -> Clock:
    """Return the clock as it stands today, or stood when the request was closed."""
    closed_on = day_of(settings, request.closed_at) if request.closed_at else None
    today, holidays = closed_on or today or day_of(settings), set(settings.holidays)
    received, extended, fixed = request.received_on, bool(request.extended_on), request.was_due_on
    if request.right == Right.COMPLAINT:
        due = fixed or _working_day(received + 30 * DAY, holidays)
        return Clock(today, due, due, None, due, met_on=request.acknowledged_on or closed_on)
    if request.regime == Regime.CALIFORNIA and request.right in Request.STOPS:
        due = fixed or _working_days_after(received, 15, holidays)
        return Clock(today, due, due, met_on=closed_on)
    if request.regime == Regime.CALIFORNIA:
        # The day of receipt is the first, nothing pauses it, and a weekend does not move it.
        due = fixed or received + (89 if extended else 44) * DAY
        acknowledge_by = _working_days_after(received, 10, holidays)
        return Clock(today, due, due, received + 44 * DAY, acknowledge_by, met_on=closed_on)

    def after(months: int, waits: list[Wait]) -> date:
        start = max([received, *(each.ended or today for each in waits if each.restarts)])
        # The UK counts the day of the answer as stopped too. A day in two waits counts once.
        last = 1 if request.regime == Regime.UK else 0
        paused = {
            day
            for began, ended, restarts in waits
            if not restarts
            for day in range(max(began, start).toordinal(), (ended or today).toordinal() + last)
        }
        return _working_day(start + relativedelta(months=months) + len(paused) * DAY, holidays)

    months = 3 if extended else 1
    counted: list[Wait] = []
    for wait in sorted(_waits(request), key=lambda each: each.began):
        # A deadline that has been missed stays missed.
        if wait.began <= after(months, counted):
            counted.append(wait)
    return Clock(
        today,
        due_on=fixed or after(months, counted),
        unpaused=after(months, []),
        extend_by=after(1, counted),
        stopped=not closed_on and any(each.ended is None for each in counted),
        met_on=closed_on,
    )


def _waits(request: Request) -> Iterator[Wait]:
    uk = request.regime == Regime.UK
    asked, given = request.identity_asked_on, request.identity_given_on
    if uk and (began := asked or given):
        yield Wait(began, given, restarts=True)
    elif asked and request.identity_pauses:
        yield Wait(asked, given)
    if uk and request.fee_paid_on:
        yield Wait(request.fee_paid_on, request.fee_paid_on, restarts=True)
    pauses = request.right == Right.ACCESS if uk else request.clarification_pauses
    if pauses and request.clarification_asked_on:
        yield Wait(request.clarification_asked_on, request.clarification_given_on)


def _working_days_after(day: date, count: int, holidays: Container[date]) -> date:
    for _each in range(count):
        day = _working_day(day + DAY, holidays)
    return day


def _working_day(day: date, holidays: Container[date]) -> date:
    while day.weekday() >= SATURDAY or day in holidays:
        day += DAY
    return day
