import uuid

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from memoryconsole.api.base import absolute
from memoryconsole.audit.models import Action, Event
from memoryconsole.console import fields
from memoryconsole.console.access import Request, admin_page
from memoryconsole.console.connect import snippets
from memoryconsole.console.pages import done, posted, render_form, reporting
from memoryconsole.console.sending import kept
from memoryconsole.lib.counting import tally
from memoryconsole.tenants import keys, personal_keys
from memoryconsole.tenants.models import Permission

WRITES = (Action.MEMORY_WRITTEN, Action.THREAD_APPENDED)


class KeyForm(forms.Form):
    agent_name = fields.text(
        _("The agent’s name"),
        _("People see it beside what it remembers about them."),
        initial="Assistant",
        max_length=100,
    )


@admin_page.form
def connect(request: Request) -> HttpResponse:
    form = KeyForm(posted(request))
    if form.is_valid():
        with reporting(request, form=form):
            can = [Permission.READ, Permission.WRITE]
            new, token = keys.create_key(request.actor, permissions=can, **form.cleaned_data)
            return kept.redirect(request, {"key": new.id, "token": token})
    made = kept.read(request)
    key = made and keys.live_keys().filter(id=made["key"]).first()
    token = made["token"] if key else "YOUR_KEY"
    context = {
        "key": key,
        "token": token,
        "snippets": snippets.filled(absolute(request, "/").removesuffix("/"), token),
        "personal_keys": tally(personal_keys.live()),
    }
    return render_form(request, "connect/connect.html", form, **context)


@admin_page.get
def arrival(request: Request, id: uuid.UUID) -> HttpResponse:
    key = keys.get_key(id)
    writes = Event.objects.filter(actor_id=key.id, action__in=WRITES).order_by("created_at")
    return render(request, "connect/arrival.html", {"key": key, "write": writes.first()})


@admin_page.post
def allow_personal_keys(request: Request) -> HttpResponse:
    on = request.POST.get("on") == "true"
    personal_keys.allow(request.actor, on=on)
    text = _("People can now connect their own assistants.") if on else _("Their keys are revoked.")
    return done(request, text, "connect")
