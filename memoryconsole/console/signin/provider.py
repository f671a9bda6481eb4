"""Signing in through a tenant's OpenID Connect provider.

The provider is never called inside a transaction, and nothing is stored until it has answered.
"""

from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_safe

from memoryconsole.console import access
from memoryconsole.console.oauth import waiting
from memoryconsole.console.pages import is_local
from memoryconsole.console.signin import adapters, session
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid, NotFound, Problem
from memoryconsole.privacy.addresses import absolute
from memoryconsole.signin import identities, oidc, refusals, throttle
from memoryconsole.signin.models import SignInSettings
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Link, Tenant, User

TIME_TO_ANSWER = timedelta(minutes=10)
REMEMBERED_FOR = timedelta(days=365)


def addresses(tenant: Tenant) -> dict[str, str]:
    """Return a tenant's own sign-in and callback URLs, so no provider can answer for another."""
    names = ("tenant_sign_in", "provider_callback")
    return {name: absolute(reverse(name, args=[tenant.slug])) for name in names}


def usual_tenant(request: HttpRequest) -> Tenant | None:
    """Return the tenant whose provider this browser last came through."""
    slug = request.get_signed_cookie(settings.USUAL_TENANT_COOKIE_NAME, None)
    return Tenant.objects.filter(slug=slug, fenced_at=None).first() if slug else None


def connecting_url(request: HttpRequest, tenant: Tenant, invitation: str = "") -> str:
    """Return a link that ties an account at the provider to an invitation, or else to the login.

    `invitation` is its token's digest. The link works only in this browser, so that nobody can
    lure another person's account into their own membership.
    """
    get_token(request)
    ticket = signing.dumps(invitation, salt=_ticket_salt(request, tenant))
    return reverse("provider_for_staff", args=[tenant.slug], query={"connect": ticket})


def _ticket_salt(request: HttpRequest, tenant: Tenant) -> str:
    # Django replaces this secret at each sign-in, so a link is also for one login.
    return f"connect {tenant.id} {request.META.get('CSRF_COOKIE', '')}"


def _connecting(request: HttpRequest, tenant: Tenant) -> dict[str, str] | None:
    if "connect" not in request.GET:
        return None
    try:
        invitation = signing.loads(request.GET["connect"], salt=_ticket_salt(request, tenant))
    except signing.BadSignature:
        raise _stale() from None
    return {"invitation": invitation, "login": str(request.user.pk)}


def _proof(request: HttpRequest, connecting: dict[str, str] | None) -> identities.Proof | None:
    if connecting is None:
        return None
    user, invitation = request.user, connecting["invitation"]
    counts = str(user.pk) == connecting["login"] and (invitation or session.is_fresh(request))
    return identities.Proof(invitation, user if counts and isinstance(user, User) else None)


def _stale() -> Invalid:
    return Invalid(_("This sign-in took too long, or was begun in another browser or tab."))


def _find(slug: str) -> tuple[Tenant, SignInSettings]:
    tenant = get_object_or_404(Tenant, slug=slug, fenced_at=None)
    with tenant_scope(tenant.id):
        return tenant, SignInSettings.current()


def _check(request: HttpRequest, own: SignInSettings, *, staff: bool) -> None:
    if not (own.admits_staff if staff else own.admits_people):
        raise NotFound(_("This way of signing in is not turned on here."))
    throttle.count(provider=throttle.address(request))


def _refuse(request: HttpRequest, tenant: Tenant, problem: Problem) -> HttpResponse:
    context = {"tenant": tenant, "detail": problem.detail, **addresses(tenant)}
    return render(request, "signin/refused.html", context, status=problem.status)


@require_safe
def choose(request: HttpRequest, slug: str) -> HttpResponse:
    tenant, own = _find(slug)
    return render(request, "signin/choose.html", {"tenant": tenant, "own": own})


