"""The decisions that are made in the inbox. Each leads on to the next item, with an undo."""

import secrets
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from memoryconsole.console.access import Request, reviewer_page
from memoryconsole.console.forms import Settlement
from memoryconsole.console.pages import reporting
from memoryconsole.console.reviews import forms
from memoryconsole.console.sending import kept, sealed
from memoryconsole.lib.errors import NotFound
from memoryconsole.memories import approval, conflicts, queries
from memoryconsole.memories.models import Revision
from memoryconsole.reviews import decisions, inbox
from memoryconsole.reviews.decisions import Decided

GONE = _("That has already been decided, has expired or was deleted. Nothing was changed.")
PLACE = ("tab", "source", "agent", "sort", "page")


def place(request: Request, **changes: str) -> QueryDict:
    """Return the part of the address that says which list is shown."""
    query = QueryDict(mutable=True)
    query.update({name: request.GET[name] for name in PLACE if request.GET.get(name)} | changes)
    return query


def _back(request: Request, **changes: str) -> HttpResponse:
    return redirect(reverse("inbox", query=place(request, **changes)))


@contextmanager
def _deciding(request: Request, success: Any = "") -> Iterator[None]:
    try:
        with reporting(request, success):
            yield
    except NotFound:
        messages.warning(request, GONE)


def _covered(request: Request, ids: list[uuid.UUID]) -> list[uuid.UUID]:
    """Return these and, if asked, those alike that the page's list held when it was shown."""
    asked = forms.Covering.read(request.POST)
    if not asked["group"]:
        return ids
    filters = forms.InboxFilter.read(request.GET)
    shown = inbox.narrowed(approval.waiting(), source=filters["source"], agent=filters["agent"])
    return [*ids, *inbox.alike(shown, ids, asked["as_of"])]


def _name(request: Request, token: str) -> str:
    return f"decision {token} {request.actor.id}"


def _move_on(request: Request, decided: Decided, success: Any) -> HttpResponse:
    if count := len(decided.reviews):
        more = ngettext("That covered %d write.", "That covered %d writes.", count) % count
        messages.success(request, f"{success} {more}" if count > 1 else success)
    if decided.too_late:
        late = _("%d had already been decided, or had expired, and stayed as it was.")
        messages.warning(request, late % decided.too_late if count else GONE)
    sealed.reserve(name := _name(request, token := secrets.token_urlsafe(16)), kept.RESULT_LIFETIME)
    sealed.fill(name, asdict(decided))
    following = approval.waiting().filter(id__in=[forms.Covering.read(request.POST)["following"]])
    query = place(request, decided=token)
    if to := next(iter(decided.refused), None) or following.values_list("id", flat=True).first():
        return redirect(reverse("item", args=[to], query=query))
    return redirect(reverse("inbox", query=query))


def last_decision(request: Request) -> dict[str, Any]:
    """Return what the page says of the decision that led to it."""
    token = request.GET.get("decided", "")
    if not (last := token and sealed.read(_name(request, token))):
        return {}
    refused = list(inbox.detailed().filter(id__in=last["refused"])[:10])
    queries.record_read(request.actor, [each.memory for each in refused])
    return {
        "undo": token if last["reviews"] else "",
        "refused": [(each, last["refused"][str(each.id)]) for each in refused],
        "refused_count": len(last["refused"]),
    }


@reviewer_page.post
def decide(request: Request) -> HttpResponse:
    asked = forms.Decision.read(request.POST)
    actor, ids, action, rule = request.actor, asked["id"], asked["action"], asked["rule"]
    if not ids:
        messages.error(request, _("Choose at least one item first."))
    elif action in ("keep", "retire"):
        said = _("Confirmed until the next review.") if action == "keep" else _("Retired.")
        with _deciding(request, said):
            (decisions.keep if action == "keep" else decisions.retire)(actor, ids)
        return _back(request, tab="due")
    else:
        with _deciding(request):
            ids = _covered(request, ids)
            if action == "release":
                return _move_on(request, decisions.release(actor, ids, rule=rule), _("Released."))
            decided = decisions.reject(actor, ids, reason=asked["reason"], rule=rule)
            return _move_on(request, decided, _("Rejected."))
    return _back(request)


def edit_and_release(request: Request, revision: Revision, **edit: Any) -> HttpResponse:
    decided = decisions.edit_and_release(request.actor, _covered(request, [revision.id]), **edit)
    return _move_on(request, decided, _("Released as you wrote it."))


@reviewer_page.post
def undo(request: Request) -> HttpResponse:
    name = _name(request, request.POST.get("decided", ""))
    if (last := sealed.read(name, lock=True)) is None:
        messages.warning(request, _("That can no longer be undone."))
        return _back(request)
    sealed.release(name)
    waiting = decisions.undo(request.actor, Decided(**last))
    if len(waiting) < len(last["reviews"]):
        messages.warning(request, _("What has changed since your decision stays as it is."))
    if not waiting:
        return _back(request)
    messages.success(request, _("Undone. It waits again."))
    return redirect(reverse("item", args=waiting[:1], query=place(request)))


@reviewer_page.post
def settle(request: Request, id: uuid.UUID) -> HttpResponse:
    with _deciding(request, _("Settled.")):
        conflicts.settle(request.actor, id, **Settlement.read(request.POST))
    return _back(request, tab="conflicts")


@reviewer_page.post
def dismiss(request: Request, id: uuid.UUID) -> HttpResponse:
    with _deciding(request):
        decisions.dismiss_alert(request.actor, id)
    return _back(request, tab="alerts")
