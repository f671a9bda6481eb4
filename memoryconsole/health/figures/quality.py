"""Whether what is remembered can be traced, agrees with itself, and is current."""

from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from memoryconsole.gate.vocabulary import Kind
from memoryconsole.health.figure import ALL, DAY, HOUR, Figure, Part, Rows, number, share
from memoryconsole.health.filters import active_memories, older
from memoryconsole.memories import conflicts, visibility
from memoryconsole.memories.models import WATCHED, Source
from memoryconsole.tenants.actors import ActorType
from memoryconsole.tenants.models import Scope

_VOUCHING = Source.objects.filter(
    memory=OuterRef("pk"), version=OuterRef("revision__number"), retracted_at=None
)
GAPS = {
    "no_source": Part(_("No source"), Q(~Exists(_VOUCHING))),
    "no_writer": Part(
        _("No writer"), Q(revision__writer_id=None) & ~Q(revision__writer_type=ActorType.SYSTEM)
    ),
    "no_scope": Part(_("No scope"), Q(~Exists(Scope.objects.filter(id=OuterRef("scope"))))),
    "no_time": Part(_("No possible observation time"), Q(observed_at__gt=Now() + HOUR)),
    "no_kind": Part(_("No kind"), ~Q(kind__in=Kind.values)),
    "no_review": Part(_("No review or expiry date"), Q(review_at=None, expires_at=None)),
}
ANY_GAP = Q(*(gap.condition for gap in GAPS.values()), _connector=Q.OR)

SHARED = Q(memory__scope__subject=None)
STALE = Q(review_at__lte=Now())


def _conflicts() -> Rows:
    return conflicts.current().filter(visibility.SHOWN.q("memory__"), visibility.SHOWN.q("other__"))


FIGURES = [
    Figure(
        name="provenance",
        title=_("Provenance"),
        caption=_("of active memories have a source, writer, scope, time, kind and review date"),
        remedy=_(
            "Dates come from the policy, so give every kind a review or an expiry there. Any other "
            "gap means that rows were changed outside the application."
        ),
        metric="provenance_complete_ratio",
        rows=active_memories,
        time=("created_at", _("Written")),
        parts={ALL: Part(_("Active")), "complete": Part(_("Complete"), ~ANY_GAP), **GAPS},
        value=share("complete"),
        at_least=0.95,
    ),
    Figure(
        name="conflicts",
        title=_("Conflicts"),
        caption=_("pairs of memories disagree"),
        remedy=_("Settle those in shared memory from the inbox. People settle their own."),
        metric="conflicts_open",
        rows=_conflicts,
        time=("created_at", _("Opened")),
        oldest_first=True,
        parts={
            ALL: Part(_("Open")),
            "personal": Part(_("In a person’s memory"), ~SHARED),
            "shared": Part(_("In shared memory"), SHARED),
            "overdue": Part(
                _("Shared, and open for over a week"),
                SHARED & older("created_at", 7 * DAY),
                fault=True,
            ),
        },
        value=number(ALL),
    ),
    Figure(
        name="stale",
        title=_("Stale facts"),
        caption=_("of active memories are past their review date"),
        remedy=_(
            "Confirm or retire those that staff answer for, from the inbox. Let unused memories "
            "expire, under Retention."
        ),
        metric="memories_stale_ratio",
        rows=active_memories,
        time=("review_at", _("Review date")),
        oldest_first=True,
        parts={
            ALL: Part(_("Active")),
            "stale": Part(_("Stale"), STALE),
            "for_staff": Part(
                _("Stale, and for staff to review"), STALE & (WATCHED | Q(scope__subject=None))
            ),
        },
        value=share("stale"),
        at_most=0.2,
    ),
]
