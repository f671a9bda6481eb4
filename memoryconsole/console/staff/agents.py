"""One agent's page: its keys, its grants, and what it has written and been given."""

import uuid
from datetime import timedelta

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.console.access import Request, admin_page
from memoryconsole.console.paging import page_of
from memoryconsole.gate.vocabulary import Outcome
from memoryconsole.lib.counting import tally
from memoryconsole.memories import queries, visibility
from memoryconsole.memories.models import Memory
from memoryconsole.recall import actions, log
from memoryconsole.recall.models import AgentAction
from memoryconsole.tenants import grants, keys, subjects
from memoryconsole.tenants.models import Agent

LATELY = timedelta(days=30)
KEYS_SHOWN = 20


@admin_page.get
def agent(request: Request, id: uuid.UUID) -> HttpResponse:
    found, since = get_object_or_404(Agent.objects.all(), id=id), timezone.now() - LATELY
    writes = trail.read(request.actor).filter(
        actor_id__in=found.keys.values("id"),
        action__in=[Action.MEMORY_WRITTEN, Action.MEMORY_CORRECTED],
    )
    outcome = request.GET.get("outcome") if request.GET.get("outcome") in Outcome.values else ""
    live = keys.live_keys().filter(agent=found)
    names = sorted(
        {name for each in live.values_list("scopes", flat=True).distinct() for name in each}
    )
    settings, recent = grants.Settings(found), writes.filter(created_at__gte=since)
    reported = actions.visible_to(request.actor).filter(recall__agent=found, created_at__gte=since)
    shown = live.filter(personal=False)[:KEYS_SHOWN]
    page = page_of(request, writes.filter(outcome=outcome) if outcome else writes, 50)
    ids = [] if request.actor.owes_reason else [id for each in page for id in each.object_ids[:1]]
    written: dict[object, Memory] = visibility.visible_to(request.actor).in_bulk(ids)
    queries.record_read(request.actor, written.values())
    context = {
        "agent": found,
        "keys": shown,
        "named": subjects.may_name(request.actor, (key.subject for key in shown)),
        "own_keys": tally(live.filter(personal=True)),
        "grants": [(name, settings.access(name).label) for name in names],
        "outcome": outcome,
        "outcomes": [(each, tally(recent.filter(outcome=each))) for each in Outcome.values],
        "written": tally(recent),
        "recalls": tally(log.all_shown().filter(agent=found, created_at__gte=since)),
        "actions": tally(reported),
        "failed": tally(reported.filter(outcome=AgentAction.Outcome.FAILURE)),
        "page": page,
        "writes": [(each, written.get(next(iter(each.object_ids), None))) for each in page],
    }
    return render(request, "staff/agent.html", context)
