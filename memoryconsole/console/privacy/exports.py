"""The privacy desk: handing over an export, and deciding on mentions."""

import uuid

from django import forms
from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryconsole.console import errors, fields
from memoryconsole.console.access import Request, officer_page
from memoryconsole.console.forms import Checked
from memoryconsole.console.pages import reporting
from memoryconsole.console.paging import page_of
from memoryconsole.console.sending import kept
from memoryconsole.lib import limits
from memoryconsole.lib.errors import NotFound, WrongState
from memoryconsole.privacy import exports, findings, revocation
from memoryconsole.privacy.models import Finding
from memoryconsole.tenants import subjects


class WhoseForm(Checked):
    erasure = forms.UUIDField(required=False)
    export = forms.UUIDField(required=False)


class DecisionForm(Checked):
    id = fields.Ids()
    decision = forms.ChoiceField(choices=Finding.Decision.choices)
    text = forms.CharField(required=False, max_length=2 * limits.MESSAGE_CHARS)
    seen = forms.IntegerField(required=False)


@officer_page.form
def detail(request: Request, id: uuid.UUID) -> HttpResponse:
    if request.method == "POST":
        with reporting(request):
            code = exports.share(request.actor, id)
            digest = exports.get_export(request.actor, id).code_digest
            return kept.redirect(request, {digest: code})
        return redirect("privacy_export", id)
    export = exports.get_export(request.actor, id)
    # By its digest, so that a code that has since been replaced or revoked is not shown.
    code = (kept.read(request) or {}).get(export.code_digest, "")
    subjects.record_read(request.actor, [export.subject])
    context = {"export": export, "code": code, "shared": exports.is_shared(export)}
    return render(request, "privacy/export.html", context)


def zip_or_refusal(request: Request, id: uuid.UUID) -> HttpResponseBase:
    """Send the ZIP. A refusal is not raised, which would roll back a rebuild that it started."""
    try:
        return exports.download(request.actor, id)
    except (NotFound, WrongState) as problem:
        return errors.refusal(problem)


download = officer_page.get(zip_or_refusal)


@officer_page.post
def revoke(request: Request, id: uuid.UUID) -> HttpResponse:
    if revocation.revoke(request.actor, id):
        messages.success(request, _("Revoked. The link and its code no longer work."))
    else:
        messages.info(request, _("There is no link to revoke."))
    return redirect("privacy_export", id)


@officer_page.get
def mentions(request: Request) -> HttpResponse:
    whose = {name: id for name, id in WhoseForm.read(request.GET).items() if id}
    waiting = findings.waiting().filter(**whose).select_related("erasure", "export__subject")
    page = page_of(request, waiting)
    subjects.record_read(request.actor, list({each.export.subject for each in page if each.export}))
    context = {"page": page, "shown": findings.show(request.actor, page)}
    return render(request, "privacy/mentions.html", context)


@officer_page.post
def decide(request: Request) -> HttpResponse:
    asked = DecisionForm.read(request.POST)
    ids, decision = asked.pop("id"), asked.pop("decision")
    for id in ids:
        with reporting(request):
            findings.decide(request.actor, id, decision, **asked)
    return redirect(f"{reverse('privacy_mentions')}?{request.GET.urlencode()}")
