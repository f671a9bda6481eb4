"""Ways in and out: the home page, one-time links, signing out, and the tenant's logo."""

import hashlib
import uuid
from contextlib import suppress

from django.contrib import auth
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.cache import get_conditional_response
from django.views.decorators.http import require_POST, require_safe

from memoryconsole.api.base import absolute
from memoryconsole.console import access, framing
from memoryconsole.console.oauth import waiting
from memoryconsole.console.pages import get_or_post
from memoryconsole.console.signin import session
from memoryconsole.tenants import links, tokens
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Logo, Role, Tenant


def tenant_of(token: str) -> Tenant | None:
    return Tenant.objects.filter(id__in=[tokens.tenant_of(token)]).first()


def spent(request: HttpRequest, tenant: Tenant | None = None) -> HttpResponse:
    return render(request, "console/link_spent.html", {"tenant": tenant}, status=410)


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
    """Sign in by a one-time link. Only a POST spends it, so a mail scanner does no harm."""
    found, host = None, framing.host(request)
    if (tenant := tenant_of(token)) and host in (None, tenant):
        with tenant_scope(tenant.id):
            found = links.find(token)
            if found and host and found.member_id:
                found = None
            elif request.method == "POST":
                found = links.redeem(token)
    if found is None:
        return spent(request, host or tenant)
    if request.method != "POST":
        unframed = absolute(request, request.get_full_path())
        context = {"tenant": tenant, "link": found, "unframed": unframed}
        return render(request, "console/link.html", context)
    if found.member is None:
        access.start_link_session(request, found)
        with suppress(ValueError):
            return redirect("behind", uuid.UUID(request.GET.get("recall", "")))
        return redirect(waiting.onward(request, "memories"))
    onward = waiting.onward(request, "/")
    if links.FIRST in request.GET and not found.member.user.has_usable_password():
        onward = reverse("account_set_password", query={"next": "/"})
    return session.start_for_member(request, found.member, onward)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    tenant_id = request.session.get("link", {}).get("tenant")
    auth.logout(request)
    return redirect("signed_out", tenant_id) if tenant_id else redirect("account_login")


@require_safe
def signed_out(request: HttpRequest, tenant_id: uuid.UUID) -> HttpResponse:
    """Tell a person who came by a link that they are signed out, unless they are back in."""
    back_in = request.user.is_authenticated or {"link", "provider"} & request.session.keys()
    if back_in and not framing.host(request):
        return redirect("home")
    tenant = Tenant.objects.filter(id=tenant_id).first()
    return render(request, "console/signed_out.html", {"tenant": tenant})


@require_POST
def sign_in_again(request: HttpRequest) -> HttpResponse:
    """Sign out and lead to the sign-in page, which checks that `next` is on this site."""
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
    """Serve a tenant's logo. It is public, since it is shown before a link is redeemed."""
    tenant = get_object_or_404(Tenant, id=tenant_id)
    with tenant_scope(tenant.id):
        stored = get_object_or_404(Logo.objects.all())
    headers = {
        # The browser asks each time, so that a new logo shows at once.
        "Cache-Control": "no-cache",
        "ETag": f'"{hashlib.sha256(stored.image).hexdigest()}"',
        # An SVG opened by itself could otherwise run a script on this origin.
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
    }
    response = HttpResponse(bytes(stored.image), content_type=tenant.logo_type, headers=headers)
    return get_conditional_response(request, headers["ETag"], response=response) or response
