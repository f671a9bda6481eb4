"""The list of people, and one page for each. A member sees what their roles allow."""

import uuid
from typing import Any

from django.db.models import Count, Max, OuterRef
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from memoryconsole.audit.models import Event
from memoryconsole.console import sorting
from memoryconsole.console.access import Request
from memoryconsole.console.administration.forms import Search
from memoryconsole.console.pages import render_form
from memoryconsole.console.paging import PAGE_SIZE, page_of, page_of_memories
from memoryconsole.console.privacy.forms import SearchForm
from memoryconsole.console.privacy.people import if_erased
from memoryconsole.console.sending import kept
from memoryconsole.gate.vocabulary import Topic
from memoryconsole.lib.counting import LIMIT, CountOf, Tally, tally
from memoryconsole.memories import about, audience, queries, visibility
from memoryconsole.memories.models import Memory
from memoryconsole.privacy import exports, recipients, requests
from memoryconsole.privacy.models import Erasure
from memoryconsole.privacy.models import Request as Case
from memoryconsole.recall import log
from memoryconsole.reviews import browsing
from memoryconsole.tenants import holds, subjects
from memoryconsole.tenants.models import REVIEWERS, Member, Role, Subject
from memoryconsole.threads import queries as threads

ORDERS = {
    "id": (_("Id"), "external_id"),
    "name": (_("Name"), "name external_id"),
    "newest": (_("Newest"), "-created_at id"),
}


@kept.searches()
def index(request: Request) -> HttpResponse:
    actor, text = request.actor, SearchForm(request.asked).text()
    found, orders = sorting.ordered(request, browsing.people(actor, text), ORDERS)
    page = page_of(request, found)
    held = holds.in_force().select_related("subject")
    held = held if actor.has_role(Role.PRIVACY_OFFICER) and not text else held.none()
    subjects.record_read(actor, {*page, *(hold.subject for hold in held)})
    theirs = Memory.objects.filter(visibility.NOT_HIDDEN.q(), scope__subject=OuterRef("pk"))
    size = CountOf(theirs.values("pk")[: LIMIT + 1])
    listed = Subject.objects.filter(id__in=[each.id for each in page], fenced_at=None)
    sizes = dict(listed.values_list("id", size))
    rows = [(each, Tally(sizes.get(each.id, 0))) for each in page]
    context = {"page": page, "rows": rows, "q": text, "orders": orders, "holds": held}
    return render(request, "staff/people.html", context)


def _memories(request: Request, subject: Subject, form: Search) -> dict[str, Any]:
    if not form.is_valid():
        return {}
    found = browsing.search(request.actor, person=subject, **form.cleaned_data)
    page = page_of_memories(request, found, subject)
    elsewhere = queries.having_words(about.elsewhere(subject), form.cleaned_data["words"])
    newest = list(elsewhere.order_by("-created_at")[:PAGE_SIZE])
    queries.record_read(request.actor, [*page, *newest])
    return {"page": page, "elsewhere": newest, "elsewhere_count": tally(elsewhere)}


def _conversations(request: Request, subject: Subject) -> dict[str, Any]:
    theirs = threads.live().filter(subject=subject).select_related("agent")
    theirs = theirs.filter(incognito=False) if not _is_officer(request) else theirs
    return {"page": page_of(request, theirs.order_by("-created_at"))}


def _use(request: Request, subject: Subject) -> dict[str, Any]:
    page = page_of(request, log.with_results(log.all_shown().filter(subject=subject)), 15)
    entries = log.as_given(request.actor, page, visibility.within_reach(request.actor))
    return {"page": page, "entries": entries, "agents": recipients.agents_of(subject.all_ids)}


def _consents(request: Request, subject: Subject) -> dict[str, Any]:
    page = page_of(request, subject.consents.order_by("-created_at"))
    return {"page": page, "consents": [(each, Topic(each.topic).label) for each in page]}


def _looks(request: Request, subject: Subject) -> dict[str, Any]:
    staff = Member.objects.filter(tenant=request.actor.tenant).select_related("user").in_bulk()
    events = Event.objects.filter(subject_id__in=subject.all_ids, actor_type="member")
    rows = events.values_list("actor_id").annotate(Count("id"), last=Max("created_at"))
    return {"looks": [(staff.get(id), *rest) for id, *rest in rows.order_by("-last")]}


TABS = {
    "": (_("Memories"), None),
    "conversations": (_("Conversations"), _conversations),
    "use": (_("Use by agents"), _use),
    "consents": (_("Consents"), _consents),
    "staff": (_("Seen by staff"), _looks),
}


def _is_officer(request: Request) -> bool:
    return request.actor.has_role(Role.PRIVACY_OFFICER)


def _privacy(request: Request, subject: Subject) -> dict[str, Any]:
    cases = list(requests.visible_to(request.actor).filter(subject_id=subject.id))
    to_rectify = (c for c in cases if c.is_open and c.right == Case.Right.RECTIFICATION)
    return {
        "cases": cases,
        "rectifying": next((case for case in to_rectify if case.identity), None),
        "holds": holds.in_force().filter(subject=subject),
        "exports": exports.visible_to(request.actor).filter(subject=subject)[:PAGE_SIZE],
        "erasure": Erasure.objects.filter(type=Erasure.Type.SUBJECT, subject_id=subject.id).first(),
    }


@kept.searches()
def person(request: Request, id: uuid.UUID) -> HttpResponse:
    if erased := _is_officer(request) and if_erased(request, id):
        return erased
    subject, form = browsing.get_person(request.actor, id), Search(request.asked)
    del form.fields["subject"]
    tab = request.GET.get("tab", "") if request.GET.get("tab") in TABS else ""
    read = TABS[tab][1]
    context = {
        "subject": subject,
        "is_officer": _is_officer(request),
        "is_reviewer": request.actor.has_role(*REVIEWERS),
        "tab": tab,
        "tabs": [(name, label) for name, (label, _read) in TABS.items()],
        "topics": [each.label for each in Topic if each in subject.topics],
        "limited": [e for e in audience.agents_of(subject) if not (e.may_learn and e.may_use)],
        **(read(request, subject) if read else _memories(request, subject, form)),
        **(_privacy(request, subject) if _is_officer(request) else {}),
    }
    return render_form(request, "staff/person.html", form, **context)
