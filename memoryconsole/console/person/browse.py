"""My memory: one memory, and what assistants were given."""

import uuid
from itertools import pairwise
from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render

from memoryconsole.console.access import PersonRequest, person_page
from memoryconsole.console.forms import FilterForm
from memoryconsole.console.paging import page_of
from memoryconsole.console.person.home import asking
from memoryconsole.lib.errors import one
from memoryconsole.memories import (
    audience,
    conflicts,
    controls,
    queries,
    questions,
    visibility,
)
from memoryconsole.memories.delete import deletions
from memoryconsole.memories.models import Memory, Review, Revision
from memoryconsole.recall import log

RECENT_USES = 5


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
        "readers": audience.readers_of(memory.scope, own_names=True),
        "uses": uses[:RECENT_USES],
        "use_count": uses.count(),
        "page": page,
        "history": _with_predecessors(memory, list(page)),
        **asking(
            request,
            questions.waiting(request.actor).filter(memory=memory),
            conflicts.of_person(request.actor).filter(Q(memory=memory) | Q(other=memory)),
        ),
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
    given = log.as_given(request.actor, page, visibility.visible_to(request.actor))
    entries = [(recall, rows, len(rows) - _messages(rows)) for recall, rows in given]
    return render(request, "person/activity.html", {"page": page, "entries": entries, "only": only})


def _messages(rows: list[Any]) -> int:
    return sum(result.source_type == "message" for result, _memory, _text in rows)


@person_page.get
def behind(request: PersonRequest, id: uuid.UUID) -> HttpResponse:
    """Show the memories that one recall gave, to be corrected there."""
    recall = one(log.visible_to(request.actor), id=id)
    [(_recall, rows)] = log.as_given(request.actor, [recall], visibility.visible_to(request.actor))
    given = {memory: text for _result, memory, text in rows if memory}
    others = sum(not memory for _result, memory, _text in rows) - _messages(rows)
    context = {"recall": recall, "given": given.items(), "said": _messages(rows), "others": others}
    return render(request, "person/answer.html", context)


@person_page.get
def deleted(request: PersonRequest) -> HttpResponse:
    page = page_of(request, deletions.events(request.person))
    context = {"page": page, "deletions": deletions.described(page)}
    return render(request, "person/deleted.html", context)
