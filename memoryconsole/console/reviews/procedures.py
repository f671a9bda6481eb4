import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from memoryconsole.console import sorting
from memoryconsole.console.access import OUTDATED, Request, reviewer_page
from memoryconsole.console.pages import posted, render_form, reporting
from memoryconsole.console.paging import page_of
from memoryconsole.console.reviews import forms
from memoryconsole.console.reviews.deciding import GONE
from memoryconsole.console.sending import kept, stamps
from memoryconsole.gate.vocabulary import Kind, Outcome, Reason, SourceType
from memoryconsole.lib.errors import Invalid, WrongState
from memoryconsole.memories import queries, revalidate, visibility
from memoryconsole.memories.models import HELD
from memoryconsole.memories.write import correct, remember
from memoryconsole.memories.write.candidates import Origin, Procedure, Written
from memoryconsole.reviews import decisions, inbox, procedures, rollouts
from memoryconsole.tenants.models import Agent

VERSIONS_SHOWN = 50
ORDERS = {
    "waiting": (_("Waiting first"), "-waiting -updated_at id"),
    "changed": (_("Last changed"), "-updated_at id"),
    "title": (_("Title"), "revision__content id"),
}
STATUSES = {"": _("All"), "waiting": _("Waiting"), "active": _("In use"), "rejected": _("Rejected")}


@reviewer_page.get
def index(request: Request) -> HttpResponse:
    found = visibility.visible_to(request.actor).filter(kind=Kind.PROCEDURE)
    waiting = Count("revisions", filter=Q(revisions__review__in=HELD))
    found = found.select_related("owner__user").annotate(waiting=waiting)
    if (status := forms.ProcedureFilter.read(request.GET)["status"]) == "waiting":
        found = found.filter(waiting__gt=0)
    elif status:
        found = queries.having_status(found, [status])
    found, orders = sorting.ordered(request, found, ORDERS)
    page = page_of(request, found)
    queries.record_read(request.actor, page)
    context = {"page": page, "orders": orders, "status": status, "statuses": STATUSES}
    context["self_approval"] = procedures.may_approve_own(request.actor.tenant)
    return render(request, "reviews/procedures.html", context)


@reviewer_page.get
def detail(request: Request, id: uuid.UUID) -> HttpResponse:
    actor = request.actor
    memory = queries.get_memory(actor, id)
    history = inbox.detailed().filter(memory=memory).order_by("-number")
    revisions = list(
        history.prefetch_related(
            "comments__author__user", "evidence__agent", "evidence__author__user"
        )[:VERSIONS_SHOWN]
    )
    owner = memory.owner or actor.member
    rollout = {"owner": owner, "percent": memory.rollout_percent, "agents": memory.rollout_agents}
    outcomes = procedures.outcomes(memory)
    context = {
        "memory": memory,
        "changes": kept.read(request),
        "previous": revalidate.latest_before(memory, memory.version),
        "waiting": [
            (
                each,
                procedures.obstacles(actor, each),
                procedures.is_own(actor, each),
                forms.RolloutForm(
                    tenant=actor.tenant, initial=rollout, auto_id=f"v{each.number}_%s"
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
        "was": procedures.rollout_mark(memory),
        "given": rollouts.by_agent(memory.id),
        "self_approval": procedures.may_approve_own(actor.tenant),
    }
    return render(request, "reviews/procedure.html", context)


def _show_proposal(written: Written) -> HttpResponse:
    if written.memory_id is None:
        raise Invalid(written.explanation)
    if Reason.ALREADY_KNOWN in written.reasons or written.outcome == Outcome.DUPLICATE:
        live = written.outcome == Outcome.DUPLICATE
        same = _("This is the same as the live version.") if live else _("The same already waits.")
        raise Invalid(f"{same} {_('Nothing was proposed.')}")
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
            return _show_proposal(written)
    return render_form(request, "reviews/propose.html", form, memory=memory)


def _rollout(request: Request) -> dict[str, Any]:
    form = forms.RolloutForm(request.POST, tenant=request.actor.tenant)
    if not form.is_valid():
        raise Invalid(_("Choose an owner, and a share from 0 to 100."))
    return form.cleaned_data


def _change(
    request: Request, memory_id: uuid.UUID, change: Callable[[], object], success: StrOrPromise
) -> HttpResponse:
    """Change who is given what. Show it first if asked to, or if it leaves an agent with none."""
    changes = rollouts.preview(memory_id, change)
    confirmed = "confirmed" in request.POST
    try:
        stamps.shows(request, changes)
    except stamps.Outdated:
        messages.warning(request, OUTDATED)
        confirmed = False
    loses = any(each.leaves_none for each in changes)
    if not confirmed and (loses or {"preview", "confirmed"} & request.POST.keys()):
        sent = [
            e for e in kept.fields(request) if e[0] not in ("preview", "confirmed", stamps.SHOWN)
        ]
        context = {"changes": changes, "sent": sent, "loses": loses, "memory_id": memory_id}
        return render(request, "reviews/rollout.html", context)
    change()
    messages.success(request, success)
    return kept.redirect(request, changes, path=reverse("procedure", args=[memory_id]))


@reviewer_page.form
def record_tests(request: Request, id: uuid.UUID) -> HttpResponse:
    revision, cases = inbox.get_revision(request.actor, id), forms.Cases(posted(request))
    if cases.is_valid():
        run = [each | {"passed": each["passed"] == "yes"} for each in cases.cleaned_data if each]
        with reporting(request, _("Recorded, and marked as entered by hand.")):
            procedures.post_evidence(request.actor, revision.memory_id, revision.number, cases=run)
            return redirect("procedure", revision.memory_id)
    context = {"revision": revision, "sections": cases}
    return render(request, "reviews/tests.html", context, status=400 if cases.is_bound else 200)


@reviewer_page.post
def review(request: Request, id: uuid.UUID, action: str) -> HttpResponse:
    revision = inbox.get_revision(request.actor, id)
    if action == "approve":
        approved = _("Approved. This version is now live, and any earlier proposals are closed.")
        with reporting(request):
            change = partial(procedures.approve, request.actor, id, **_rollout(request))
            return _change(request, revision.memory_id, change, approved)
    elif action == "reject":
        with reporting(request, _("Rejected.")):
            reason = forms.CommentForm.read(request.POST)["text"]
            if decisions.reject(request.actor, [id], reason=reason).too_late:
                raise WrongState(str(GONE))
    else:
        with reporting(request, _("Comment added.")):
            procedures.comment(request.actor, id, **forms.CommentForm.read(request.POST))
    return redirect("procedure", revision.memory_id)


@reviewer_page.post
def rollout(request: Request, id: uuid.UUID) -> HttpResponse:
    with reporting(request):
        asked = forms.Version.read(request.POST) | _rollout(request)
        asked["was"] = request.POST.get("was", "")
        change = partial(procedures.set_rollout, request.actor, id, **asked)
        return _change(
            request, queries.get_memory(request.actor, id).id, change, _("Rollout changed.")
        )
    return redirect("procedure", id)


@reviewer_page.post
def roll_back(request: Request, id: uuid.UUID) -> HttpResponse:
    with reporting(request):
        change = partial(
            procedures.roll_back, request.actor, id, **forms.Version.read(request.POST)
        )
        return _change(request, queries.get_memory(request.actor, id).id, change, _("Rolled back."))
    return redirect("procedure", id)
