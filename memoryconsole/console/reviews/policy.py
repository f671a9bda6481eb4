"""What an admin sets: the policy, its rules and the shared scopes; and each agent's log."""

import uuid
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.console.access import Request, form_page
from memoryconsole.console.paging import page_of
from memoryconsole.console.reviews import forms
from memoryconsole.console.reviews.common import admin_page, reporting
from memoryconsole.console.reviews.policy_form import PolicyForm
from memoryconsole.console.sending import kept, stamps
from memoryconsole.gate.vocabulary import Kind
from memoryconsole.lib.counting import Tally
from memoryconsole.memories import policies
from memoryconsole.memories.models import Rule
from memoryconsole.memories.write import dry_run
from memoryconsole.reviews import decisions, policy_changes, shared_scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Agent, PolicyVersion

VERSIONS_SHOWN = 20


@form_page
@admin_page
def policy(request: Request) -> HttpResponse:
    current = policies.current()
    stamps.shows(request, current.version)
    form = PolicyForm(request.POST if request.method == "POST" else None, policy=current)
    if form.is_valid():
        return redirect("operation", policy_changes.draft(request.actor, form.policy()).id)
    versions = PolicyVersion.objects.select_related("author__user").prefetch_related("operations")
    context = {
        "form": form,
        "current": current,
        "kinds": Kind.values,
        "versions": versions.order_by("-number")[:VERSIONS_SHOWN],
        "rules": Rule.objects.select_related("author__user").order_by("-created_at"),
    }
    return render(request, "reviews/policy.html", context, status=400 if form.errors else 200)


@require_POST
@admin_page
def publish(request: Request, id: uuid.UUID) -> HttpResponse:
    operation = policy_changes.publish(request.actor, id, apply="apply" in request.POST)
    messages.success(request, _("Published. It applies to every write from now on."))
    return redirect("operation", operation.id) if operation else redirect("policy")


@require_POST
@admin_page
def delete_rule(request: Request, id: uuid.UUID) -> HttpResponse:
    decisions.delete_rule(request.actor, id)
    messages.success(request, _("Rule removed."))
    return redirect("policy")


@form_page
@admin_page
@kept.searches()
def try_text(request: Request) -> HttpResponse:
    form = forms.DryRunForm(request.asked or None)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        with reporting(request, "", form):
            writer = Actor(request.actor.tenant, key=form.cleaned_data["key"])
            context["result"] = dry_run.dry_run(request.actor, form.candidate(), writer=writer)
    return render(request, "reviews/dry_run.html", context, status=400 if form.errors else 200)


@require_safe
@admin_page
def agent_log(request: Request, id: uuid.UUID) -> HttpResponse:
    agent = get_object_or_404(Agent.objects.all(), id=id)
    writes = trail.read(request.actor).filter(
        actor_id__in=agent.keys.values("id"),
        action__in=[Action.MEMORY_WRITTEN, Action.MEMORY_CORRECTED],
    )
    return render(
        request, "reviews/agent.html", {"agent": agent, "page": page_of(request, writes, 50)}
    )


@require_safe
@admin_page
def scope_list(request: Request) -> HttpResponse:
    page = page_of(request, shared_scopes.all_shared(request.actor))
    for each in page:
        each.size = Tally(each.size)
    return render(request, "reviews/scopes.html", {"page": page})


@form_page
@admin_page
def scope(request: Request, id: uuid.UUID | None = None) -> HttpResponse:
    found = get_object_or_404(shared_scopes.all_shared(request.actor), id=id) if id else None
    data = request.POST if request.method == "POST" else None
    form = forms.ScopeForm(data, tenant=request.actor.tenant, scope=found)
    stamps.shows(request, form if found else None)
    if form.is_valid():
        with reporting(request, _("Saved. It applies from now on."), form):
            shared_scopes.configure(request.actor, **form.choices())
            return redirect("scopes")
    return render(request, "reviews/scope.html", {"form": form}, status=400 if form.errors else 200)
