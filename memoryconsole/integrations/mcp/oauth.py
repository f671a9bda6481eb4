"""The OAuth endpoints that programs call. The person's pages are in console/oauth."""

from collections.abc import Callable
from functools import partial, wraps
from typing import TypeVar

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe
from rest_framework.request import Request

from memoryconsole.api import problems
from memoryconsole.api.base import absolute, bearer_token
from memoryconsole.integrations.mcp.methods import SERVER
from memoryconsole.lib.errors import Invalid
from memoryconsole.oauth import authorization, clients, connections
from memoryconsole.tenants import personal_keys, tokens
from memoryconsole.tenants.isolation import tenant_scope

View = Callable[[HttpRequest], HttpResponse]
T = TypeVar("T")

GRANT_TYPES = ["authorization_code", "refresh_token"]
OFF = "No organisation here lets people connect their own assistants."


def issuer(request: HttpRequest) -> str:
    return absolute(request, "/").removesuffix("/")


def resource(request: HttpRequest | Request) -> str:
    return absolute(request, reverse("mcp"))


def challenge(request: HttpRequest) -> str:
    """Return the `WWW-Authenticate` header that tells a refused client where to sign in."""
    if not personal_keys.offered_by().exists():
        return "Bearer"
    metadata = absolute(request, reverse("oauth_resource"))
    header = f'Bearer resource_metadata="{metadata}", scope="{" ".join(personal_keys.PERMISSIONS)}"'
    return f'{header}, error="invalid_token"' if bearer_token(request) else header


def _if_offered(view: View) -> View:
    @wraps(view)
    def wrapper(request: HttpRequest) -> HttpResponse:
        if personal_keys.offered_by().exists():
            return view(request)
        return problems.response(404, "not_found", OFF)

    return wrapper


@require_safe
@_if_offered
def resource_metadata(request: HttpRequest) -> HttpResponse:
    return JsonResponse(
        {
            "resource": resource(request),
            "resource_name": SERVER["title"],
            "authorization_servers": [issuer(request)],
            "scopes_supported": personal_keys.PERMISSIONS,
            "bearer_methods_supported": ["header"],
        }
    )


@require_safe
@_if_offered
def server_metadata(request: HttpRequest) -> HttpResponse:
    names = ("authorization", "token", "registration", "revocation")
    return JsonResponse(
        {
            "issuer": issuer(request),
            **{f"{name}_endpoint": absolute(request, reverse(f"oauth_{name}")) for name in names},
            "scopes_supported": personal_keys.PERMISSIONS,
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none"],
            "revocation_endpoint_auth_methods_supported": ["none"],
            "client_id_metadata_document_supported": True,
            "authorization_response_iss_parameter_supported": True,
        }
    )


@csrf_exempt
@require_POST
@_if_offered
def register(request: HttpRequest) -> HttpResponse:
    try:
        client_id, client = clients.register(request.body)
    except Invalid as problem:
        code = "invalid_redirect_uri" if problem.field else "invalid_client_metadata"
        return _error(code, problem.detail)
    registered = {
        "client_id": client_id,
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    }
    return JsonResponse(registered, status=201)


@csrf_exempt
@require_POST
def token(request: HttpRequest) -> HttpResponse:
    given = request.POST
    if not given.get("client_id") or not given.get("grant_type") or repeats(request):
        return _error("invalid_request", "Send a form with one grant_type and one client_id.")
    if given["grant_type"] not in GRANT_TYPES:
        return _error("unsupported_grant_type", f"Use {' or '.join(GRANT_TYPES)}.")
    if not authorization.names(resource(request), given.get("resource", "")):
        return _error("invalid_target", f"The only resource is {resource(request)}.")
    bound = {"client_id": given.get("client_id", ""), "resource": resource(request)}
    if given["grant_type"] == "refresh_token":
        issued = _in_tenant(given.get("refresh_token", ""), partial(connections.refresh, **bound))
    else:
        bound["verifier"] = given.get("code_verifier", "")
        bound["redirect_uri"] = given.get("redirect_uri", "")
        issued = _in_tenant(given.get("code", ""), partial(connections.redeem, **bound))
    if issued is None:
        return _error("invalid_grant", "It is wrong, spent, expired or revoked. Sign in again.")
    return JsonResponse(
        {
            "access_token": issued.access,
            "token_type": "Bearer",
            "expires_in": int(connections.ACCESS_LIFETIME.total_seconds()),
            "refresh_token": issued.refresh,
            "scope": " ".join(issued.permissions),
        }
    )


@csrf_exempt
@require_POST
def revoke(request: HttpRequest) -> HttpResponse:
    secret, client_id = request.POST.get("token"), request.POST.get("client_id")
    if not secret or not client_id or repeats(request):
        return _error("invalid_request", "Send a form with one token and one client_id.")
    _in_tenant(secret, partial(connections.revoke, client_id=client_id))
    return JsonResponse({})


def repeats(request: HttpRequest) -> bool:
    """Whether any parameter has two values, which OAuth forbids."""
    given = request.POST if request.method == "POST" else request.GET
    return any(len(set(values)) > 1 for _name, values in given.lists())


def _in_tenant(secret: str, act: Callable[[str], T]) -> T | None:
    if (tenant_id := tokens.tenant_of(secret.partition(".")[0])) is None:
        return None
    with tenant_scope(tenant_id, by_index=True, timeout=settings.STATEMENT_TIMEOUT):
        return act(secret)


def _error(code: str, description: str) -> HttpResponse:
    return JsonResponse({"error": code, "error_description": description}, status=400)
