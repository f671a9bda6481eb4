"""The privacy desk: deciding on mentions."""

from itertools import accumulate
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryconsole.console import fields
from memoryconsole.console.access import Request, officer_page
from memoryconsole.console.forms import Checked
from memoryconsole.console.pages import reporting
from memoryconsole.console.paging import PAGE_SIZE, page_of
from memoryconsole.lib import limits
from memoryconsole.privacy import findings
from memoryconsole.privacy.models import Finding
from memoryconsole.tenants import subjects

# A page's texts are all sent back in one form, in which a character can take nine bytes.
MOST_CHARS = limits.BODY_BYTES // 10


class WhoseForm(Checked):
    erasure = forms.UUIDField(required=False)
    export = forms.UUIDField(required=False)


class DecisionForm(Checked):
    id = fields.Ids(required=False)
    decision = fields.one_of(*Finding.Decision.values, "undo", required=False)


class OnlyForm(Checked):
    # The one whose button was pressed. Without it, the decision is for all.
    only = forms.UUIDField(required=False)


class RedactionForm(Checked):
    text = fields.Prose(required=False, max_length=2 * limits.MESSAGE_CHARS, strip=False)
    seen = forms.IntegerField(required=False)


def _whose(request: Request) -> dict[str, Any]:
    return {name: id for name, id in WhoseForm.read(request.GET).items() if id}


@officer_page.get
def index(request: Request) -> HttpResponse:
    whose = _whose(request)
    waiting = findings.waiting().filter(**whose).select_related("erasure", "export__subject")
    page = page_of(request, waiting)
    subjects.record_read(request.actor, list({each.export.subject for each in page if each.export}))
    shown = findings.show(request.actor, page)
    fitting = sum(total <= MOST_CHARS for total in accumulate(len(each.plain) for each in shown))
    decided = findings.undoable(Finding.objects.filter(**whose).exclude(decided_at=None))
    context = {
        "page": page,
        "shown": shown[: max(fitting, 1)],
        "decided": findings.show(request.actor, decided.order_by("-decided_at")[:PAGE_SIZE]),
    }
    return render(request, "privacy/mentions.html", context)


@officer_page.post
def decide(request: Request) -> HttpResponse:
    """Apply a decision, and keep what was typed into the page's other mentions."""
    asked, only = DecisionForm.read(request.POST), OnlyForm.read(request.GET)["only"]
    for id in dict.fromkeys([*asked["id"], *filter(None, [only])]):
        given = {name: request.POST.get(f"{name}-{id}") for name in ("text", "seen")}
        typed = RedactionForm.read(given)
        with reporting(request):
            if given["text"] is not None:
                findings.save_draft(request.actor, id, **typed)
            if only not in (None, id) or not asked["decision"]:
                continue
            if asked["decision"] == "undo":
                findings.undo(request.actor, id)
            elif findings.decide(request.actor, id, asked["decision"], **typed).decision == "gone":
                messages.info(request, _("The name was no longer there, so nothing was removed."))
    if not asked["decision"]:
        messages.success(request, _("Your drafts are saved. Nothing was released."))
    return redirect(reverse("privacy_mentions", query=_whose(request)))
