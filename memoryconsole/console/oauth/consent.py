"""The pages on which a person lets an assistant connect."""

import re
from dataclasses import asdict

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from memoryconsole.console import access, errors
from memoryconsole.console.access import PersonRequest, person_page
from memoryconsole.console.forms import AssistantForm
from memoryconsole.console.middleware import POLICY
from memoryconsole.console.oauth import waiting
from memoryconsole.console.pages import get_or_post, posted, render_form, reporting
from memoryconsole.console.sending import stamps
from memoryconsole.console.signin.provider import usual_tenant
from memoryconsole.integrations.mcp import oauth
from memoryconsole.lib.errors import Invalid, Problem
from memoryconsole.oauth import authorization, connections
from memoryconsole.oauth.authorization import Authorization
from memoryconsole.oauth.clients import Client
from memoryconsole.signin import throttle
from memoryconsole.signin.models import SignInSettings
from memoryconsole.tenants import personal_keys
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Tenant

# Browsers apply form-action to every redirect that follows a form, and the client's callback may
# redirect again to anywhere. The page still cannot be framed.
CONSENT_POLICY = re.sub(r"form-action [^;]*; ", "", POLICY)


class ConsentForm(forms.Form):
    asks_person = AssistantForm.base_fields["asks_person"]


@require_safe
def authorize(request: HttpRequest) -> HttpResponse:
    """Take a client's request. Anyone can register any address, so a fault never redirects."""
    response = redirect("oauth_consent")
    try:
        if not personal_keys.offered_by().exists():
            raise Invalid(_("Assistants of your own cannot be connected here."))
        if oauth.repeats(request):
            raise Invalid(_("The assistant’s request gives a parameter twice."))
        waiting.keep(response, authorization.read(request.GET.dict(), oauth.resource(request)))
    except Problem as problem:
        return _refuse(problem)
    return response


@get_or_post
def consent(request: HttpRequest) -> HttpResponseBase:
    member = access.current_member(request)
    try:
        if (asked := waiting.read(request)) is None:
            raise Invalid(_("No request is waiting. Start again from your assistant."))
        # Before the client is looked up, so that a stranger cannot make this server call out.
        if not (member.subject_id if member else "link" in request.session):
            context = {
                "tenant": _likely_tenant(request),
                "member": member,
                "memberships": access.memberships(request),
            }
            return render(request, "oauth/sign_in.html", context)
        throttle.count(oauth=throttle.address(request))
        client = asked.client()
    except Problem as problem:
        return waiting.drop(_refuse(problem))
    response = _ask(request, asked=asked, client=client)
    response["Content-Security-Policy"] = CONSENT_POLICY
    return response


@person_page.form
def _ask(request: PersonRequest, asked: Authorization, client: Client) -> HttpResponse:
    stamps.shows(request, asdict(asked), client.name)
    form = ConsentForm(posted(request))
    if form.is_valid():
        with reporting(request, form=form):
            answer = {"error": "access_denied"}
            if "allow" in request.POST:
                choices = {"name": client.name, **form.cleaned_data}
                answer = {"code": connections.approve(request.actor, asked, **choices)}
            location = asked.answer(**answer, iss=oauth.issuer(request))
            return waiting.drop(HttpResponse(status=303, headers={"Location": location}))
    return render_form(request, "oauth/consent.html", form, asked=asked, client=client)


def _likely_tenant(request: HttpRequest) -> Tenant | None:
    """Return the tenant whose provider to offer: the browser's usual one, or the only one."""
    offering = list(personal_keys.offered_by()[:2])
    tenant = usual_tenant(request) or (offering[0] if len(offering) == 1 else None)
    if tenant is None:
        return None
    with tenant_scope(tenant.id):
        return tenant if SignInSettings.current().admits_people else None


def _refuse(problem: Problem) -> HttpResponse:
    return errors.page(problem.status, problem.detail, title=_("Nothing was connected"))
