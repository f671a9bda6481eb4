"""One search over all that a member's roles let them open."""

import re
import uuid
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryconsole.console.access import AUDITORS, Request, staff_page
from memoryconsole.console.privacy.forms import SearchForm
from memoryconsole.console.sending import kept
from memoryconsole.console.staff.navigation import people_url
from memoryconsole.gate.vocabulary import Kind
from memoryconsole.memories import queries, visibility
from memoryconsole.memories.models import Revision
from memoryconsole.privacy import erasure, exports, requests
from memoryconsole.recall import actions
from memoryconsole.reviews import browsing
from memoryconsole.reviews.models import Operation
from memoryconsole.tenants import keys, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import REVIEWERS, Key, Member, Role
from memoryconsole.threads import queries as threads

FOUND = 8
# A whole id, or the start of one, as pages show it.
ID = re.compile(r"[0-9a-f]{8,32}")


class Group(NamedTuple):
    title: str
    # Each with its label and its address.
    found: list[tuple[str, str]]
    has_more: bool


def _by_id(text: str, field: str = "id") -> Q:
    if not ID.fullmatch(start := text.lower().replace("-", "")):
        return Q(pk=None)
    return Q(**{f"{field}__range": [uuid.UUID(start.ljust(32, end)) for end in "0f"]})


def _group(
    title: str,
    rows: QuerySet[Any],
    label: Callable[[Any], str],
    route: str | Callable[[uuid.UUID], str],
    audit: Callable[[list[Any]], None] | None = None,
) -> Group:
    found = list(rows[: FOUND + 1])
    if audit and found:
        audit(found[:FOUND])
    url = route if callable(route) else lambda id: reverse(route, args=[id])
    return Group(title, [(label(e), url(e.id)) for e in found[:FOUND]], len(found) > FOUND)


def _groups(actor: Actor, text: str) -> Iterator[Group]:
    by_id = _by_id(text)
    if actor.has_role(*AUDITORS):
        people = browsing.people(actor)
        yield _group(
            _("People"),
            people.filter(by_id | Q(id__in=subjects.matching(text).values("id"))),
            lambda each: " · ".join(dict.fromkeys([each.label, each.external_id])),
            lambda id: people_url(actor, id),
            lambda found: subjects.record_read(actor, found),
        )
    if actor.has_role(Role.PRIVACY_OFFICER):
        yield from _privacy(actor, text, by_id)
    if actor.has_role(*REVIEWERS):
        yield from _memory(actor, text, by_id)
    if actor.has_role(Role.ADMIN):
        owners = Key.objects.filter(by_id | Q(hint=text.lstrip("…"))).values("agent")
        agents = keys.agents().filter(by_id | Q(name__icontains=text) | Q(id__in=owners))
        yield _group(_("Agents"), agents, lambda each: each.name, "agent_log")
        members = Member.objects.filter(by_id | Q(user__email__icontains=text), tenant=actor.tenant)
        yield _group(_("Members"), members.exclude(roles=[]), lambda each: each.label, "member")


def _privacy(actor: Actor, text: str, by_id: Q) -> Iterator[Group]:
    asked_as = Q(particulars__name__icontains=text) | Q(particulars__email__icontains=text)
    theirs = Q(subject_id__in=subjects.matching(text).values("id"))
    yield _group(
        _("Requests"),
        requests.visible_to(actor).filter(by_id | asked_as | theirs),
        lambda each: f"{each.get_right_display()} {each.reference} · {each.get_state_display()}",
        "privacy_request",
        lambda found: requests.record_read(actor, found),
    )
    erasures = erasure.visible_to(actor).filter(by_id)
    yield _group(_("Erasures"), erasures, lambda each: each.reference, "privacy_erasure")
    yield _group(_("Exports"), exports.visible_to(actor).filter(by_id), _id, "privacy_export")


def _memory(actor: Actor, text: str, by_id: Q) -> Iterator[Group]:
    visible = visibility.visible_to(actor).order_by("-created_at")
    named = visible.filter(
        id__in=Revision.objects.filter(by_id | _by_id(text, "memory__id")).values("memory")
    )
    is_id, procedure = named.exists(), Q(kind=Kind.PROCEDURE)
    worded = named if is_id else queries.having_words(visible, text)
    # Only an admin may look through people's memories.
    others = worded if is_id or actor.has_role(Role.ADMIN) else worded.none()
    for title, rows, route in (
        (_("Procedures"), worded.filter(procedure), "procedure"),
        (_("Memories"), others.exclude(procedure), "trace"),
    ):
        yield _group(title, rows, _opening, route, lambda found: queries.record_read(actor, found))
    yield _group(
        _("Actions"),
        actions.visible_to(actor).filter(by_id | _by_id(text, "recall__id")),
        lambda each: each.name,
        "action",
        lambda found: actions.record_read(actor, found),
    )
    yield _group(_("Conversations"), threads.for_staff(actor).filter(by_id), _id, "thread")
    operations = Operation.objects.filter(by_id, subject__fenced_at=None)
    yield _group(_("Incidents"), operations, lambda each: each.get_type_display(), "operation")


def _id(row: Any) -> str:
    return str(row.id)


def _opening(memory: Any) -> str:
    return str(memory.path or memory.content[:200])


@staff_page.form
@kept.searches()
def search(request: Request) -> HttpResponse:
    text = SearchForm(request.asked).text().strip()
    groups = [each for each in _groups(request.actor, text) if each.found] if text else []
    return render(request, "staff/search.html", {"searched": text, "groups": groups})
