"""The inbox: the list of what waits, beside the item that is open."""

import uuid
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryconsole.console import sorting
from memoryconsole.console.access import Request, reviewer_page
from memoryconsole.console.pages import posted, render_form, reporting
from memoryconsole.console.paging import page_of, page_of_list
from memoryconsole.console.reviews import deciding, forms
from memoryconsole.gate import disguises
from memoryconsole.gate.vocabulary import Kind, SourceType
from memoryconsole.lib.errors import NotFound
from memoryconsole.memories import approval, audience, conflicts, queries
from memoryconsole.memories.models import Revision, Rule
from memoryconsole.reviews import inbox
from memoryconsole.tenants import keys

ORDERS = {
    "oldest": (_("Oldest"), "oldest group"),
    "newest": (_("Newest"), "-oldest group"),
    "alike": (_("Most alike"), "-count oldest group"),
}


@reviewer_page.form
def index(request: Request, id: uuid.UUID | None = None) -> HttpResponse:
    """Show a tab's list. The item that is open is the one named, or else the first."""
    asked = forms.InboxFilter.read(request.GET)
    try:
        revision = inbox.get_revision(request.actor, id) if id else None
    except NotFound:
        messages.warning(request, deciding.GONE)
        return redirect(reverse("inbox", query=deciding.place(request)))
    tab, counts = asked["tab"] or "held", inbox.counts()
    if revision:
        tab = "procedures" if revision.kind == Kind.PROCEDURE else "held"
    context: dict[str, Any] = {
        "tab": tab,
        "tabs": [(name, label, counts.get(name)) for name, label in forms.INBOX_TABS.items()],
        "asked": asked,
        "place": "?" + (deciding.place(request, tab=tab)).urlencode(),
        "as_of": timezone.now().isoformat(),
        "is_named": bool(id),
        **deciding.last_decision(request),
    }
    if tab not in ("held", "procedures"):
        return _render(request, None, context | _others(request, tab))
    shown = inbox.narrowed(
        inbox.held() if tab == "held" else inbox.procedures(),
        source=asked["source"],
        agent=asked["agent"],
    )
    context |= _list(request, shown)
    firsts = [each for each, _count in context["groups"]]
    if (revision := revision or next(iter(firsts), None)) is None:
        return _render(request, None, context)
    # A reviewer cannot edit what they cannot see, so the invisible characters are left out.
    visible = "".join(piece for piece, _note in disguises.reveal(revision.content))
    form = forms.EditForm(posted(request) if id else None, initial={"content": visible})
    if form.is_valid():
        with reporting(request, form=form):
            return deciding.edit_and_release(request, revision, **form.cleaned_data)
    return _render(request, form, context | _item(request, revision, shown, firsts))


def _render(request: Request, form: Any, context: dict[str, Any]) -> HttpResponse:
    return render_form(request, "reviews/inbox.html", form or forms.EditForm(), **context)


def _list(request: Request, shown: QuerySet[Revision]) -> dict[str, Any]:
    rows, orders = sorting.ordered(request, inbox.groups(shown), ORDERS)
    page = page_of_list(request, rows)
    firsts = inbox.detailed().in_bulk([group["ids"][0] for group in page])
    queries.record_read(request.actor, [each.memory for each in firsts.values()])
    return {
        "page": page,
        "orders": orders,
        "groups": [(firsts[g["ids"][0]], g["count"]) for g in page if g["ids"][0] in firsts],
        "sources": SourceType.values,
        "agents": keys.agents(),
    }


def _item(
    request: Request, revision: Revision, shown: QuerySet[Revision], listed: list[Revision]
) -> dict[str, Any]:
    groups = [each.group for each in listed]
    after = listed[groups.index(revision.group) + 1 :] if revision.group in groups else []
    alike = shown.filter(group=revision.group).exclude(id=revision.id)
    decidable = revision.waiting and revision.kind != Kind.PROCEDURE
    return {
        "revision": revision,
        "following": next(iter(after), None),
        "others": alike.count(),
        "other_agents": alike.order_by().values_list("agent__name", flat=True).distinct()[:10],
        "obstacle": decidable and approval.obstacle(revision.memory, revision),
        "readers": audience.readers_of(revision.memory.scope),
        "similar": inbox.similar(request.actor, revision),
    }


def _others(request: Request, tab: str) -> dict[str, Any]:
    rules = Rule.objects.select_related("author__user").order_by("-created_at")
    rows: Any = {"conflicts": conflicts.shared(), "due": inbox.due(), "alerts": inbox.alerts()}
    page = page_of(request, rows.get(tab, rules))
    if tab == "conflicts":
        queries.record_read(request.actor, [s for each in page for s in (each.memory, each.other)])
    elif tab == "due":
        queries.record_read(request.actor, page)
    return {"page": page}
