"""My memory: looking at what is held."""

import uuid
from datetime import datetime, timedelta
from itertools import pairwise

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from memoryconsole.console.access import PersonRequest, person_page
from memoryconsole.console.forms import TABS, FilterForm
from memoryconsole.console.paging import has_many, latest, page_of, page_of_memories
from memoryconsole.gate.vocabulary import Kind, Reason, Trust
from memoryconsole.lib.counting import LIMIT, Tally, tally
from memoryconsole.memories import (
    about,
    audience,
    conflicts,
    consent,
    controls,
    queries,
    questions,
    visibility,
)
from memoryconsole.memories.delete import deletions
from memoryconsole.memories.models import Memory, Review, Revision
from memoryconsole.recall import log, profile
from memoryconsole.tenants import subjects

RECENT_USES = 5
QUESTIONS_SHOWN = 3
# How far back a first visit is told of deletions.
LATELY = timedelta(days=30)


@person_page.get
def memories(request: PersonRequest) -> HttpResponse:
    asked = FilterForm.read(request.GET)
    matching = queries.find_memories(
        request.actor, kind=asked["kind"], agent=asked["agent"], words=asked["q"]
    )
    matching = matching.filter(theme=asked["topic"]) if asked["topic"] else matching
    # Past a thousand, the tabs go without numbers, and the profile is of the latest.
    ids = latest(matching, request.person, LIMIT + 1) if has_many(request.person) else None
    recent, too_many = Q() if ids is None else Q(id__in=ids), len(ids or ()) > LIMIT
    counts = queries.count_by_status(matching.none() if too_many else matching.filter(recent))
    total = Tally(LIMIT + 1 if too_many else counts.total())
    shown = queries.having_status(matching, TABS[asked["show"]][1])
    page = page_of_memories(request, shown.prefetch_related("conflicts"), request.person)
    asking = list(questions.waiting(request.actor)[:QUESTIONS_SHOWN])
    sensitive = any(each.asked_because == Reason.TOPIC_NEEDS_OPT_IN for each in asking)
    front = not any(asked.values()) and page.number == 1
    disputes = list(conflicts.of_person(request.actor)[:QUESTIONS_SHOWN]) if front else []
    reached = visibility.reachable(request.actor)
    glance = profile.index(visibility.usable(reached).filter(recent)) if front else []
    read = {*page, *(question.memory for question in asking)}
    read |= {side for each in disputes for side in each.sides}
    queries.record_read(request.actor, read | {m for each in glance for m in each.memories})
    noted = list(about.open_to(request.person).order_by("-created_at")[:LIMIT]) if front else []
    queries.record_read(request.actor, noted)
    since = _last_visit(request)
    news = matching.filter(revision__created_at__gt=since, trust__lt=Trust.OWN) if since else None
    lately = since or timezone.now() - LATELY
    context = {
        "deleted": deletions.by_agent(request.person, lately) if front else [],
        "about": noted,
        "more_about": about.elsewhere(request.person).count() - len(noted) if front else 0,
        "conflicts": disputes,
        "profile": glance,
        "since": since,
        "news": tally(news) if news is not None and front else 0,
        "total": total,
        "asked": asked,
        "filtered": any(asked.values()),
        "page": page,
        "tabs": [
            (name, label, Tally(sum(counts[status] for status in of)) if of else total)
            for name, (label, of) in TABS.items()
        ],
        "questions": asking,
        "consent_wording": consent.wording(request.actor.tenant) if sensitive else "",
        "kinds": Kind.choices,
        "agents": audience.agents_of(request.person),
    }
    return render(request, "person/memories.html", context)


def _last_visit(request: PersonRequest) -> datetime | None:
    """Note this visit, and return the one before this session, so that news stays marked."""
    if "last_visit" not in request.session:
        visited_at = request.person.visited_at
        request.session["last_visit"] = visited_at and visited_at.isoformat()
    subjects.note_visit(request.person)
    noted = request.session["last_visit"]
    return datetime.fromisoformat(noted) if noted else None


@person_page.get
def memory(request: PersonRequest, id: uuid.UUID) -> HttpResponse:
    memory = queries.get_memory(request.actor, id)
    related = queries.related(request.actor, memory)
    uses = log.uses_of(memory)
    page = page_of(request, queries.history(request.actor, memory).order_by("-number"), 10)
    context = {
        "memory": memory,
        "related": related,
        "can_reinstate": controls.can_reinstate(memory),
        "readers": audience.readers_of(memory.scope),
        "uses": uses[:RECENT_USES],
        "use_count": uses.count(),
        "page": page,
        "history": _with_predecessors(memory, list(page)),
    }
    return render(request, "person/memory.html", context)


def _with_predecessors(memory: Memory, newest_first: list[Revision]) -> list[tuple[Revision, str]]:
    """Pair each version with the text that was live when it was written."""
    earlier = memory.revisions.filter(number__lt=newest_first[-1].number, review=Review.ACCEPTED)
    chain = [earlier.order_by("number").last(), *reversed(newest_first)]
    pairs, live = [], ""
    for previous, revision in pairwise(chain):
        if previous and previous.review == Review.ACCEPTED:
            live = previous.content
        if revision:
            pairs.append((revision, live))
    return pairs[::-1]


@person_page.get
def activity(request: PersonRequest) -> HttpResponse:
    recalls = log.with_results(log.visible_to(request.actor))
    only = FilterForm.read(request.GET)["memory"]
    page = page_of(request, recalls.filter(results__memory_id=only) if only else recalls, 15)
    entries = log.as_given(request.actor, page, visibility.visible_to(request.actor))
    return render(request, "person/activity.html", {"page": page, "entries": entries, "only": only})


@person_page.get
def deleted(request: PersonRequest) -> HttpResponse:
    page = page_of(request, deletions.events(request.person))
    context = {"page": page, "deletions": deletions.described(page)}
    return render(request, "person/deleted.html", context)
