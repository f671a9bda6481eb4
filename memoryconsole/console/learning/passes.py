"""What background work has decided."""

import uuid

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from memoryconsole.console.access import Request, reviewer_page
from memoryconsole.console.pages import done, reporting
from memoryconsole.console.paging import page_of
from memoryconsole.learning import consolidate, extraction, passes
from memoryconsole.learning.models import Decision
from memoryconsole.tenants import subjects


@reviewer_page.form
def index(request: Request) -> HttpResponse:
    if request.method == "POST":
        start = extraction.try_again if "retry" in request.POST else consolidate.run_now
        start(request.actor)
        return done(request, _("Started. A pass that decides something appears here."), "learning")
    runs, failed = passes.visible_to(request.actor), "failed" in request.GET
    page = page_of(request, runs.exclude(failure="") if failed else runs)
    context = {
        "page": page,
        "named": subjects.may_name(request.actor, (run.subject for run in page)),
        "failed": failed,
        "owed": extraction.owed_to_model().count(),
    }
    return render(request, "learning/passes.html", context)


@reviewer_page.get
def detail(request: Request, id: uuid.UUID) -> HttpResponse:
    run, decisions = passes.inspect(request.actor, id)
    return render(request, "learning/pass.html", {"run": run, "decisions": decisions})


@reviewer_page.post
def undo(request: Request, id: uuid.UUID) -> HttpResponse:
    decision = get_object_or_404(Decision.objects.all(), id=id)
    with reporting(request, _("Undone. Both memories are in use.")):
        passes.undo(request.actor, id)
    return redirect("pass", decision.run_id)
