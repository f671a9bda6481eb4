"""Ways in and out: the front door, one-time links, signing out, and the tenant's logo."""

import uuid

from allauth.account.utils import perform_login
from django.contrib import auth
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from memoryconsole.console import access
from memoryconsole.console.pages import get_or_post
from memoryconsole.tenants import links, tokens
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Logo, Role, Tenant


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    member = access.current_member(request)
    if member and member.roles == [Role.REVIEWER]:
        return redirect("inbox")
    if member and member.roles == [Role.PRIVACY_OFFICER]:
        return redirect("privacy")
    return redirect("overview" if member and member.roles else "memories")


@get_or_post
def link(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST spends the link, so a mail scanner that opens it does no harm."""
    tenant = Tenant.objects.filter(id=tokens.tenant_of(token) or uuid.uuid4()).first()
    found = None
    if tenant:
        with tenant_scope(tenant.id):
            found = links.redeem(token) if request.method == "POST" else links.find(token)
    if found is None:
        return render(request, "console/link_spent.html", {"tenant": tenant}, status=410)
    if request.method != "POST":
        return render(request, "console/link.html", {"tenant": tenant, "link": found})
    if found.member is None:
        access.start_link_session(request, found)
        return redirect("memories")
    auth.logout(request)
    request.session["tenant"] = str(found.tenant_id)
    response: HttpResponse = perform_login(request, found.member.user, redirect_url="/")
    return response


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    tenant_id = request.session.get("link", {}).get("tenant")
    auth.logout(request)
    return redirect("signed_out", tenant_id) if tenant_id else redirect("account_login")


@require_safe
def signed_out(request: HttpRequest, tenant_id: uuid.UUID) -> HttpResponse:
    """Where a person lands who came by a link. Someone who is signed in again is not told so."""
    if request.user.is_authenticated or {"link", "provider"} & request.session.keys():
        return redirect("home")
    tenant = Tenant.objects.filter(id=tenant_id).first()
    return render(request, "console/signed_out.html", {"tenant": tenant})


@require_POST
def sign_in_again(request: HttpRequest) -> HttpResponse:
    """The sign-in page checks that `next` is on this site."""
    tenant, onward = request.session.get("tenant"), request.POST.get("next", "/")
    member = access.current_member(request) if "provider" in request.session else None
    auth.logout(request)
    if member:
        query = {"again": "", "next": onward}
        return redirect(reverse("tenant_sign_in", args=[member.tenant.slug], query=query))
    request.session["tenant"] = tenant
    return redirect_to_login(onward)


@require_safe
def logo(request: HttpRequest, tenant_id: uuid.UUID) -> HttpResponse:
    """Public, since it is shown before a link is redeemed."""
    tenant = get_object_or_404(Tenant, id=tenant_id)
    with tenant_scope(tenant.id):
        stored = Logo.objects.first()
    if stored is None:
        raise Http404
    headers = {
        "Cache-Control": "max-age=300",
        # An SVG opened by itself could otherwise run a script on this origin.
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
    }
    return HttpResponse(bytes(stored.image), content_type=tenant.logo_type, headers=headers)
