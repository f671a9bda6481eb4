import uuid
from datetime import timedelta
from functools import partial

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryconsole.console.access import Request, admin_page
from memoryconsole.console.administration import forms
from memoryconsole.console.pages import ask, confirm, posted
from memoryconsole.console.paging import page_of
from memoryconsole.console.sending import kept
from memoryconsole.tenants import keys, subjects
from memoryconsole.tenants.models import Key


@admin_page.get
def index(request: Request) -> HttpResponse:
    made = kept.read(request)
    if made and (key := keys.live_keys().filter(id=made["key"]).first()):
        old = made["old"] and keys.get_key(made["old"])
        return render(request, "administration/key.html", {**made, "key": key, "old": old})
    ended, live = "ended" in request.GET, keys.agents_keys().filter(keys.LIVE.q())
    past = keys.agents_keys().exclude(id__in=live)
    page = page_of(request, past if ended else live, 50)
    context = {"page": page, "ended": ended, "any_ended": past.exists()}
    context["named"] = subjects.may_name(request.actor, (key.subject for key in page))
    return render(request, "administration/agents.html", context)


def _show_key(request: Request, key: Key, token: str, old: uuid.UUID | None = None) -> HttpResponse:
    made = {"key": key.id, "token": token, "old": old}
    return kept.redirect(request, made, path=reverse("agents"))


@admin_page.form
def new_key(request: Request) -> HttpResponse:
    form = forms.NewKey(posted(request))
    return ask(
        request,
        form,
        lambda **_values: _show_key(request, *keys.create_key(request.actor, **form.terms())),
        title=_("Make a key"),
        back=reverse("agents"),
        template="administration/new_key.html",
    )


@admin_page.form
def rotate(request: Request, id: uuid.UUID) -> HttpResponse:
    def act(overlap: timedelta) -> HttpResponse:
        return _show_key(request, *keys.rotate_key(request.actor, id, overlap=overlap), old=id)

    key = keys.get_key(id)
    return ask(
        request,
        forms.Rotation(posted(request)),
        act,
        title=_("Rotate %(agent)s’s key …%(hint)s") % {"agent": key.agent.name, "hint": key.hint},
        lede=_("You get a new key that reaches and does the same."),
        button=_("Rotate"),
        back=reverse("agents"),
    )


@admin_page.form
def revoke(request: Request, id: uuid.UUID) -> HttpResponse:
    key = keys.get_key(id)
    return confirm(
        request,
        partial(keys.revoke_key, request.actor, id),
        success=_("Revoked."),
        title=_("Revoke %(agent)s’s key …%(hint)s?") % {"agent": key.agent.name, "hint": key.hint},
        lede=_(
            "Its next request is refused, and people who came by its links are signed out. "
            "What it wrote stays: take that back under Incidents."
        ),
        button=_("Revoke"),
        back=reverse("agents"),
        danger=True,
    )
