"""What a session says about how it began.

A member who came through their tenant's provider is not signed in to Django: `request.user` stays
anonymous, and `session["provider"]` names one membership. So whatever belongs to the login (its
password, its second factors, its other tenants) is closed to them without a check on each page.
"""

import time

from allauth.account.utils import perform_login
from django.contrib import auth, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRefresh

from memoryconsole.signin import identities, logins
from memoryconsole.signin.models import Identity, SignInSettings
from memoryconsole.tenants import members
from memoryconsole.tenants.models import Member, Tenant, User

FRESH_SECONDS = 600


def is_fresh(request: HttpRequest) -> bool:
    """Return whether they signed in recently enough to do what cannot be undone."""
    return bool(time.time() - request.session.get("signed_in_at", 0) < FRESH_SECONDS)


def start_for_member(request: HttpRequest, member: Member, onward: str = "/") -> HttpResponse:
    auth.logout(request)
    request.session["tenant"] = str(member.tenant_id)
    response: HttpResponse = perform_login(request, member.user, redirect_url=onward)
    return response


def start_for_identity(
    request: HttpRequest, identity: Identity, *, fingerprint: str, second_factor: bool, at: float
) -> None:
    auth.logout(request)
    request.session["provider"] = {
        "identity": str(identity.id),
        "member": str(identity.member_id),
        "user": str(identity.member.user_id),
        "second_factor": second_factor,
        "fingerprint": fingerprint,
    }
    request.session["signed_in_at"] = at
    request.session.set_expiry(0)


def interruption(
    request: HttpRequest, tenant: Tenant, member: Member | None, *, staff: bool
) -> HttpResponse | None:
    """Return what to answer in place of a page, if the tenant does not accept this session."""
    response: HttpResponse
    if "provider" in request.session and not _provider_accepted(request, staff=staff):
        auth.logout(request)
        messages.warning(request, _("The sign-in settings have changed. Sign in again."))
        response = redirect("tenant_sign_in", tenant.slug)
    elif member and "provider" not in request.session and logins.needs_provider(member):
        # They stay signed in, since the login may open other tenants.
        shared = members.is_shared(member.user, tenant)
        onward = request.get_full_path() if request.method == "GET" else "/"
        context = {"tenant": tenant, "shared": shared, "onward": onward}
        response = render(request, "signin/provider_needed.html", context, status=403)
    elif staff and isinstance(request.user, User) and _lacks_second_factor(request.user):
        response = render(request, "signin/second_factor_needed.html", status=403)
    else:
        return None
    return HttpResponseClientRefresh() if "HX-Request" in request.headers else response


def _provider_accepted(request: HttpRequest, *, staff: bool) -> bool:
    own, came = SignInSettings.current(), request.session["provider"]
    if staff and not identities.satisfies(own, second_factor=came["second_factor"]):
        return False
    return own.admits_staff and Identity.objects.filter(id=came["identity"]).exists()


def _lacks_second_factor(user: User) -> bool:
    return SignInSettings.current().requires_second_factor and not logins.has_second_factor(user)
