"""What came of writes, and whether what was acknowledged is still there and can be found."""

import uuid

from django.db.models import Case, Exists, Func, OuterRef, Q, UUIDField, When
from django.utils.translation import gettext_lazy as _

from memoryconsole.audit.models import Action, Event
from memoryconsole.gate.vocabulary import Outcome
from memoryconsole.health.figure import ALL, DAY, Figure, Part, Rows, number, share
from memoryconsole.health.filters import active_memories, within
from memoryconsole.jobs import kinds
from memoryconsole.jobs.models import Job
from memoryconsole.memories import visibility
from memoryconsole.memories.models import Embedding, Memory
from memoryconsole.tenants.isolation import current_tenant_id
from memoryconsole.tenants.models import Scope, Subject


def _writes() -> Rows:
    actions = [Action.MEMORY_WRITTEN, Action.MEMORY_CORRECTED]
    return Event.objects.filter(within("created_at", DAY), action__in=actions)


def _acknowledged() -> Rows:
    """Return recent writes, marked `kept` or `lost`. The audit event outlives its memory."""
    writes: Rows = _writes().filter(object_ids__len=1)
    writes = writes.annotate(
        memory_id=Func("object_ids", template="%(expressions)s[1]", output_field=UUIDField()),
        kept=Exists(Memory.objects.filter(id=OuterRef("memory_id"))),
    )
    # An erasure takes a person's memories without naming them.
    unerased = Subject.objects.filter(id=OuterRef("subject_id"), fenced_at=None)
    gone = writes.filter(Q(subject_id=None) | Exists(unerased), kept=False)
    # In this order, so that a deletion that commits in between is no loss.
    missing = set(gone.values_list("memory_id", flat=True))
    lost = missing - _deleted() if missing else missing
    marked: Rows = writes.annotate(lost=Case(When(memory_id__in=lost, then=True), default=False))
    return marked


def _deleted() -> set[uuid.UUID]:
    events = Event.objects.filter(within("created_at", 2 * DAY), action=Action.MEMORY_DELETED)
    return {id for ids in events.values_list("object_ids", flat=True) for id in ids}


def _searchable() -> Rows:
    jobs = Job.objects.filter(tenant_id=current_tenant_id(), kind=kinds.EMBED_MEMORIES)
    # A restricted person's words are put off on purpose: see memories/embedding.py.
    stopped = Scope.objects.exclude(visibility.not_stopped("subject__"))
    coming = Q(scope__in=jobs.filter(failures=0).exclude(object_id=None).values("object_id"))
    return (
        active_memories()
        .filter(searchable=True)
        .annotate(
            indexed=Exists(Embedding.objects.filter(memory=OuterRef("pk"))),
            expected=coming | Q(scope__in=stopped),
        )
    )


FIGURES = [
    Figure(
        name="writes",
        title=_("Write outcomes"),
        caption=_("of the last day’s writes were rejected or quarantined"),
        remedy=_(
            "An agent is sending what the gate will not take. The audit trail says which, and its "
            "log says why."
        ),
        metric="writes_refused_ratio",
        rows=_writes,
        time=("created_at", _("Written")),
        parts={
            ALL: Part(_("Writes")),
            **{each.value: Part(each.label, Q(outcome=each)) for each in Outcome},
        },
        value=share(Outcome.REJECTED, Outcome.QUARANTINED),
        at_most=0.25,
        enough=20,
    ),
    Figure(
        name="durability",
        title=_("Durability"),
        caption=_("of the last day’s acknowledged writes are lost"),
        remedy=_(
            "A memory is gone, and the audit trail records no deletion of it. Ask the operator who "
            "changed the database."
        ),
        metric="writes_lost",
        rows=_acknowledged,
        time=("created_at", _("Written")),
        parts={
            ALL: Part(_("Acknowledged")),
            "kept": Part(_("Still stored"), Q(kept=True)),
            "deleted": Part(_("Deleted since"), Q(kept=False, lost=False)),
            "lost": Part(_("Lost"), Q(lost=True), fault=True),
        },
        value=number("lost"),
    ),
    Figure(
        name="indexing",
        title=_("Indexing"),
        caption=_("active memories can be found by keyword only"),
        remedy=_(
            "The embedder is failing, or a job went missing. Ask the operator to read the worker’s "
            "log. A failed job is tried again by itself."
        ),
        metric="memories_unindexed",
        rows=_searchable,
        time=("created_at", _("Written")),
        parts={
            ALL: Part(_("Searchable")),
            "indexed": Part(_("Indexed"), Q(indexed=True)),
            "waiting": Part(_("Waiting"), Q(indexed=False, expected=True)),
            "failed": Part(_("Failed"), Q(indexed=False, expected=False), fault=True),
        },
        value=number("waiting", "failed"),
    ),
]
