from collections.abc import Iterator

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from memoryconsole.console.access import Request, staff_page
from memoryconsole.console.reviews.forms import INBOX_TABS
from memoryconsole.health import readings
from memoryconsole.jobs import queue
from memoryconsole.lib.counting import Tally, tally
from memoryconsole.memories import visibility
from memoryconsole.memories.models import HELD
from memoryconsole.privacy import findings, requests
from memoryconsole.privacy.models import Request as Case
from memoryconsole.reviews import inbox
from memoryconsole.tenants import keys
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import REVIEWERS, Role, Subject

COUNTED_UP_TO = 10_000


def _waiting(actor: Actor) -> Iterator[tuple[StrOrPromise, Tally, str]]:
    """Yield each queue that this member's roles work on, with its length and its address."""
    if actor.has_role(*REVIEWERS):
        for tab, count in inbox.counts().items():
            yield INBOX_TABS[tab], count, reverse("inbox", query={"tab": tab})
    if actor.has_role(Role.PRIVACY_OFFICER):
        still_open = requests.visible_to(actor).filter(state=Case.State.OPEN)
        yield _("Privacy requests"), tally(still_open), reverse("privacy")
        yield _("Mentions to check"), tally(findings.waiting()), reverse("privacy_mentions")


@staff_page.get
def overview(request: Request) -> HttpResponse:
    shown = visibility.with_status(visibility.shown())
    # The states say nothing that the status does not, but they lead to indexes.
    held = shown.filter(Q(status__in=HELD), state__in=HELD, revision__review__in=HELD)
    in_use = visibility.shown().filter(visibility.IN_USE.q())
    context = {
        "people": tally(Subject.objects.filter(fenced_at=None), COUNTED_UP_TO),
        "in_use": tally(in_use, COUNTED_UP_TO),
        "held": tally(held),
        "pending_jobs": queue.pending(),
        "report": readings.latest(request.actor.tenant),
        "waiting": [each for each in _waiting(request.actor) if each[1]],
        "unconnected": request.actor.has_role(Role.ADMIN) and not keys.agents_keys().exists(),
    }
    return render(request, "reviews/overview.html", context)
