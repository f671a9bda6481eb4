from collections.abc import Iterator

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from memoryconsole.console.access import Request, staff_page
from memoryconsole.console.reviews.forms import INBOX_TABS
from memoryconsole.console.staff import navigation, trends
from memoryconsole.health import readings
from memoryconsole.jobs import queue
from memoryconsole.lib.counting import Tally, tally
from memoryconsole.memories import queries, visibility
from memoryconsole.memories.models import HELD
from memoryconsole.privacy import findings, notices
from memoryconsole.privacy.models import PrivacySettings
from memoryconsole.recall.models import Recall
from memoryconsole.reviews import inbox
from memoryconsole.tenants import keys, members
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import REVIEWERS, Role, Subject

COUNTED_UP_TO = 10_000


def _waiting(actor: Actor) -> Iterator[tuple[StrOrPromise, Tally, str]]:
    """Yield each queue that this member's roles work on, with its length and its address."""
    if actor.has_role(*REVIEWERS):
        for tab, count in inbox.counts().items():
            yield INBOX_TABS[tab], count, reverse("inbox", query={"tab": tab})
    if actor.has_role(Role.PRIVACY_OFFICER):
        yield _("Privacy requests"), navigation.open_requests(), reverse("privacy")
        yield _("Emails that failed"), tally(notices.unsent()), reverse("privacy")
        yield _("Mentions to check"), tally(findings.waiting()), reverse("privacy_mentions")


def _first_steps(actor: Actor) -> list[tuple[str, bool, str]]:
    """Return each with whether it is done and where to do it, until an agent has recalled."""
    if not actor.has_role(Role.ADMIN) or Recall.objects.exists():
        return []
    return [
        (_("Connect an agent"), keys.agents_keys().exists(), "connect"),
        (_("Store a first memory"), visibility.shown().exists(), "connect"),
        (
            _("Invite a colleague to review with you"),
            members.with_role(actor.tenant, *Role).count() > 1,
            "members",
        ),
        (
            _("Say who answers for people’s data"),
            bool(PrivacySettings.current().contact),
            "privacy_settings",
        ),
        (_("Have your agent recall it"), False, "connect"),
    ]


@staff_page.get
def overview(request: Request) -> HttpResponse:
    shown = visibility.with_status(visibility.shown())
    held = queries.having_status(shown, HELD)
    in_use = visibility.shown().filter(visibility.IN_USE.q())
    context = {
        "people": tally(Subject.objects.filter(fenced_at=None, in_preview=False), COUNTED_UP_TO),
        "in_use": tally(in_use, COUNTED_UP_TO),
        "held": tally(held),
        "pending_jobs": queue.pending(),
        "report": readings.latest(request.actor.tenant),
        "waiting": [each for each in _waiting(request.actor) if each[1]],
        "trends": trends.read(),
        "steps": _first_steps(request.actor),
    }
    return render(request, "staff/overview.html", context)
