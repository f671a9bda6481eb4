"""My memory: the list of what is remembered, by theme or as a search finds it."""

from datetime import datetime, timedelta
from typing import Any

from django.core.paginator import Page
from django.db.models import Case, Q, QuerySet, When
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.console.access import PersonRequest, person_page
from memoryconsole.console.forms import TABS, FilterForm
from memoryconsole.console.paging import has_many, latest, page_of, page_of_memories
from memoryconsole.gate.vocabulary import Kind, Reason, Trust
from memoryconsole.lib.counting import LIMIT, Tally, tally
from memoryconsole.memories import about, audience, conflicts, consent, queries, questions
from memoryconsole.memories.delete import deletions
from memoryconsole.memories.models import Conflict, Memory, Revision, Status
from memoryconsole.recall.lookup import Hits, look_up
from memoryconsole.tenants import subjects
from memoryconsole.text.themes import Theme

QUESTIONS_SHOWN = 10
PAST_LAST = Case(When(state=Status.ACTIVE, then=0), default=1)
# How far back a first visit is told of deletions.
LATELY = timedelta(days=30)


@person_page.get
def memories(request: PersonRequest) -> HttpResponse:
    asked = FilterForm.read(request.GET)
    matching = queries.find_memories(request.actor, kind=asked["kind"], agent=asked["agent"])
    matching = matching.filter(theme=asked["topic"]) if asked["topic"] else matching
    if hits := asked["q"] and look_up(matching, request.person, asked["q"]):
        matching = matching.filter(id__in=hits.worded + hits.near)
    # Past a thousand, the tabs go without numbers.
    ids = latest(matching, request.person, LIMIT + 1) if has_many(request.person) else None
    recent, too_many = Q() if ids is None else Q(id__in=ids), len(ids or ()) > LIMIT
    counts = queries.count_by_status(matching.none() if too_many else matching.filter(recent))
    total = Tally(LIMIT + 1 if too_many else counts.total())
    shown = queries.having_status(matching, TABS[asked["show"]][1]).prefetch_related("conflicts")
    page, groups = _found(request, shown, hits) if hits else _by_theme(request, shown)
    queries.record_read(request.actor, page)
    since = _last_visit(request)
    context = {
        "since": since,
        "total": total,
        "asked": asked,
        "filtered": any(asked.values()),
        "page": page,
        "groups": [each for each in groups if each[1]],
        "tabs": [
            (name, label, Tally(sum(counts[status] for status in of)) if of else total)
            for name, (label, of) in TABS.items()
        ],
        "themes": Theme.choices,
        "kinds": Kind.choices,
        "agents": audience.agents_of(request.person, own_names=True),
        **asking(request, questions.waiting(request.actor), conflicts.of_person(request.actor)),
    }
    if not any(asked.values()) and page.number == 1:
        context |= _notices(request, matching, since)
    return render(request, "person/memories.html", context)


def _by_theme(request: PersonRequest, shown: QuerySet[Memory]) -> tuple[Page[Any], list[Any]]:
    """Return a page, and its memories under their themes. Past a thousand, pages go by age."""
    if has_many(request.person):
        page = page_of_memories(request, shown, request.person)
        return page, [(_("Newest first"), list(page))]
    rank = Case(*(When(theme=theme, then=n) for n, theme in enumerate(Theme)))
    page = page_of(request, shown.order_by(rank, PAST_LAST, "-created_at", "-id"))
    return page, [(t.label, [m for m in page if (m.theme or Theme.OTHER) == t]) for t in Theme]


def _found(
    request: PersonRequest, shown: QuerySet[Memory], hits: Hits
) -> tuple[Page[Any], list[Any]]:
    rank = Case(*(When(id=id, then=n) for n, id in enumerate(hits.near, 1)), default=0)
    page = page_of(request, shown.annotate(rank=rank).order_by("rank", PAST_LAST, "-created_at"))
    return page, [
        (_("With these words"), [each for each in page if not each.rank]),
        (_("Closest in meaning"), [each for each in page if each.rank]),
    ]


def asking(
    request: PersonRequest, waiting: QuerySet[Revision], disputes: QuerySet[Conflict]
) -> dict[str, Any]:
    """Return the context for console/questions.html and console/conflicts.html."""
    first, disputed = list(waiting[:QUESTIONS_SHOWN]), list(disputes[:QUESTIONS_SHOWN])
    sides = (side for each in disputed for side in each.sides)
    queries.record_read(request.actor, {*(each.memory for each in first), *sides})
    sensitive = any(each.asked_because == Reason.TOPIC_NEEDS_OPT_IN for each in first)
    count = waiting.count() + disputes.count() if first or disputed else 0
    return {
        "questions": first,
        "conflicts": disputed,
        "question_count": count,
        "more_questions": count > len(first) + len(disputed),
        "consent_wording": consent.wording(request.actor.tenant) if sensitive else "",
    }


def _notices(
    request: PersonRequest, theirs: QuerySet[Memory], since: datetime | None
) -> dict[str, Any]:
    noted = list(about.open_to(request.person).order_by("-created_at")[:LIMIT])
    queries.record_read(request.actor, noted)
    news = since and tally(theirs.filter(revision__created_at__gt=since, trust__lt=Trust.OWN))
    return {
        "news": news,
        "deleted": deletions.by_agent(request.person, since or timezone.now() - LATELY),
        "about": noted,
        "more_about": about.elsewhere(request.person).count() - len(noted),
    }


def _last_visit(request: PersonRequest) -> datetime | None:
    """Note this visit, and return the one before this session, so that news stays marked."""
    if "last_visit" not in request.session:
        visited_at = request.person.visited_at
        request.session["last_visit"] = visited_at and visited_at.isoformat()
    subjects.note(request.person, visited_at=timezone.now())
    noted = request.session["last_visit"]
    return datetime.fromisoformat(noted) if noted else None
