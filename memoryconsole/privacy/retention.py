"""The sweep that expires and deletes what has outlived the tenant's settings."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Greatest
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from memoryconsole.audit import batches, trail
from memoryconsole.audit.models import Action
from memoryconsole.gate.vocabulary import Kind
from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.learning.models import Pass
from memoryconsole.lib.counting import LIMIT, Tally
from memoryconsole.memories import about, controls, queries, visibility
from memoryconsole.memories.delete import forget
from memoryconsole.memories.models import HELD, Lineage, Memory, Review, Revision, Status
from memoryconsole.privacy.models import Erasure, PrivacySettings, Request, Target
from memoryconsole.recall.models import Recall
from memoryconsole.tenants import holds, scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import current_tenant_id
from memoryconsole.tenants.models import StatedReason, Subject, Tenant
from memoryconsole.threads import forget as threads
from memoryconsole.threads.models import Message, Thread

BATCH = 500

Rows = QuerySet[Any]


@dataclass(frozen=True)
class Rule:
    label: StrOrPromise
    # The setting that gives its days. With none, rows are due as soon as they qualify.
    setting: str
    # The rows that it governs, each with `since`: the moment from which the days count.
    rows: Callable[[], Rows]
    apply: Callable[[Actor, Rows], object]
    # An indexed column that `since` is never before. It spares working that out for every row.
    floor: str = ""

    def days(self, settings: PrivacySettings) -> int | None:
        return getattr(settings, self.setting) if self.setting else 0

    def due(self, settings: PrivacySettings) -> Rows:
        days = self.days(settings)
        if days is None:
            return self.rows().none()
        columns, cutoff = filter(None, ["since", self.floor]), timezone.now() - timedelta(days=days)
        return self.rows().filter(**{f"{column}__lte": cutoff for column in columns})


def protected() -> QuerySet[Subject]:
    """Return the subjects that retention skips: held, restricted or being erased."""
    held = Q(id__in=holds.in_force().values("subject"))
    return Subject.objects.filter(held | ~Q(restricted_at=None, fenced_at=None))


def _memories() -> QuerySet[Memory]:
    """Return unprotected memories, less the inputs of protected ones, which would go with them."""
    feeds = Lineage.objects.filter(
        input_memory=OuterRef("pk"), memory__scope__subject__in=protected()
    )
    memories = Memory.objects.filter(~Exists(feeds), visibility.NOT_HIDDEN.q())
    restricted = Subject.objects.exclude(restricted_at=None)
    return memories.exclude(scope__subject__in=protected()).exclude(id__in=about.ids(restricted))


def _unused() -> Rows:
    in_use = _memories().filter(visibility.OWN_UNEXPIRED.q(), state=Status.ACTIVE, paused_at=None)
    last = Greatest("last_recalled_at", "updated_at", "created_at")
    return in_use.exclude(kind=Kind.PROCEDURE).annotate(since=last)


def expired() -> Rows:
    # An expiry date that was already past when it was set still gets its grace period.
    since = Greatest("expires_at", "updated_at")
    return _memories().filter(expires_at__lte=timezone.now()).annotate(since=since)


def _replaced() -> Rows:
    current = Lineage.objects.filter(input_memory=OuterRef("pk"), memory__state=Status.ACTIVE)
    past = _memories().filter(~Exists(current), state__in=[Status.SUPERSEDED, Status.REJECTED])
    return past.annotate(since=Greatest("updated_at", "revision__decided_at"))


def _old_revisions() -> Rows:
    later = Revision.objects.filter(memory=OuterRef("memory"), number__gt=OuterRef("number"))
    old = Revision.objects.filter(memory__in=_memories()).exclude(review__in=HELD)
    old = old.exclude(memory__revision=F("id"))
    # Those outside a procedure's rollout are still given an earlier version.
    piloted = ~Q(memory__rollout_percent=100, memory__rollout_agents=[])
    old = old.exclude(Q(memory__fallback=F("id")) | (piloted & Q(review=Review.ACCEPTED)))
    replaced_at = Subquery(later.order_by("number").values("created_at")[:1])
    return old.annotate(since=Coalesce(replaced_at, "created_at"))


def _threads() -> Rows:
    # When the last message was stored, not when it says that it was written.
    last = Message.objects.filter(thread=OuterRef("pk")).order_by("-position").values("created_at")
    idle = Thread.objects.filter(visibility.NOT_HIDDEN.q()).exclude(subject__in=protected())
    return idle.annotate(since=Greatest(Subquery(last[:1]), "created_at"))


def _ended_threads() -> Rows:
    ended = Thread.objects.filter(visibility.NOT_HIDDEN.q()).exclude(subject__in=protected())
    return ended.annotate(since=F("expires_at"))


def _passes() -> Rows:
    return Pass.objects.exclude(subject__in=protected()).annotate(since=F("created_at"))


def _recalls() -> Rows:
    return Recall.objects.exclude(subject__in=protected()).annotate(since=F("created_at"))


def _requests() -> Rows:
    closed = Request.objects.exclude(closed_at=None).exclude(subject_id__in=protected())
    return closed.annotate(since=F("closed_at"))


def _unlisted(rows: Rows) -> Rows:
    """Return the hidden rows that no erasure has listed as its own to delete."""
    hidden: Rows = rows.exclude(hidden_at=None).annotate(since=F("hidden_at"))
    return hidden.exclude(id__in=Target.objects.values("object_id"))


def _released_memories() -> Rows:
    held = holds.on_memories().values("subject")
    return _unlisted(Memory.objects.exclude(scope__subject__in=held))


def _released_threads() -> Rows:
    return _unlisted(Thread.objects.exclude(subject__in=holds.on_threads().values("subject")))


def _expire(actor: Actor, memories: Rows) -> None:
    queries.lock_scopes(memories)
    controls.expire(actor, memories)


def _delete_memories(actor: Actor, memories: Rows) -> None:
    queries.lock_scopes(memories)
    # Read again under the lock: a hold may have come, or the person may have kept one.
    forget.purge(actor, set(memories.values_list("id", flat=True)))


def _delete_revisions(actor: Actor, revisions: Rows) -> None:
    queries.lock_scopes(Memory.objects.filter(revisions__in=revisions.values("id")))
    forget.drop_revisions(revisions)


def _delete_threads(actor: Actor, rows: Rows) -> None:
    ids = rows.values_list("subject__external_id", flat=True)
    scopes.lock_existing(scopes.Address(each, "") for each in ids)
    by_subject = defaultdict(list)
    for thread in rows:
        by_subject[thread.subject_id].append(thread)
    for theirs in by_subject.values():
        threads.expire(actor, theirs)


def _delete_rows(actor: Actor, rows: Rows) -> None:
    rows.delete()


def _delete_requests(actor: Actor, rows: Rows) -> None:
    stand_ins = Subject.objects.filter(external_id__in=[each.stand_in_id for each in rows])
    stand_ins.filter(scopes=None, threads=None).delete()
    rows.delete()


RULES = [
    Rule(_("Unused memories, to expire"), "disuse_days", _unused, _expire),
    Rule(_("Expired memories"), "grace_days", expired, _delete_memories, "expires_at"),
    Rule(_("Replaced and rejected memories"), "revision_days", _replaced, _delete_memories),
    Rule(_("Old versions"), "revision_days", _old_revisions, _delete_revisions),
    Rule(_("Conversations"), "thread_days", _threads, _delete_threads, "created_at"),
    Rule(_("Conversations past their own lifetime"), "", _ended_threads, _delete_threads),
    Rule(_("Records of background work"), "recall_log_days", _passes, _delete_rows),
    Rule(_("The recall log"), "recall_log_days", _recalls, _delete_rows),
    Rule(_("Closed requests"), "request_days", _requests, _delete_requests),
    Rule(
        _("Memories deleted under a hold that has ended"), "", _released_memories, _delete_memories
    ),
    Rule(
        _("Conversations deleted under a hold that has ended"),
        "",
        _released_threads,
        _delete_threads,
    ),
]


def schedule() -> None:
    queue.enqueue_once(kinds.RETENTION)


def after_release(job: Job) -> bool:
    """Resume the erasures and the retention that a hold was stopping."""
    for erasure in Erasure.objects.filter(state__in=[Erasure.State.HELD, Erasure.State.RUNNING]):
        queue.enqueue_once(kinds.ERASE, erasure.id)
    schedule()
    return False


def run(job: Job) -> bool:
    actor, settings = Actor(Tenant.objects.get(id=current_tenant_id())), PrivacySettings.current()
    if actor.tenant.fenced_at is None:
        for rule in RULES:
            if ids := list(rule.due(settings).values_list("id", flat=True)[:BATCH]):
                rule.apply(actor, rule.due(settings).filter(id__in=ids))
                trail.record(actor, Action.RETENTION_APPLIED, ids, outcome=rule.setting)
                return True
        PrivacySettings.objects.update_or_create({"swept_at": timezone.now()})
    # A batch of the audit trail holds everyone's events, so one hold keeps them all.
    if settings.audit_days is None or protected().exists():
        return False
    before = timezone.now() - timedelta(days=settings.audit_days)
    StatedReason.objects.filter(ends_at__lt=before).delete()
    return bool(batches.drop_before(before))


@dataclass(frozen=True)
class Lag:
    rule: Rule
    days: int | None
    waiting: Tally
    # When the oldest of those counted fell due.
    due_since: datetime | None


def lag(settings: PrivacySettings) -> list[Lag]:
    found = []
    for rule in RULES:
        days = rule.days(settings)
        dates = list(rule.due(settings).order_by().values_list("since", flat=True)[: LIMIT + 1])
        oldest = min(dates) + timedelta(days=days or 0) if dates else None
        found.append(Lag(rule, days, Tally(len(dates)), oldest))
    return found
