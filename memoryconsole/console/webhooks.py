import uuid
from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from memoryconsole.console import fields
from memoryconsole.console.access import Request, admin_page
from memoryconsole.console.forms import Checked
from memoryconsole.console.pages import ask, confirm, done, posted, reporting
from memoryconsole.console.paging import page_of
from memoryconsole.console.sending import kept, stamps
from memoryconsole.lib import limits
from memoryconsole.lib.counting import tally
from memoryconsole.webhooks import endpoints, retention
from memoryconsole.webhooks.models import Delivery, Endpoint, Topic

State = Delivery.State
# The log's tabs: each one's label and deliveries.
SHOWN = {
    "waiting": (_("Waiting"), Q(state=State.WAITING, failures=0)),
    "failing": (_("Failing"), Q(state=State.WAITING, failures__gt=0)),
    "delivered": (_("Delivered"), Q(state=State.DELIVERED)),
    "failed": (_("Failed"), Q(state=State.FAILED)),
}
TOPICS = {
    Topic.HELD.value: _("Held writes: something waits for a decision"),
    Topic.DECISIONS.value: _("Decisions: it was released or rejected"),
    Topic.CORRECTIONS.value: _("Corrections: a memory was changed, replaced or paused"),
    Topic.DELETIONS.value: _("Deletions: memories or messages are gone"),
    Topic.ERASURES.value: _("Erasures: its answer goes on each erasure’s record"),
    Topic.REQUESTS.value: _("Privacy requests, restrictions, objections and switches"),
}


class EndpointForm(forms.Form):
    name = fields.text(
        _("Name"), _("The system that keeps the copy. Privacy officers see it on erasures.")
    )
    url = fields.text(
        _("URL"),
        _("A public https: address, unless the operator has allowed another."),
        max_length=limits.REFERENCE_CHARS,
        widget=forms.URLInput({"placeholder": "https://"}),
    )
    topics = fields.checkboxes(
        _("Tell it of"),
        TOPICS,
        initial=list(TOPICS),
        error_messages={"required": _("Choose at least one.")},
    )


class LogForm(Checked):
    state = forms.ChoiceField(choices=[(name, name) for name in SHOWN], required=False)


def _endpoint(request: Request, id: uuid.UUID) -> Endpoint:
    return get_object_or_404(endpoints.visible_to(request.actor), id=id)


def _backlog(endpoint: Endpoint) -> dict[str, object]:
    names = ("waiting", "failing", "failed")
    return {name: tally(endpoint.deliveries.filter(SHOWN[name][1])) for name in names}


def _show_secret(request: Request, endpoint: Endpoint, secret: str) -> HttpResponse:
    return kept.redirect(request, secret, path=reverse("webhook", args=[endpoint.id]))


@admin_page.get
def index(request: Request) -> HttpResponse:
    rows = [(each, _backlog(each)) for each in endpoints.visible_to(request.actor)]
    return render(request, "webhooks/index.html", {"rows": rows})


@admin_page.form
def add(request: Request) -> HttpResponse:
    def act(**given: Any) -> HttpResponse:
        return _show_secret(request, *endpoints.add(request.actor, **given))

    form = EndpointForm(posted(request))
    return ask(request, form, act, title=_("Add an endpoint"), back=reverse("webhooks"))


@admin_page.get
def detail(request: Request, id: uuid.UUID) -> HttpResponse:
    endpoint, state = _endpoint(request, id), LogForm.read(request.GET)["state"]
    if secret := kept.read(request):
        return render(request, "webhooks/secret.html", {"endpoint": endpoint, "secret": secret})
    log = endpoint.deliveries.order_by("-created_at", "-due_at")
    context = {
        "endpoint": endpoint,
        "backlog": _backlog(endpoint),
        "page": page_of(request, log.filter(SHOWN[state][1]) if state else log),
        "state": state,
        "states": [(name, label) for name, (label, _which) in SHOWN.items()],
        "days": retention.LOG_DAYS,
    }
    return render(request, "webhooks/endpoint.html", context)


@admin_page.form
def edit(request: Request, id: uuid.UUID) -> HttpResponse:
    form = EndpointForm(posted(request), initial=vars(_endpoint(request, id)))
    stamps.shows(request, form)
    return ask(
        request,
        form,
        partial(endpoints.change, request.actor, id),
        title=_("Edit the endpoint"),
        button=_("Save"),
        back=reverse("webhook", args=[id]),
    )


@admin_page.post
def switch(request: Request, id: uuid.UUID) -> HttpResponse:
    on = request.POST.get("on") == "true"
    with reporting(request, _("Enabled.") if on else _("Disabled. Its events wait.")):
        endpoints.set_enabled(request.actor, id, on=on)
    return redirect("webhook", id)


@admin_page.form
def rotate(request: Request, id: uuid.UUID) -> HttpResponse:
    endpoint = _endpoint(request, id)

    def act() -> HttpResponse:
        return _show_secret(request, endpoint, endpoints.rotate(request.actor, id))

    return confirm(
        request,
        act,
        title=_("Rotate the secret of %(name)s") % {"name": endpoint.name},
        lede=_("For 24 hours, each event is signed with both the new secret and the present one."),
        button=_("Make a new secret"),
        back=reverse("webhook", args=[id]),
    )


@admin_page.form
def remove(request: Request, id: uuid.UUID) -> HttpResponse:
    endpoint = _endpoint(request, id)

    def act() -> HttpResponse:
        endpoints.remove(request.actor, id)
        return done(request, _("The endpoint is removed."), "webhooks")

    return confirm(
        request,
        act,
        title=_("Remove %(name)s?") % {"name": endpoint.name},
        lede=_(
            "Its log goes too, and what has not arrived is never sent. An erasure that it has "
            "not confirmed will go on saying so."
        ),
        button=_("Remove the endpoint"),
        danger=True,
        back=reverse("webhook", args=[id]),
    )


@admin_page.post
def send_test(request: Request, id: uuid.UUID) -> HttpResponse:
    with reporting(request):
        return redirect("webhook_delivery", id, endpoints.send_test(request.actor, id).id)
    return redirect("webhook", id)


@admin_page.post
def resend(request: Request, id: uuid.UUID) -> HttpResponse:
    with reporting(request):
        count = endpoints.resend(request.actor, id)
        said = ngettext(
            "%(count)s event is on its way.", "%(count)s events are on their way.", count
        )
        messages.success(request, said % {"count": count})
    return redirect("webhook", id)


@admin_page.form
def delivery(request: Request, id: uuid.UUID, delivery_id: uuid.UUID) -> HttpResponse:
    if request.method == "POST":
        with reporting(request):
            endpoints.resend(request.actor, id, delivery_id)
        return redirect("webhook_delivery", id, delivery_id)
    endpoint = _endpoint(request, id)
    found = get_object_or_404(endpoint.deliveries, id=delivery_id)
    # Its first attempt is moments away, so the page watches for it.
    sending = endpoint.enabled and not endpoint.is_paused
    imminent = sending and found.state == State.WAITING and not found.failures
    context = {"endpoint": endpoint, "delivery": found, "imminent": imminent}
    return render(request, "webhooks/delivery.html", context)
