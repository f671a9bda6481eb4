import uuid
from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from memoryconsole.console.access import Request, reviewer_page
from memoryconsole.console.line_chart import Line, height
from memoryconsole.console.pages import reporting
from memoryconsole.console.paging import page_of
from memoryconsole.evaluation import cases, runs
from memoryconsole.evaluation.models import Result, Run

CHARTED = 40

State = Result.State


@reviewer_page.form
def index(request: Request) -> HttpResponse:
    if request.method == "POST":
        with reporting(request):
            return redirect("evaluation:run", runs.start(request.actor).id)
        return redirect("evaluation:runs")
    every = runs.visible_to(request.actor)
    charted = list(every.exclude(finished_at=None)[:CHARTED])[::-1]
    context = {
        "page": page_of(request, every),
        "charted": charted,
        "latest": charted[-1] if charted else None,
        "chart": _chart(charted),
        "has_cases": cases.visible_to(request.actor).exists(),
    }
    return render(request, "evaluation/runs.html", context)


@reviewer_page.form
def detail(request: Request, id: uuid.UUID) -> HttpResponse:
    run = runs.get_run(request.actor, id)
    if request.method == "POST":
        with reporting(request):
            runs.ask_again(request.actor, id)
        return redirect("evaluation:run", id)
    if not run.finished_at:
        done = run.results.exclude(state=State.WAITING).count()
        return render(request, "evaluation/run.html", {"run": run, "done": done})

    results = runs.results(run)
    notable = results.exclude(Q(state=State.PASSED, failure="") | Q(state=State.WAITING))
    page = page_of(request, notable.order_by("state", "case__created_at", "id"))
    cases.record_read(request.actor, (each.case for each in page))
    ids = (id for each in page for id in (*each.missed_ids, *each.wrong_ids))
    found = cases.read_memories(request.actor, ids)
    rows = [
        {
            "result": each,
            "missed": [found[id] for id in each.missed_ids if id in found],
            "wrong": [found[id] for id in each.wrong_ids if id in found],
            "lost": [fact for at, fact in enumerate(each.case.facts, 1) if at in each.lost_facts],
        }
        for each in page
    ]
    context = {
        "run": run,
        "page": page,
        "rows": rows,
        "unasked": not run.model and results.exclude(case__answer="", case__facts=[]).exists(),
    }
    return render(request, "evaluation/run.html", context)


def _chart(runs: list[Run]) -> dict[str, Any]:
    def line(name: str, colour: int) -> Line:
        rates = (getattr(run, name) for run in runs)
        values = [None if each is None else (height(each), f"{each:.0%}", False) for each in rates]
        return Line(values, colour, [run.created_at.timestamp() for run in runs])

    lines = {_("Hit rate"): line("hit_rate", 0), _("Wrong-memory rate"): line("wrong_rate", 2)}
    legend = {label: each for label, each in lines.items() if each.points}
    return {
        "legend": legend,
        "lines": legend.values(),
        "top": "100%",
        "bottom": "0%",
        "description": _("Over time"),
    }
