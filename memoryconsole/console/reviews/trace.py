"""From an action to the memories behind it, and from a memory to all that it reached."""

import uuid

from django.forms import IntegerField
from django.http import HttpResponse
from django.shortcuts import render

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.console import sorting
from memoryconsole.console.access import Request, reviewer_page
from memoryconsole.console.forms import Checked
from memoryconsole.console.paging import page_of
from memoryconsole.console.reviews import forms
from memoryconsole.memories import queries, visibility
from memoryconsole.memories.models import Lineage
from memoryconsole.recall import actions, log
from memoryconsole.recall.models import AgentAction
from memoryconsole.reviews import inbox
from memoryconsole.tenants import keys
from memoryconsole.threads import queries as threads

SHOWN = 50


class VersionForm(Checked):
    version = IntegerField(required=False, min_value=1, max_value=2**31 - 1)


@reviewer_page.get
def action_list(request: Request) -> HttpResponse:
    asked = forms.ActionFilter.read(request.GET)
    filters = {"flagged": "flagged", "outcome": "outcome", "agent": "recall__agent__name"}
    found = actions.visible_to(request.actor).filter(
        **{filters[k]: v for k, v in asked.items() if v}
    )
    found, orders = sorting.ordered(request, found, sorting.BY_AGE)
    page = page_of(request, found)
    actions.record_read(request.actor, page)
    context = {
        "page": page,
        "orders": orders,
        "asked": asked,
        "outcomes": AgentAction.Outcome.values,
    }
    context["agents"] = keys.agents()
    return render(request, "reviews/actions.html", context)


@reviewer_page.get
def action(request: Request, id: uuid.UUID) -> HttpResponse:
    found, supplied = actions.explain(request.actor, id)
    return render(request, "reviews/action.html", {"action": found, "supplied": supplied})


@reviewer_page.get
def memory(request: Request, id: uuid.UUID) -> HttpResponse:
    found = queries.get_memory(request.actor, id)
    history = inbox.detailed().filter(memory=found).order_by("-number")
    number = VersionForm.read(request.GET)["version"] or found.version
    made = Lineage.objects.filter(input_memory=found).values("memory")
    derived = visibility.visible_to(request.actor).filter(id__in=made).order_by("-created_at")
    uses = log.uses_of(found, derived.values("id"))
    page = page_of(
        request, uses.select_related("recall__subject").prefetch_related("recall__actions")
    )
    # Even a shared memory's page names the people for whom it was recalled.
    trail.record_each(
        request.actor, Action.RECALL_READ, ((use.recall.subject_id, use.recall) for use in page)
    )
    revision = history.filter(number=number).first()
    links = Lineage.objects.filter(source__in=[revision.source_id] if revision else [], direct=True)
    inputs = visibility.visible_to(request.actor).filter(id__in=links.values("input_memory"))
    context = {
        "memory": found,
        "revision": revision or history.get(id=found.revision_id),
        "lost_version": None if revision else number,
        "versions": history[:SHOWN],
        "related": queries.related(request.actor, found),
        "inputs": inputs[:SHOWN],
        "threads": threads.for_staff(request.actor).filter(
            id__in=links.values("input_message__thread")
        ),
        "derived": derived[:SHOWN],
        "page": page,
    }
    queries.record_read(request.actor, [*inputs[:SHOWN], *derived[:SHOWN]])
    return render(request, "reviews/memory.html", context)
