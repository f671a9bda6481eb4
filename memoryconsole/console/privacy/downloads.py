"""Downloading an export, and revoking its link."""

import uuid

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from memoryconsole.console import errors
from memoryconsole.console.access import Request, officer_page
from memoryconsole.lib.errors import NotFound, WrongState
from memoryconsole.privacy import exports, revocation
from memoryconsole.tenants.actors import Actor


def zip_or_error(actor: Actor, export_id: uuid.UUID) -> HttpResponseBase:
    """A refusal is not raised, because that would roll back the new build that it started."""
    try:
        return exports.download(actor, export_id)
    except NotFound:
        return errors.page(404)
    except WrongState as problem:
        return errors.page(problem.status, problem.detail)


@officer_page.post
def revoke(request: Request, id: uuid.UUID) -> HttpResponse:
    if revocation.revoke(request.actor, id):
        messages.success(request, _("Revoked. The link and its code no longer work."))
    else:
        messages.info(request, _("There is no link to revoke."))
    return redirect("privacy_export", id)
