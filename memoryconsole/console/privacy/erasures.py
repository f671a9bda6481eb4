"""The privacy desk: previewing, confirming and following an erasure."""

import uuid
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from memoryconsole.console.access import Request, officer_page
from memoryconsole.console.pages import reporting
from memoryconsole.console.paging import page_of
from memoryconsole.console.privacy import forms
from memoryconsole.console.privacy.people import if_erased
from memoryconsole.console.sending import kept
from memoryconsole.console.signin import session
from memoryconsole.lib.errors import Invalid, NotFound, one
from memoryconsole.memories import queries, visibility
from memoryconsole.privacy import addresses, erasure, people, purge, remedies, requests
from memoryconsole.privacy.models import Erasure, Scrub
from memoryconsole.tenants import subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.threads.models import Thread
from memoryconsole.webhooks import confirmations

LONGEST_TYPED_ID = 40


@officer_page.get
def index(request: Request) -> HttpResponse:
    context = {
        "page": page_of(request, erasure.visible_to(request.actor)),
        "form": forms.TargetForm(),
        "scrub": Scrub.objects.order_by("started_at").last(),
    }
    return render(request, "privacy/erasures.html", context)


def _asked_for(actor: Actor, asked: dict[str, Any]) -> tuple[Erasure, str, str]:
    """Return the erasure, what to call its target, and what must be typed to confirm it."""
    subject_id = asked["subject"]
    if asked["request"] and not (
        subject_id := requests.get_request(actor, asked["request"]).subject_id
    ):
        raise NotFound
    if subject_id:
        subject = people.get_person(actor, subject_id)
        id = subject.external_id
        typeable = len(id) <= LONGEST_TYPED_ID and id.isascii() and id.split() == [id]
        draft = Erasure(type=Erasure.Type.SUBJECT, subject_id=subject.id)
        typeable &= not subject.third_party or not id.startswith("named:")
        return draft, subject.label, id if typeable and id.isprintable() else "erase"
    if asked["memory"]:
        memory = one(visibility.within_reach(actor), id=asked["memory"])
        queries.record_read(actor, [memory])
        return erasure.of_memory(actor, memory.id), memory.content, "erase"
    if asked["thread"]:
        thread = get_object_or_404(Thread.objects.filter(hidden_at=None), id=asked["thread"])
        subjects.record_read(actor, [thread.subject])
        return erasure.of_thread(thread), thread.external_id, "erase"
    if asked["tenant"]:
        return Erasure(type=Erasure.Type.TENANT), actor.tenant.name, actor.tenant.slug
    chosen = {name: asked[name] for name in ("source_type", "ref", "agent")}
    described = [asked["source_type"], asked["ref"], asked["agent"] and asked["agent"].name]
    return Erasure(type=Erasure.Type.SOURCE, **chosen), ", ".join(filter(None, described)), "erase"


@officer_page.form
@kept.searches(unless="typed")
def new(request: Request) -> HttpResponse:
    """Preview an erasure, then start it. The confirming form repeats the previewed target."""
    actor, target = request.actor, forms.TargetForm(request.asked or request.GET)
    if not target.is_valid():
        raise Invalid(target.errors.as_text())
    cases = requests.visible_to(actor).filter(id__in=[target.cleaned_data["request"]])
    named = cases.values_list("subject_id", flat=True).first() or target.cleaned_data["subject"]
    if erased := if_erased(request, named):
        return erased
    draft, label, phrase = _asked_for(actor, target.cleaned_data)
    fresh, confirming = session.is_fresh(request), "typed" in request.POST
    confirm = forms.ConfirmForm(
        request.POST if confirming else None, phrase=phrase, person=draft.type == "subject"
    )
    if fresh and confirm.is_valid():
        with reporting(request, form=confirm):
            draft.objected = confirm.cleaned_data.get("objected", False)
            if case := target.cleaned_data["request"]:
                remedies.erase(actor, case, objected=draft.objected)
                return redirect("privacy_request", case)
            started = erasure.start(actor, draft)
            if started.type == Erasure.Type.TENANT:
                return redirect(addresses.path(started))
            return redirect("privacy_erasure", started.id)
    preview = erasure.preview(actor, draft, erasure.MOST_SHOWN)
    context = {"erasure": draft, "label": label, "preview": preview, "fresh": fresh}
    context |= {"target": target, "confirm": confirm}
    refused = confirm.errors or (confirming and not fresh)
    return render(request, "privacy/erase.html", context, status=400 if refused else 200)


@officer_page.form
def detail(request: Request, id: uuid.UUID) -> HttpResponse:
    found = get_object_or_404(erasure.visible_to(request.actor), id=id)
    if request.method == "POST":
        erasure.resume(request.actor, id)
        return redirect("privacy_erasure", id)
    context = {
        "erasure": found,
        "progress": purge.progress(found),
        "confirmations": confirmations.of(found),
    }
    return render(request, "privacy/erasure.html", context)
