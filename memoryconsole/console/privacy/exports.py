"""The privacy desk: handing over an export."""

import uuid

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from memoryconsole.console import errors
from memoryconsole.console.access import Request, officer_page
from memoryconsole.console.pages import reporting
from memoryconsole.console.sending import kept
from memoryconsole.lib.errors import NotFound, WrongState
from memoryconsole.privacy import exports, findings, revocation
from memoryconsole.tenants import subjects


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
    context["undoable"] = findings.undoable(export.findings.exclude(decided_at=None)).exists()
    return render(request, "privacy/export.html", context)


def zip_or_refusal(request: Request, id: uuid.UUID) -> HttpResponseBase:
    """Send the ZIP. A refusal is not raised, which would roll back a rebuild that it started."""
    try:
        return exports.download(request.actor, id)
    except (NotFound, WrongState) as problem:
        return errors.refusal(problem)


download = officer_page.get(zip_or_refusal)


@officer_page.get
def report(request: Request, id: uuid.UUID) -> HttpResponse:
    policy = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
    try:
        text = exports.report(request.actor, id)
    except (NotFound, WrongState) as problem:
        return errors.refusal(problem)
    return HttpResponse(text, headers={"Content-Security-Policy": policy})


@officer_page.post
def revoke(request: Request, id: uuid.UUID) -> HttpResponse:
    if revocation.revoke(request.actor, id):
        messages.success(request, _("Revoked. The link and its code no longer work."))
    else:
        messages.info(request, _("There is no link to revoke."))
    return redirect("privacy_export", id)
