"""A run of all of a tenant's cases, in steps that can be repeated."""

import uuid
from datetime import timedelta
from itertools import takewhile

from django.contrib.postgres.aggregates import BoolOr
from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.evaluation import cases, checks
from memoryconsole.evaluation.models import COUNTS, Result, Run
from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.learning.passes import model_for
from memoryconsole.lib.errors import WrongState, one
from memoryconsole.llm.client import Cause
from memoryconsole.reembedding import reembed
from memoryconsole.search import embedder
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import current_tenant_id

CASES_A_STEP = 25
# Older runs keep their figures, and lose the result of each case.
RUNS_IN_DETAIL = 30
ABANDONED_AFTER = timedelta(hours=6)
# After this many, each further case would only wait for the same failure.
OUTAGES = 3
OUTAGE = (Cause.TIMEOUT, Cause.UNAVAILABLE, Cause.UNAUTHORISED, Cause.RATE_LIMITED)

State = Result.State
SKIPPED = (State.SWITCHED_OFF, State.UNCHECKED)


def visible_to(actor: Actor) -> QuerySet[Run]:
    cases.require_staff(actor)
    return Run.objects.order_by("-created_at")


def get_run(actor: Actor, run_id: uuid.UUID) -> Run:
    return one(visible_to(actor), id=run_id)


def results(run: Run) -> QuerySet[Result]:
    shown = run.results.filter(case__in=cases.live().values("id"))
    shown = shown.select_related("case__subject", "case__agent", "case__thread")
    return shown.order_by("case__created_at", "id")


@transaction.atomic
def begin(actor: Actor, *, ask_model: bool = True) -> Run:
    """Create a run, for the caller to take through `step`."""
    if not (ids := list(cases.visible_to(actor).values_list("id", flat=True))):
        raise WrongState(_("There are no cases to run."))
    model = model_for(None) if ask_model else None
    run = Run.objects.create(
        embedder=embedder.label(), model=model.name if model else "", cases=len(ids)
    )
    Result.objects.bulk_create((Result(run=run, case_id=id) for id in ids), batch_size=1000)
    trail.record(actor, Action.EVALUATION_STARTED, [run])
    return run


@transaction.atomic
def start(actor: Actor) -> Run:
    """Have the worker do a run, unless it is doing one."""
    jobs = Job.objects.filter(tenant_id=current_tenant_id(), kind=kinds.EVALUATE).values(
        "object_id"
    )
    if not (run := visible_to(actor).filter(id__in=jobs, finished_at=None).first()):
        run = begin(actor)
        queue.enqueue(kinds.EVALUATE, run.id)
    return run


@transaction.atomic
def ask_again(actor: Actor, run_id: uuid.UUID) -> None:
    """Run again the cases on which the model failed."""
    run = get_run(actor, run_id)
    if model_for(None) is None:
        raise WrongState(_("No language model is set up and allowed."))
    if not run.finished_at or not run.results.exclude(failure="").update(
        state=State.WAITING, failure=""
    ):
        raise WrongState(_("There is nothing to try again."))
    Run.objects.filter(id=run.id).update(finished_at=None)
    trail.record(actor, Action.EVALUATION_STARTED, [run])
    queue.enqueue(kinds.EVALUATE, run.id)


def work(job: Job) -> bool:
    return step(job.target)


def step(run_id: uuid.UUID) -> bool:
    """Run the next few cases, and return whether more remain."""
    run = Run.objects.filter(id=run_id, finished_at=None).first()
    if run is None:
        return False
    waiting = list(results(run).filter(state=State.WAITING)[:CASES_A_STEP])
    if not waiting:
        _finish(run)
        return False
    actor, model = Actor(run.tenant), model_for(None) if run.model else None
    outages = list(run.results.filter(failure__in=OUTAGE).values_list("failure")[:OUTAGES])
    given_up = outages[0][0] if len(outages) == OUTAGES else ""
    if model and not given_up:
        # A case for the model has a step to itself, so that no row is locked while it thinks.
        waiting = list(takewhile(lambda each: not each.case.needs_model, waiting)) or waiting[:1]
    fresh = [Result(id=each.id, run=run, case=each.case) for each in waiting]
    changing = reembed.under_way() is not None
    for result in fresh:
        checks.check(actor, result, model, given_up=given_up)
        result.keywords_only |= changing
    columns = [*COUNTS, "keywords_only", "state", "refused", "failure"]
    columns += ["missed_ids", "wrong_ids", "lost_facts"]
    for result in fresh:
        # An update, so that a case deleted meanwhile stays deleted.
        values = {name: getattr(result, name) for name in columns}
        Result.objects.filter(id=result.id).update(**values)
    ran = (each.case for each in fresh if each.state != State.SWITCHED_OFF)
    trail.record_each(actor, Action.CASE_RUN, ((case.subject_id, case) for case in ran))
    return True


def _finish(run: Run) -> None:
    done = run.results.exclude(state=State.WAITING)
    totals = done.aggregate(
        **{name: Sum(name, default=0) for name in COUNTS},
        cases=Count("id"),
        failed=Count("id", filter=Q(state=State.FAILED)),
        skipped=Count("id", filter=Q(state__in=SKIPPED)),
        model_failures=Count("id", filter=~Q(failure="")),
        keywords_only=BoolOr("keywords_only", default=False),
    )
    Run.objects.filter(id=run.id).update(**totals, finished_at=timezone.now())
    old = Run.objects.exclude(finished_at=None).order_by("-created_at")[RUNS_IN_DETAIL:]
    Result.objects.filter(run__in=old.values("id")).delete()


def resume_abandoned() -> None:
    """Queue the runs that were left unfinished, such as by an interrupted command."""
    left = Run.objects.filter(finished_at=None, created_at__lt=timezone.now() - ABANDONED_AFTER)
    for run in left.exclude(id__in=Job.objects.filter(kind=kinds.EVALUATE).values("object_id")):
        queue.enqueue(kinds.EVALUATE, run.id)
