"""How long work has waited: for a worker, for a reviewer, and against the legal clock."""

import uuid
from collections import defaultdict
from datetime import timedelta

from django.db.models import Case, F, IntegerField, Q, When
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryconsole.gate.vocabulary import Kind
from memoryconsole.health.figure import ALL, DAY, Figure, Part, Rows, number, oldest
from memoryconsole.health.filters import older
from memoryconsole.jobs.kinds import Queue
from memoryconsole.jobs.models import STOPPED, Job
from memoryconsole.memories import approval
from memoryconsole.privacy import clock
from memoryconsole.privacy.models import PrivacySettings, Request
from memoryconsole.tenants.isolation import current_tenant_id

JOB_WAIT = timedelta(minutes=15)
REVIEW_WAIT = 7 * DAY


def due_jobs() -> Rows:
    """Return every tenant's due jobs. `since` is the last turn, or the due time after a failure."""
    since = Case(When(failures=0, then=F("retry_at")), default=F("due_at"))
    return Job.objects.annotate(since=since).filter(since__lte=timezone.now())


def _open_requests() -> Rows:
    settings, requests = PrivacySettings.current(), Request.objects.filter(state=Request.State.OPEN)
    today = clock.day_of(settings)
    by_days_left: dict[int, list[uuid.UUID]] = defaultdict(list)
    unacknowledged = []
    for request in requests.all():
        read = clock.read(request, settings, today)
        by_days_left[read.days_left].append(request.id)
        if read.acknowledge_by and read.acknowledge_by < today and not request.acknowledged_on:
            unacknowledged.append(request.id)
    days = (When(id__in=ids, then=left) for left, ids in by_days_left.items())
    return requests.annotate(
        days_left=Case(*days, output_field=IntegerField()),
        unacknowledged=Case(When(id__in=unacknowledged, then=True), default=False),
    )


FIGURES = [
    Figure(
        name="queues",
        title=_("Queues"),
        caption=_("is the longest that a job has waited"),
        remedy=_(
            "Ask the operator whether a worker serves this queue, and what its log says. A stopped "
            "job waits until they run retry_jobs."
        ),
        metric="job_wait_seconds",
        rows=lambda: due_jobs().filter(tenant_id=current_tenant_id()),
        time=("since", _("Waiting since")),
        oldest_first=True,
        parts={
            ALL: Part(_("Jobs due")),
            **{each.value: Part(each.capitalize(), Q(queue=each)) for each in Queue},
            "failing": Part(_("Being tried again"), Q(failures__gt=0) & ~STOPPED),
            "stopped": Part(_("Stopped after hanging"), STOPPED, fault=True),
        },
        value=oldest("since"),
        at_most=JOB_WAIT.total_seconds(),
        live=True,
    ),
    Figure(
        name="inbox",
        title=_("Review inbox"),
        caption=_("is the longest that a held write has waited"),
        remedy=_("Decide the oldest in the inbox. What nobody decides is rejected in the end."),
        metric="review_wait_seconds",
        rows=lambda: approval.waiting().filter(asks_person=False),
        time=("created_at", _("Waiting since")),
        oldest_first=True,
        parts={
            ALL: Part(_("Waiting")),
            "procedures": Part(_("Procedures"), Q(kind=Kind.PROCEDURE)),
            "overdue": Part(_("For over a week"), older("created_at", REVIEW_WAIT)),
        },
        value=oldest("created_at"),
        at_most=REVIEW_WAIT.total_seconds(),
    ),
    Figure(
        name="deadlines",
        title=_("Privacy deadlines"),
        caption=_("requests are past their legal deadline"),
        remedy=_("A privacy officer should answer them, or extend them while the law allows."),
        metric="requests_overdue",
        rows=_open_requests,
        time=("received_on", _("Received")),
        oldest_first=True,
        parts={
            ALL: Part(_("Open requests")),
            "soon": Part(_("Due within a week"), Q(days_left__range=(0, 7))),
            "overdue": Part(_("Overdue"), Q(days_left__lt=0), fault=True),
            "unacknowledged": Part(
                _("Not acknowledged in time"), Q(unacknowledged=True), fault=True
            ),
        },
        value=number("overdue"),
    ),
]
