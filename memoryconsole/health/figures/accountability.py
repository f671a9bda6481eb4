"""Whether what should go has gone, and what agents did can be explained."""

from django.db.models import Case, Exists, OuterRef, Q, Value, When
from django.utils.translation import gettext_lazy as _

from memoryconsole.health.figure import ALL, DAY, HOUR, Figure, Part, Rows, oldest, share
from memoryconsole.health.filters import older, within
from memoryconsole.jobs import kinds
from memoryconsole.jobs.models import Job
from memoryconsole.memories import visibility
from memoryconsole.memories.models import Memory, Revision
from memoryconsole.privacy import retention
from memoryconsole.privacy.models import Erasure, PrivacySettings
from memoryconsole.recall.models import AgentAction, Result, Use
from memoryconsole.tenants.isolation import current_tenant_id
from memoryconsole.tenants.models import Subject
from memoryconsole.threads.models import Message, Thread


def _expired() -> Rows:
    grace = PrivacySettings.current().grace_days * DAY
    expired: Rows = retention.expired().annotate(
        due=older("since", grace), overdue=older("since", grace + HOUR)
    )
    return expired


def _erasures() -> Rows:
    """Return erasures with their `standing`. Verified ones are rechecked, in case of a restore."""
    person = Exists(Subject.objects.filter(id=OuterRef("subject_id")))
    back = (
        (Q(type=Erasure.Type.SUBJECT) & person)
        | Exists(Memory.objects.filter(id=OuterRef("object_id")))
        | Exists(Thread.objects.filter(id=OuterRef("object_id")))
    )
    jobs = Job.objects.filter(tenant_id=current_tenant_id(), kind=kinds.ERASE)
    under_way = Exists(jobs.filter(within("due_at", HOUR), object_id=OuterRef("pk")))
    done, running = Q(state=Erasure.State.DONE), Q(state=Erasure.State.RUNNING)
    standing = Case(
        When(done & back, then=Value("back")),
        When(done, then=Value("verified")),
        When(running & under_way, then=Value("running")),
        When(running, then=Value("stalled")),
        When(state=Erasure.State.FAILED, then=Value("failed")),
        default=Value("held"),
    )
    return Erasure.objects.annotate(standing=standing)


def _actions() -> Rows:
    uses = Use.objects.filter(action=OuterRef("pk"))
    logged = Result.objects.filter(
        recall=OuterRef("action__recall"),
        memory_id=OuterRef("memory_id"),
        version=OuterRef("version"),
    )
    version = Revision.objects.filter(
        visibility.NOT_HIDDEN.q("memory__"),
        memory=OuterRef("memory_id"),
        number=OuterRef("version"),
    )
    message = Message.objects.filter(id=OuterRef("memory_id"))
    actions = AgentAction.objects.filter(
        within("created_at", 30 * DAY), recall__subject__fenced_at=None
    )
    return actions.annotate(
        unlogged=Exists(uses.filter(~Exists(logged))),
        textless=Exists(uses.filter(~Exists(version), ~Exists(message))),
    )


FIGURES = [
    Figure(
        name="expiry",
        title=_("Expiry to removal"),
        caption=_("since the oldest memory that is still stored expired"),
        remedy=_(
            "An expired memory is never recalled, and a sweep removes it once the grace period "
            "ends. The sweep is behind: look at the queues."
        ),
        metric="expired_oldest_seconds",
        rows=_expired,
        time=("since", _("Expired")),
        oldest_first=True,
        parts={
            ALL: Part(_("Expired, and still stored")),
            "in_grace": Part(_("In the grace period"), Q(due=False)),
            "due": Part(_("Due for removal"), Q(due=True, overdue=False)),
            "overdue": Part(_("Overdue by an hour or more"), Q(overdue=True), fault=True),
        },
        value=oldest("since"),
    ),
    Figure(
        name="erasures",
        title=_("Erasures"),
        caption=_("are verified in every store"),
        remedy=_(
            "A privacy officer can see which store still holds rows, and try again. If erased data "
            "is back, tell the operator at once."
        ),
        metric="erasures_verified_ratio",
        rows=_erasures,
        time=("created_at", _("Started")),
        parts={
            ALL: Part(_("Erasures")),
            "verified": Part(_("Verified"), Q(standing="verified")),
            "running": Part(_("Under way"), Q(standing="running")),
            "held": Part(_("Waiting for a hold or a request"), Q(standing="held")),
            "stalled": Part(_("Unfinished after an hour"), Q(standing="stalled"), fault=True),
            "failed": Part(_("Not verified"), Q(standing="failed"), fault=True),
            "back": Part(_("Erased, but back"), Q(standing="back"), fault=True),
        },
        value=share("verified", of=("verified", "stalled", "failed", "back")),
        at_least=1,
    ),
    Figure(
        name="actions",
        title=_("Consequential actions"),
        caption=_("of those in the last 30 days can be traced to the very text recalled"),
        remedy=_(
            "Keep old versions for longer, under Retention. What a person deleted stays deleted. A "
            "gap in the recall log means that it was changed outside the application."
        ),
        metric="actions_reconstructable_ratio",
        rows=_actions,
        time=("created_at", _("Reported")),
        parts={
            ALL: Part(_("Reported")),
            "complete": Part(_("Reconstructable"), Q(unlogged=False, textless=False)),
            "textless": Part(_("Text since deleted"), Q(textless=True)),
            "unlogged": Part(_("Missing from the recall log"), Q(unlogged=True), fault=True),
            "unverified": Part(_("Not verified by the agent"), Q(flagged=True)),
        },
        value=share("complete"),
        at_least=0.9,
    ),
]