@require_GET
def start(request: HttpRequest, slug: str, *, staff: bool) -> HttpResponse:
    """Redirect to the provider. It takes a GET, since the CSP lets no form lead to another site."""
    tenant, own = _find(slug)
    attempt, again = oidc.Attempt(addresses(tenant)["provider_callback"]), "again" in request.GET
    try:
        _check(request, own, staff=staff)
        connecting = _connecting(request, tenant)
        response = HttpResponseRedirect(oidc.authorization_url(own, attempt, again=again))
    except Problem as problem:
        return _refuse(request, tenant, problem)
    onward = request.GET.get("next", "")
    if not is_local(onward) or len(onward) > limits.REFERENCE_CHARS:
        onward = waiting.onward(request, reverse("home"))
    asked = {"attempt": asdict(attempt), "staff": staff, "again": again, "next": onward}
    asked["connecting"] = connecting
    response.set_cookie(
        settings.PROVIDER_COOKIE_NAME,
        signing.dumps(asked, salt=_salt(own)),
        max_age=TIME_TO_ANSWER,
        path=reverse("provider_callback", args=[slug]),
        **adapters.cookie_options(),
    )
    return response


def _salt(own: SignInSettings) -> str:
    return f"provider {own.tenant_id} {own.issuer}"


@require_GET
def callback(request: HttpRequest, slug: str) -> HttpResponse:
    tenant, own = _find(slug)
    try:
        if not (code := request.GET.get("code")):
            raise Invalid(_("The sign-in was cancelled, or your provider turned it down."))
        asked = _asked(request, own)
        _check(request, own, staff=asked["staff"])
        wanted = identities.wanted_claims(own, staff=asked["staff"])
        claims = oidc.redeem(own, oidc.Attempt(**asked["attempt"]), code, wanted)
        response = _admit(request, tenant, own, claims, asked)
    except Problem as problem:
        if isinstance(problem, identities.Refused | oidc.ProviderFault):
            refusals.record(tenant, problem.code, getattr(problem, "member_id", None))
        response = _refuse(request, tenant, problem)
    response.delete_cookie(settings.PROVIDER_COOKIE_NAME, path=request.path)
    return response


def _asked(request: HttpRequest, own: SignInSettings) -> dict[str, Any]:
    cookie = request.COOKIES.get(settings.PROVIDER_COOKIE_NAME, "")
    try:
        asked: dict[str, Any] = signing.loads(cookie, salt=_salt(own), max_age=TIME_TO_ANSWER)
    except signing.BadSignature:
        raise _stale() from None
    if not constant_time_compare(request.GET.get("state", ""), asked["attempt"]["state"]):
        raise _stale()
    return asked


def _admit(
    request: HttpRequest,
    tenant: Tenant,
    own: SignInSettings,
    claims: oidc.Claims,
    asked: dict[str, Any],
) -> HttpResponse:
    with tenant_scope(tenant.id):
        if asked["staff"]:
            proof = _proof(request, asked.get("connecting"))
            session.start_for_identity(
                request,
                identities.sign_in_member(tenant, own, claims, proof),
                fingerprint=own.fingerprint,
                second_factor=identities.showed_second_factor(claims),
                at=oidc.authenticated_at(claims),
            )
        else:
            person = identities.sign_in_person(tenant, own, claims)
            access.start_link_session(request, Link(tenant=tenant, subject=person))
    response: HttpResponse = HttpResponseRedirect(asked["next"])
    if asked["staff"] and asked["again"] and not session.is_fresh(request):
        # The page that asked would only send them to the provider once more.
        with_password = reverse("account_login", query={"next": asked["next"]})
        context = {"tenant": tenant, "own": own, "with_password": with_password}
        response = render(request, "signin/not_confirmed.html", context, status=403)
    response.set_signed_cookie(
        settings.USUAL_TENANT_COOKIE_NAME,
        tenant.slug,
        max_age=REMEMBERED_FOR,
        **adapters.cookie_options(),
    )
    return response
