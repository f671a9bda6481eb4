"""Where a thread's tokens go. These pages show sizes, and never what was said."""

import uuid

from django.db.models import Q, Sum
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext_lazy as _

from memoryconsole.console.access import Request, reviewer_page
from memoryconsole.console.learning import charts
from memoryconsole.console.paging import page_of
from memoryconsole.threads import queries
from memoryconsole.threads.models import Role, Thread

TURNS = 100
SPEAKERS = {
    _("The person"): [Role.USER],
    _("The assistant"): [Role.ASSISTANT],
    _("Tool results"): [Role.TOOL],
    _("Other"): [Role.SYSTEM, Role.DEVELOPER, Role.OTHER],
}
COMPONENTS = {
    "turns": _("Turns"),
    "memory": _("Memory"),
    "tool_results": _("Tool results"),
    "instructions": _("Instructions"),
    "summary": _("Summary"),
    "state": _("State"),
}


@reviewer_page.get
def index(request: Request) -> HttpResponse:
    page = page_of(request, queries.for_staff(request.actor).order_by("-created_at"))
    queries.record_read(request.actor, page)
    return render(request, "learning/threads.html", {"page": page})


@reviewer_page.get
def detail(request: Request, id: uuid.UUID) -> HttpResponse:
    thread = get_object_or_404(queries.for_staff(request.actor), id=id)
    queries.record_read(request.actor, [thread])
    added = _added(thread)
    bursts = charts.bursts(added.bars)
    for bar in bursts:
        bar.marks.append(_("Burst"))
    context = {
        "thread": thread,
        "added": added,
        "sent": _sent(thread),
        "bursts": [(bar, added.series[bar.tokens.index(max(bar.tokens))]) for bar in bursts],
        "saved": thread.builds.aggregate(saved=Sum("saved", default=0))["saved"],
        "passes": thread.passes.order_by("-created_at")[:10],
    }
    return render(request, "learning/thread.html", context)


def _added(thread: Thread) -> charts.Chart:
    sums = {
        f"by_{at}": Sum("tokens", filter=Q(role__in=roles), default=0)
        for at, roles in enumerate(SPEAKERS.values())
    }
    latest = thread.messages.filter(turn__gt=max(thread.turns - TURNS, 0)).order_by("turn")
    rows = latest.values_list("turn").annotate(**sums)
    return charts.Chart(list(SPEAKERS), [charts.Bar(turn, tokens) for turn, *tokens in rows])


def _sent(thread: Thread) -> charts.Chart:
    """Chart the last context that was built in each turn."""
    latest = thread.builds.order_by("-turn", "-created_at").distinct("turn")[:TURNS]
    bars = []
    for build in reversed(list(latest)):
        marks = {_("Trimmed"): build.trimmed_turns, _("Summarised"): build.tokens["summary"]}
        tokens = [build.tokens[name] for name in COMPONENTS]
        bars.append(charts.Bar(build.turn, tokens, [mark for mark, made in marks.items() if made]))
    return charts.Chart(list(COMPONENTS.values()), bars)
