"""From an action to the memories behind it, and from a memory to all that it reached."""

import uuid

from django.http import HttpResponse
from django.shortcuts import render

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.console.access import Request, reviewer_page
from memoryconsole.console.paging import page_of
from memoryconsole.memories import queries
from memoryconsole.recall import actions, log


@reviewer_page.get
def action_list(request: Request) -> HttpResponse:
    found, flagged = actions.visible_to(request.actor), bool(request.GET.get("flagged"))
    page = page_of(request, found.filter(flagged=True) if flagged else found)
    actions.record_read(request.actor, page)
    return render(request, "reviews/actions.html", {"page": page, "flagged": flagged})


@reviewer_page.get
def action(request: Request, id: uuid.UUID) -> HttpResponse:
    found, supplied = actions.explain(request.actor, id)
    return render(request, "reviews/action.html", {"action": found, "supplied": supplied})


@reviewer_page.get
def memory(request: Request, id: uuid.UUID) -> HttpResponse:
    found = queries.get_memory(request.actor, id)
    uses = log.uses_of(found).select_related("recall__subject").prefetch_related("recall__actions")
    page = page_of(request, uses)
    # Even a shared memory's page names the people for whom it was recalled.
    trail.record_each(
        request.actor, Action.RECALL_READ, ((use.recall.subject_id, use.recall) for use in page)
    )
    return render(request, "reviews/memory.html", {"memory": found, "page": page})
