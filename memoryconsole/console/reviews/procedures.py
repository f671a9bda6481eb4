import uuid
from typing import Any

from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from memoryconsole.console.access import Request, reviewer_page
from memoryconsole.console.pages import posted, render_form, reporting
from memoryconsole.console.paging import page_of
from memoryconsole.console.reviews import forms
from memoryconsole.gate.vocabulary import Kind, Outcome, SourceType
from memoryconsole.lib.errors import Invalid
from memoryconsole.memories import audience, queries, revalidate, visibility
from memoryconsole.memories.models import HELD
from memoryconsole.memories.write import correct, remember
from memoryconsole.memories.write.candidates import Origin, Procedure, Written
from memoryconsole.reviews import decisions, inbox, procedures
from memoryconsole.tenants.models import Agent

VERSIONS_SHOWN = 50


@reviewer_page.get
def index(request: Request) -> HttpResponse:
    found = visibility.visible_to(request.actor).filter(kind=Kind.PROCEDURE)
    waiting = Count("revisions", filter=Q(revisions__review__in=HELD))
    found = found.select_related("owner__user").annotate(waiting=waiting)
    page = page_of(request, found.order_by("-waiting", "-updated_at"))
    queries.record_read(request.actor, page)
    context = {"page": page, "self_approval": procedures.may_approve_own(request.actor.tenant)}
    return render(request, "reviews/procedures.html", context)


@reviewer_page.get
def detail(request: Request, id: uuid.UUID) -> HttpResponse:
    actor = request.actor
    memory = queries.get_memory(actor, id)
    history = inbox.detailed().filter(memory=memory).order_by("-number")
    revisions = list(
        history.prefetch_related("comments__author__user", "evidence__agent")[:VERSIONS_SHOWN]
    )
    owner = memory.owner or actor.member
    rollout = {"owner": owner, "percent": memory.rollout_percent, "agents": memory.rollout_agents}
    outcomes = procedures.outcomes(memory)
    context = {
        "memory": memory,
        "previous": revalidate.latest_before(memory, memory.version),
        "waiting": [
            (
                each,
                procedures.obstacles(actor, each),
                forms.RolloutForm(
                    tenant=actor.tenant, initial={"owner": owner}, auto_id=f"v{each.number}_%s"
                ),
            )
            for each in revisions
            if each.waiting and each.kind == Kind.PROCEDURE
        ],
        "versions": [(each, dict(outcomes[each.number])) for each in revisions if not each.waiting],
        "pilot_agents": sorted(
            each.name for each in Agent.objects.filter(id__in=memory.rollout_agents)
        ),
        "rollout": forms.RolloutForm(tenant=actor.tenant, initial=rollout),
        "readers": audience.readers_of(memory.scope),
        "self_approval": procedures.may_approve_own(actor.tenant),
    }
    return render(request, "reviews/procedure.html", context)


def _show_proposal(written: Written) -> HttpResponse:
    if written.memory_id is None:
        raise Invalid(written.explanation)
    return redirect("procedure", written.memory_id)


@reviewer_page.form
def new(request: Request) -> HttpResponse:
    form = forms.ProcedureForm(posted(request))
    if form.is_valid():
        with reporting(request, _("Proposed. It waits for approval."), form):
            return _show_proposal(remember.remember(request.actor, form.candidate()))
    return render_form(request, "reviews/propose.html", form)


@reviewer_page.form
def propose(request: Request, id: uuid.UUID) -> HttpResponse:
    memory = queries.get_memory(request.actor, id)
    initial = {
        name: getattr(memory.revision, name) for name in ("content", "system", "system_version")
    }
    form = forms.SuccessorForm(posted(request), initial=initial | {"version": memory.version})
    if form.is_valid():
        asked = form.cleaned_data
        edit = correct.Edit(
            content=asked["content"],
            source=Origin(SourceType.SYSTEM),
            procedure=Procedure(system=asked["system"], system_version=asked["system_version"]),
        )
        with reporting(request, _("Proposed. It waits for approval."), form):
            written = correct.correct(request.actor, id, edit, expected_version=asked["version"])
            if written.outcome == Outcome.DUPLICATE:
                raise Invalid(_("This is the same as the live version."))
            return _show_proposal(written)
    return render_form(request, "reviews/propose.html", form, memory=memory)


def _rollout(request: Request) -> dict[str, Any]:
    form = forms.RolloutForm(request.POST, tenant=request.actor.tenant)
    if not form.is_valid():
        raise Invalid(_("Choose an owner, and a share from 0 to 100."))
    return form.cleaned_data


@reviewer_page.post
def review(request: Request, id: uuid.UUID, action: str) -> HttpResponse:
    revision = inbox.get_revision(request.actor, id)
    if action == "approve":
        approved = _("Approved. This version is now live, and earlier proposals are closed.")
        with reporting(request, approved):
            procedures.approve(request.actor, id, **_rollout(request))
    elif action == "reject":
        with reporting(request, _("Rejected.")):
            reason = forms.CommentForm.read(request.POST)["text"]
            decisions.reject(request.actor, [id], reason=reason)
    else:
        with reporting(request, _("Comment added.")):
            procedures.comment(request.actor, id, **forms.CommentForm.read(request.POST))
    return redirect("procedure", revision.memory_id)


@reviewer_page.post
def rollout(request: Request, id: uuid.UUID) -> HttpResponse:
    with reporting(request, _("Rollout changed.")):
        asked = forms.Version.read(request.POST) | _rollout(request)
        procedures.set_rollout(request.actor, id, **asked)
    return redirect("procedure", id)


@reviewer_page.post
def roll_back(request: Request, id: uuid.UUID) -> HttpResponse:
    with reporting(request, _("Rolled back.")):
        procedures.roll_back(request.actor, id, **forms.Version.read(request.POST))
    return redirect("procedure", id)
