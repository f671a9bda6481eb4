"""What an admin sets: the policy, its rules and the shared scopes."""

import uuid

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryconsole.console.access import Request, admin_page
from memoryconsole.console.pages import SAVED, done, posted, render_form, reporting
from memoryconsole.console.paging import page_of
from memoryconsole.console.reviews import forms
from memoryconsole.console.reviews.policy_form import PolicyForm
from memoryconsole.console.sending import kept, stamps
from memoryconsole.gate.vocabulary import Kind
from memoryconsole.lib.counting import Tally
from memoryconsole.memories import policies
from memoryconsole.memories.write import dry_run
from memoryconsole.reviews import decisions, policy_changes, shared_scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import PolicyVersion

VERSIONS_SHOWN = 20


@admin_page.form
def policy(request: Request) -> HttpResponse:
    current = policies.current()
    stamps.shows(request, current.version)
    form = PolicyForm(posted(request), policy=current)
    if form.is_valid():
        return redirect("operation", policy_changes.draft(request.actor, form.policy()).id)
    versions = PolicyVersion.objects.select_related("author__user").prefetch_related("operations")
    context = {
        "current": current,
        "kinds": Kind.values,
        "versions": versions.order_by("-number")[:VERSIONS_SHOWN],
    }
    return render_form(request, "reviews/policy.html", form, **context)


@admin_page.post
def publish(request: Request, id: uuid.UUID) -> HttpResponse:
    with reporting(request, _("Published. It applies to every write from now on.")):
        operation = policy_changes.publish(request.actor, id, apply="apply" in request.POST)
        return redirect("operation", operation.id) if operation else redirect("policy")
    return redirect("operation", id)


@admin_page.post
def delete_rule(request: Request, id: uuid.UUID) -> HttpResponse:
    decisions.delete_rule(request.actor, id)
    return done(request, _("Rule removed."), reverse("inbox", query={"tab": "rules"}))


@admin_page.form
@kept.searches()
def try_text(request: Request) -> HttpResponse:
    form = forms.DryRunForm(request.asked or None)
    result = None
    if form.is_valid():
        with reporting(request, form=form):
            writer = Actor(request.actor.tenant, key=form.cleaned_data["key"])
            result = dry_run.dry_run(request.actor, form.candidate(), writer=writer)
    return render_form(request, "reviews/dry_run.html", form, result=result)


@admin_page.get
def scope_list(request: Request) -> HttpResponse:
    page = page_of(request, shared_scopes.all_shared(request.actor))
    for each in page:
        each.size = Tally(each.size)
    return render(request, "reviews/scopes.html", {"page": page})


@admin_page.form
def scope(request: Request, id: uuid.UUID | None = None) -> HttpResponse:
    found = get_object_or_404(shared_scopes.all_shared(request.actor), id=id) if id else None
    form = forms.ScopeForm(posted(request), tenant=request.actor.tenant, scope=found)
    stamps.shows(request, form if found else None)
    if form.is_valid():
        with reporting(request, SAVED, form):
            shared_scopes.configure(request.actor, **form.choices())
            return redirect("scopes")
    return render_form(request, "reviews/scope.html", form)
