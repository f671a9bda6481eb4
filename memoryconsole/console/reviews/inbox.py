"""The inbox, and the decisions that are made from it."""

import uuid
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryconsole.console.access import Request, reviewer_page
from memoryconsole.console.forms import Settlement
from memoryconsole.console.pages import posted, render_form, reporting
from memoryconsole.console.paging import page_of, page_of_list
from memoryconsole.console.reviews import forms
from memoryconsole.gate import disguises
from memoryconsole.gate.vocabulary import Kind, SourceType
from memoryconsole.memories import audience, conflicts, queries
from memoryconsole.reviews import decisions, inbox
from memoryconsole.tenants.models import Agent


def _to_tab(tab: str) -> HttpResponse:
    return redirect(reverse("inbox", query={"tab": tab}))


@reviewer_page.get
def index(request: Request) -> HttpResponse:
    asked = forms.InboxFilter.read(request.GET)
    tab, counts = asked["tab"] or "held", inbox.counts()
    context: dict[str, Any] = {
        "tab": tab,
        "tabs": [(name, label, counts[name]) for name, label in forms.INBOX_TABS.items()],
        "asked": asked,
        "sources": SourceType.values,
        "agents": Agent.objects.order_by("name"),
    }
    if tab in ("held", "procedures"):
        revisions = inbox.held() if tab == "held" else inbox.procedures()
        if asked["source"]:
            revisions = revisions.filter(source__type=asked["source"])
        if asked["agent"]:
            revisions = revisions.filter(agent__name=asked["agent"])
        page = page_of_list(request, inbox.groups(revisions))
        firsts = inbox.detailed().in_bulk([group["ids"][0] for group in page])
        context["groups"] = [
            (firsts[g["ids"][0]], g["count"]) for g in page if g["ids"][0] in firsts
        ]
        shown = [revision.memory for revision in firsts.values()]
    elif tab == "conflicts":
        page = page_of(request, conflicts.shared())
        shown = [side for conflict in page for side in (conflict.memory, conflict.other)]
    else:
        page = page_of(request, inbox.due() if tab == "due" else inbox.alerts())
        shown = list(page) if tab == "due" else []
    queries.record_read(request.actor, shown)
    return render(request, "reviews/inbox.html", context | {"page": page})


@reviewer_page.post
def decide(request: Request) -> HttpResponse:
    asked = forms.Decision.read(request.POST)
    actor, ids, action = request.actor, asked["id"], asked["action"]
    if not ids:
        messages.error(request, _("Choose at least one item first."))
    elif action == "release":
        with reporting(request, _("Released.")):
            decisions.release(actor, ids, with_group=asked["group"], rule=bool(asked["rule"]))
    elif action == "reject":
        with reporting(request, _("Rejected.")):
            decisions.reject(
                actor, ids, reason=asked["reason"], with_group=asked["group"], rule=asked["rule"]
            )
    elif action == "keep":
        with reporting(request, _("Confirmed until the next review.")):
            decisions.keep(actor, ids)
    elif action == "retire":
        with reporting(request, _("Retired.")):
            decisions.retire(actor, ids)
    return _to_tab("due" if action in ("keep", "retire") else "held")


@reviewer_page.form
def item(request: Request, id: uuid.UUID) -> HttpResponse:
    revision = inbox.get_revision(request.actor, id)
    if revision.kind == Kind.PROCEDURE:
        return redirect("procedure", revision.memory_id)
    # A reviewer cannot edit what they cannot see, so the invisible characters are left out.
    visible = "".join(piece for piece, _note in disguises.reveal(revision.content))
    form = forms.EditForm(posted(request), initial={"content": visible})
    if form.is_valid():
        with reporting(request, _("Released as you wrote it."), form):
            decisions.edit_and_release(request.actor, id, form.cleaned_data["content"])
            return _to_tab("held")
    context = {
        "revision": revision,
        "others": inbox.group_of(revision).exclude(id=id).count(),
        "readers": audience.readers_of(revision.memory.scope),
        "similar": inbox.similar(request.actor, revision),
    }
    return render_form(request, "reviews/item.html", form, **context)


@reviewer_page.post
def settle(request: Request, id: uuid.UUID) -> HttpResponse:
    with reporting(request, _("Settled.")):
        conflicts.settle(request.actor, id, **Settlement.read(request.POST))
    return _to_tab("conflicts")


@reviewer_page.post
def dismiss(request: Request, id: uuid.UUID) -> HttpResponse:
    decisions.dismiss_alert(request.actor, id)
    return _to_tab("alerts")
