"""The staff's sidebar: which pages each role has, and how much waits on each."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from memoryconsole.console.access import AUDITORS, Request
from memoryconsole.lib.counting import Tally, tally
from memoryconsole.privacy import findings
from memoryconsole.privacy.models import Request as Case
from memoryconsole.reviews import inbox
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import REVIEWERS, Role

ADMINS, OFFICERS = [Role.ADMIN], [Role.PRIVACY_OFFICER]


class Entry(NamedTuple):
    label: StrOrPromise
    route: str
    roles: Collection[Role]
    # The other addresses under /staff/ that belong to it. The longest that fits decides.
    also: str = ""
    waiting: Callable[[], Tally] | None = None


class Link(NamedTuple):
    label: StrOrPromise
    href: str
    waiting: Tally | None
    is_current: bool


def _in_inbox() -> Tally:
    return Tally(sum(each + each.more for each in inbox.counts().values()))


def open_requests() -> Tally:
    return tally(Case.objects.filter(state=Case.State.OPEN))


GROUPS: dict[StrOrPromise, list[Entry]] = {
    "": [Entry(_("Overview"), "overview", Role)],
    _("Review"): [
        Entry(_("Inbox"), "inbox", REVIEWERS, waiting=_in_inbox),
        Entry(_("Procedures"), "procedures", REVIEWERS, "versions"),
        Entry(_("Actions"), "actions", REVIEWERS),
        Entry(_("Incidents"), "incidents", REVIEWERS, "operations"),
    ],
    _("Memory"): [
        Entry(_("People"), "people", AUDITORS, "privacy/people privacy/holds privacy/objection"),
        Entry(_("Memories"), "browse", ADMINS, "memories"),
        Entry(_("Conversations"), "threads", REVIEWERS),
        Entry(_("Learning"), "learning", REVIEWERS),
        Entry(_("Imports"), "imports", ADMINS),
    ],
    _("Privacy"): [
        Entry(_("Requests"), "privacy", OFFICERS, waiting=open_requests),
        Entry(_("Mentions"), "privacy_mentions", OFFICERS, "", lambda: tally(findings.waiting())),
        Entry(_("Erasures"), "privacy_erasures", OFFICERS),
        Entry(_("Retention"), "privacy_retention", AUDITORS),
        Entry(_("Privacy settings"), "privacy_settings", AUDITORS),
    ],
    _("Operations"): [
        Entry(_("Agents"), "agents", ADMINS),
        Entry(_("Recall"), "evaluation:debugger", REVIEWERS, "evaluation"),
        Entry(_("Health"), "health", Role),
        Entry(_("Audit"), "audit", AUDITORS),
        Entry(
            _("Settings"), "connect", ADMINS, "members scopes policy webhooks sign-in organisation"
        ),
    ],
}


def people_url(actor: Actor, *person_id: object) -> str:
    """Return the address of the list of people, or of one. Each role has its own, for one page."""
    routes = (
        ("people", "browse_person")
        if actor.has_role(Role.ADMIN)
        else ("privacy_people", "privacy_person")
    )
    return reverse(routes[bool(person_id)], args=person_id)


def groups(request: Request) -> list[tuple[StrOrPromise, list[Link]]]:
    actor = request.actor
    theirs = [each for group in GROUPS.values() for each in group if actor.has_role(*each.roles)]

    def fit(entry: Entry) -> int:
        starts = [reverse(entry.route), *(f"{reverse('overview')}/{e}" for e in entry.also.split())]
        if entry.route == "overview":
            return int(request.path == starts[0])
        return max(len(each) * request.path.startswith(each) for each in starts)

    def link(entry: Entry) -> Link:
        href = people_url(actor) if entry.route == "people" else reverse(entry.route)
        is_current = 0 < fit(entry) == best
        return Link(entry.label, href, entry.waiting and entry.waiting(), is_current)

    best = max(map(fit, theirs))
    listed = ((name, [link(e) for e in group if e in theirs]) for name, group in GROUPS.items())
    return [each for each in listed if each[1]]
