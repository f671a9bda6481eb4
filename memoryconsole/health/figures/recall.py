"""Whether recall gives the right text, and to the right caller only."""

from datetime import timedelta

from django.db.models import Case, DurationField, Exists, F, Max, OuterRef, Q, Subquery, When
from django.db.models.functions import Coalesce, Now
from django.utils.translation import gettext_lazy as _

from memoryconsole.evaluation import models as evaluation
from memoryconsole.gate.vocabulary import Kind
from memoryconsole.health.figure import ALL, DAY, Counts, Figure, Part, Rows, number, share
from memoryconsole.health.filters import within
from memoryconsole.health.models import WallCheck
from memoryconsole.memories.lineage import CAME_FROM
from memoryconsole.memories.models import Lineage, Review, Revision, Status
from memoryconsole.recall.models import Result
from memoryconsole.text.blanks import FOR_GOOD

# A recall that began before a correction committed may still end after it.
IN_FLIGHT = timedelta(seconds=10)

Found = WallCheck.Outcome
Verdict = evaluation.Result.State


def _corrections() -> Rows:
    """Return recent corrections. `lag` runs to the old text's last recall, or now if in reach."""
    # Not procedures, whose rollout gives the version before on purpose.
    edits = Revision.objects.filter(number__gt=1, review=Review.ACCEPTED).exclude(
        kind=Kind.PROCEDURE
    )
    recent = edits.annotate(live_at=Coalesce("decided_at", "created_at")).filter(
        within("live_at", DAY), memory__state=Status.ACTIVE
    )
    # Only the last edit, since it may have brought an earlier text back.
    later = edits.filter(memory=OuterRef("memory"), number__gt=OuterRef("number"))

    def outer(column: str) -> OuterRef:
        return OuterRef(OuterRef(column))

    earlier = Revision.objects.filter(memory=outer("memory"), number__lt=outer("number"))
    old = earlier.exclude(digest=outer("digest")).values("number")
    still_live = Q(memory__revision__number__lt=F("number")) & ~Q(
        memory__revision__digest=F("digest")
    )
    repeating = Lineage.objects.filter(
        input_memory=OuterRef("memory"),
        input_version__in=old,
        binding=True,
        memory__state=Status.ACTIVE,
    )
    said = Lineage.objects.filter(
        CAME_FROM,
        memory=OuterRef("memory"),
        source__version__in=old,
        input_message__withdrawn=False,
    )
    for cause in FOR_GOOD:
        said = said.exclude(input_message__blanks__contains=[{"cause": cause}])
    given = Result.objects.filter(
        memory_id=OuterRef("memory"), version__in=old, recall__created_at__gt=OuterRef("live_at")
    )
    last_given = Subquery(given.order_by("-recall__created_at").values("recall__created_at")[:1])
    until = Case(When(reachable=True, then=Now()), default=Coalesce(last_given, "live_at"))
    return (
        recent.filter(~Exists(later))
        .annotate(reachable=still_live | Exists(repeating) | Exists(said))
        .annotate(lag=Coalesce(until - F("live_at"), timedelta(), output_field=DurationField()))
    )


def _longest_lag(rows: Rows, counts: Counts) -> float | None:
    longest: timedelta | None = rows.aggregate(longest=Max("lag"))["longest"]
    return None if longest is None else longest.total_seconds()


def _failing_walls(rows: Rows, counts: Counts) -> float | None:
    return number("breached", "unproven")(rows, counts) if counts[ALL] else None


def _last_results() -> Rows:
    finished = evaluation.Run.objects.exclude(finished_at=None).order_by("-created_at")
    results = evaluation.Result.objects.filter(run=Subquery(finished.values("id")[:1]))
    return results.annotate(finished_at=F("run__finished_at"))


FIGURES = [
    Figure(
        name="isolation",
        title=_("Isolation"),
        caption=_("of the probe’s checks fail"),
        remedy=_(
            "Treat this as an incident, and tell the operator at once. The check that failed names "
            "the tables or the recalls."
        ),
        metric="isolation_checks_failing",
        rows=WallCheck.objects.all,
        time=("checked_at", _("Checked")),
        parts={
            ALL: Part(_("Checks")),
            "held": Part(_("Passed"), Q(outcome=Found.HELD)),
            "breached": Part(_("Breached"), Q(outcome=Found.BREACHED), fault=True),
            "unproven": Part(_("Could not be checked"), Q(outcome=Found.UNPROVEN), fault=True),
        },
        value=_failing_walls,
    ),
    Figure(
        name="corrections",
        title=_("Corrections"),
        caption=_("at most, in the last day, until recall gave only the new text"),
        remedy=_(
            "A correction should hold for the very next recall. Pause or delete what still repeats "
            "the old text, and tell the operator."
        ),
        metric="correction_lag_seconds",
        rows=_corrections,
        time=("live_at", _("Corrected")),
        parts={
            ALL: Part(_("Corrected memories")),
            "at_once": Part(_("Took effect at once"), Q(lag=timedelta())),
            "late": Part(
                _("Old text recalled afterwards"), Q(reachable=False, lag__gt=timedelta())
            ),
            "reachable": Part(_("Old text still within reach"), Q(reachable=True), fault=True),
        },
        value=_longest_lag,
        at_most=IN_FLIGHT.total_seconds(),
    ),
    Figure(
        name="evaluation",
        title=_("Evaluation"),
        caption=_("of the cases passed in the latest run"),
        remedy=_("Open a case that failed. The debugger says why a memory did not come back."),
        metric="evaluation_passed_ratio",
        rows=_last_results,
        time=("finished_at", _("Run")),
        parts={
            ALL: Part(_("Cases")),
            "passed": Part(_("Passed"), Q(state=Verdict.PASSED)),
            "failed": Part(_("Failed"), Q(state=Verdict.FAILED)),
            "skipped": Part(_("Skipped"), ~Q(state__in=[Verdict.PASSED, Verdict.FAILED])),
        },
        value=share("passed", of=("passed", "failed")),
        at_least=0.8,
    ),
]
