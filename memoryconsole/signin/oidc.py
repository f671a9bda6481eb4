"""OpenID Connect's authorization code flow, with PKCE. PyJWT checks the token.

allauth's own client is not used: it would call the provider past the guard in outbound.py, and
would tie the provider's account to a whole login, where this ties it to one membership.
"""

import base64
import hashlib
import json
import secrets
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

import httpx2
import jwt
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _

from memoryconsole.lib import outbound
from memoryconsole.lib.errors import Problem
from memoryconsole.signin.models import SignInSettings
from memoryconsole.tenants.encryption import Undecryptable

Claims = dict[str, Any]

# Never `none`, nor one that is keyed by a shared secret.
ALGORITHMS = [f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)]
ALGORITHMS.append("EdDSA")
CLOCK_SKEW_SECONDS = 60
ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")


class ProviderFault(Problem):
    """The provider cannot be reached, or its answer cannot be trusted."""

    status = 502
    code = "provider_fault"


@dataclass(frozen=True)
class Attempt:
    """What ties the provider's answer to the browser that asked for it."""

    redirect_uri: str
    state: str = field(default_factory=partial(secrets.token_urlsafe, 32))
    nonce: str = field(default_factory=partial(secrets.token_urlsafe, 32))
    verifier: str = field(default_factory=partial(secrets.token_urlsafe, 32))


def discover(issuer: str) -> dict[str, Any]:
    found = _fetch(_("configuration"), issuer.rstrip("/") + "/.well-known/openid-configuration")
    if found.get("issuer") != issuer:
        raise ProviderFault(
            _("The provider’s configuration names another issuer. It must match to the letter.")
        )
    for name in ENDPOINTS:
        if not str(found.get(name)).startswith(("https://", "http://")):
            raise ProviderFault(_("The provider’s configuration lacks %s.") % name)
    return found


def authorization_url(own: SignInSettings, attempt: Attempt, *, again: bool) -> str:
    challenge = urlsafe_base64_encode(hashlib.sha256(attempt.verifier.encode()).digest())
    query = {
        "response_type": "code",
        "client_id": own.client_id,
        "redirect_uri": attempt.redirect_uri,
        "scope": own.scopes,
        "state": attempt.state,
        "nonce": attempt.nonce,
        "code_challenge": challenge,
        "code_challenge_method": "S256",
        **({"prompt": "login", "max_age": "0"} if again else {}),
    }
    try:
        url = httpx2.URL(discover(own.issuer)["authorization_endpoint"])
    except (httpx2.InvalidURL, UnicodeError):
        raise ProviderFault(_("The provider’s sign-in address is not valid.")) from None
    return str(url.copy_merge_params(query))


def redeem(own: SignInSettings, attempt: Attempt, code: str, wanted: Collection[str]) -> Claims:
    """Exchange the code for a token, and return its verified claims."""
    provider = discover(own.issuer)
    tokens = _exchange(own, provider, attempt, code)
    claims = _verify(own, str(tokens.get("id_token")), _fetch(_("keys"), provider["jwks_uri"]))
    if claims.get("nonce") != attempt.nonce:
        raise ProviderFault(_("The provider’s token is for another sign-in."))
    if {"email", "xms_edov"} <= claims.keys():
        # Entra ID's claim that the owner of the address's domain is verified. It may send "1".
        claims.setdefault("email_verified", str(claims["xms_edov"]).lower() in ("true", "1"))
    if claims.keys() >= set(wanted) or not provider.get("userinfo_endpoint"):
        return claims
    bearer = {"Authorization": f"Bearer {quote(str(tokens.get('access_token')), safe='+/=!|:*')}"}
    more = _fetch(_("user info"), str(provider["userinfo_endpoint"]), bearer)
    if more.get("sub") != claims["sub"]:
        raise ProviderFault(_("The provider’s user info is about someone else."))
    if "email" in claims and more.get("email") != claims["email"]:
        more.pop("email_verified", None)  # it speaks of another address
    return more | claims


def authenticated_at(claims: Claims) -> float:
    """Return when the person last proved who they are, or 0 if no believable time is given.

    It may be days ago, since a provider lets through someone who is still signed in there.
    """
    at, now = claims.get("auth_time"), time.time()
    if isinstance(at, int | float) and 0 < at <= now + CLOCK_SKEW_SECONDS:
        return min(at, now)
    return 0


def _exchange(
    own: SignInSettings, provider: dict[str, Any], attempt: Attempt, code: str
) -> dict[str, Any]:
    form = {
        "grant_type": "authorization_code",
        "code": code,
        "redirect_uri": attempt.redirect_uri,
        "code_verifier": attempt.verifier,
    }
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    try:
        secret = own.read_secret()
    except Undecryptable:
        raise ProviderFault(
            _("The client secret was stored under another key. An admin must give it again.")
        ) from None
    methods = str(provider.get("token_endpoint_auth_methods_supported"))
    if "client_secret_post" in methods and "client_secret_basic" not in methods:
        form |= {"client_id": own.client_id, "client_secret": secret}
    else:
        pair = f"{quote(own.client_id, safe='')}:{quote(secret, safe='')}"
        headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
    return _fetch(_("token"), provider["token_endpoint"], headers, urlencode(form).encode())


def _verify(own: SignInSettings, token: str, key_set: dict[str, Any]) -> Claims:
    try:
        key_id = jwt.get_unverified_header(token).get("kid")
        keys = [
            key
            for key in jwt.PyJWKSet.from_dict(key_set).keys
            if key_id in (None, key.key_id) and key.public_key_use in (None, "sig")
        ]
        if not keys:
            raise jwt.InvalidKeyError("Signed with a key that the provider does not list")
        claims: Claims = jwt.decode(
            token,
            keys[0].key,
            ALGORITHMS,
            audience=own.client_id,
            issuer=own.issuer,
            leeway=CLOCK_SKEW_SECONDS,
            options={"require": ["exp", "iat", "sub"]},
        )
    # The last three are how PyJWT meets a key that is malformed, or of the wrong kind.
    except (jwt.PyJWTError, AttributeError, TypeError, ValueError) as error:
        raise ProviderFault(_("The provider’s token is not valid: %.100s.") % error) from None
    if claims.get("azp", own.client_id) != own.client_id:
        raise ProviderFault(_("The provider’s token was issued to another client."))
    return claims


def _fetch(
    what: str, url: str, headers: dict[str, str] | None = None, form: bytes | None = None
) -> dict[str, Any]:
    headers = {"Accept": "application/json", **(headers or {})}
    try:
        answer = outbound.fetch("POST" if form else "GET", url, headers=headers, content=form)
    except outbound.Unreachable as error:
        raise ProviderFault(_("The provider was not reached. %s") % error) from None
    about = {"what": what, "status": answer.status}
    if form and answer.status in (400, 401):
        raise ProviderFault(
            _(
                "The provider refused to finish the sign-in. Try again. If it goes on, "
                "an admin should check the client id and secret."
            )
        )
    if answer.status != 200:
        raise ProviderFault(_("Asked for its %(what)s, the provider answered %(status)s.") % about)
    try:
        found = json.loads(answer.body)
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise ProviderFault(_("Asked for its %(what)s, the provider sent no JSON object.") % about)
    return found
