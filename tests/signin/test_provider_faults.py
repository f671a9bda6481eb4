"""Settings and answers that must not be accepted."""

import base64
import hashlib
import re
import time
from datetime import timedelta
from urllib.parse import parse_qs, urlencode, urlsplit

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from flask import request
from jwt.algorithms import ECAlgorithm

from memoryconsole.signin import throttle
from memoryconsole.tenants.setup import create_tenant
from tests import fakes
from tests.privacy.desk import subject_id
from tests.receiver import Receiver, running
from tests.signin.steps import KIM, PASSWORD, is_in
from tests.support import Staff, Visitor, as_owner, columns_holding

CONFIGURATION = "/.well-known/openid-configuration"
STAFF = "/sign-in/acme/staff"
KEY, STRANGERS_KEY = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))


def refusal(admin, **settings):
    response = admin.post("/staff/sign-in", settings)
    assert response.status_code == 400
    return response.text


def reissue(provider, changes, key=KEY, algorithm="ES256"):
    """Has the provider list a key that the test holds, and send its tokens changed."""

    def alter(tokens):
        claims = jwt.decode(tokens["id_token"], options={"verify_signature": False}) | changes
        kept = {name: value for name, value in claims.items() if value is not None}
        return tokens | {"id_token": jwt.encode(kept, key, algorithm)}

    listed = {"keys": [ECAlgorithm.to_jwk(KEY.public_key(), as_dict=True)]}
    provider.alterations |= {"/oauth2/token": alter, "/jwks": lambda _: listed}


def test_the_secret_is_stored_encrypted_and_never_shown(provider, kim):
    secret = provider.set_up(kim)["client_secret"]
    assert is_in(provider.staff())
    assert columns_holding(secret) == set()
    [(stored,)] = as_owner("SELECT client_secret FROM signin_signinsettings")
    page = kim.page("/staff/sign-in") + refusal(kim, client_secret=secret)
    assert provider.issuer in page
    assert [each for each in (secret, stored) if each in page] == []


def test_bad_settings_are_refused_with_the_cause(tenant, provider, kim):
    good = provider.set_up(kim)
    with running(Receiver()) as server:
        elsewhere = good | {"issuer": server.url}
        assert "Give the client secret" in refusal(kim, **elsewhere | {"client_secret": ""})
        assert server.requests == []
        for cause, answer in {
            "answered 404": (404,),
            "answered 302": (302, b"", {"Location": provider.issuer + CONFIGURATION}),
            "no JSON object": (200, b"[]"),
            "another issuer": (200, b"{}"),
            "lacks authorization_endpoint": (200, b'{"issuer": "%s"}' % server.url.encode()),
        }.items():
            server.answers(*answer)
            assert cause in refusal(kim, **elsewhere)
    assert "whole URL" in refusal(kim, **good | {"issuer": "nonsense"})
    assert is_in(provider.staff())


def test_no_call_gets_past_the_guard(provider, kim, settings):
    good = provider.set_up(kim)
    with running(Receiver()) as server:
        # The provider is allowed by its name, and this server, at its address, is not.
        named = provider.issuer.replace("127.0.0.1", "localhost")
        settings.OUTBOUND_ALLOW = ["localhost"]
        assert "not a public address" in refusal(kim, **good | {"issuer": server.url})
        assert "not a public address" in Visitor().get(STAFF).text
        kim.submit("/staff/sign-in", **good | {"issuer": named})
        assert is_in(provider.staff())
        for endpoint in ("token_endpoint", "jwks_uri"):
            provider.alterations[CONFIGURATION] = lambda found, e=endpoint: found | {e: server.url}
            assert "not a public address" in provider.staff().last.text
        assert server.requests == []


def test_a_secret_from_before_new_keys_were_accepted_is_explained(provider, kim, settings):
    provider.set_up(kim)
    settings.DIGEST_KEY += "another"
    assert "An admin must give it again" in provider.staff().last.text


def test_a_wrong_secret_and_a_cancelled_sign_in_are_explained(provider, kim):
    provider.set_up(kim, client_secret=fakes.password())
    assert "check the client id and secret" in provider.staff().last.text
    visitor = Visitor()
    assert "was cancelled" in visitor.get(provider.answer(visitor, STAFF, action="deny")).text


def test_an_answer_works_once_in_the_browser_and_tenant_that_asked(provider, kim):
    provider.set_up(kim)
    provider.set_up(Staff(create_tenant("other"), "admin", email=KIM))
    provider.knows("u1", email=KIM, email_verified=True)
    asker, another = Visitor(), Visitor()
    back = provider.answer(asker, STAFF, sub="u1")
    cookies = asker.cookies.output(header="")
    assert another.get(back).status_code == 400
    another.get(STAFF)
    assert another.get(back).status_code == 400
    another.cookies.load(cookies)
    assert another.get(back.replace("/acme/", "/other/")).status_code == 400
    assert asker.get(back).status_code == 302
    another.cookies.load(cookies)
    assert another.get(back).status_code == 502
    assert (is_in(asker), is_in(another)) == (True, False)


def test_a_token_that_fails_any_check_signs_nobody_in(provider, kim):
    client = provider.set_up(kim)["client_id"]
    reissue(provider, {})
    assert is_in(provider.staff())
    for cause, token in (
        ("Signature verification failed", [{}, STRANGERS_KEY]),
        ("alg value is not allowed", [{}, None, "none"]),
        ("alg value is not allowed", [{}, fakes.noise(40), "HS256"]),
        ("Invalid issuer", [{"iss": "https://other.example"}]),
        ("Audience", [{"aud": "other"}]),
        ("another client", [{"aud": [client, "other"], "azp": "other"}]),
        ("expired", [{"exp": time.time() - 600}]),
        ("missing", [{"exp": None}]),
        ("another sign-in", [{"nonce": "other"}]),
        ("another sign-in", [{"nonce": None}]),
    ):
        reissue(provider, *token)
        visitor = provider.staff()
        assert cause in visitor.last.text
        assert not is_in(visitor)


def test_a_malformed_answer_is_the_providers_fault(provider, kim):
    provider.set_up(kim)
    for path, answer in (
        ("/oauth2/token", {}),
        ("/oauth2/token", {"id_token": ["\ud800"]}),
        ("/jwks", {}),
        ("/jwks", {"keys": [1]}),
        ("/jwks", {"keys": [{"kty": "RSA", "n": 1, "e": None}]}),
    ):
        provider.alterations = {path: lambda _, answer=answer: answer}
        assert provider.staff().last.status_code == 502


def test_claims_that_the_token_lacks_are_asked_for(provider, kim):
    provider.set_up(kim)
    reissue(provider, {"email": None, "email_verified": None})
    provider.alterations["/userinfo"] = lambda found: found | {"sub": "u2"}
    assert "about someone else" in provider.staff().last.text
    del provider.alterations["/userinfo"]
    assert is_in(provider.staff())


def test_the_code_is_redeemed_with_pkce_in_the_way_that_the_provider_asks(tenant, provider, kim):
    method, sent = "client_secret_post", {}
    registered = provider.register(tenant, token_endpoint_auth_method=method)
    kim.submit("/staff/sign-in", **registered, for_staff="on")
    provider.alterations = {
        CONFIGURATION: lambda found: found | {"token_endpoint_auth_methods_supported": [method]},
        "/oauth2/token": lambda tokens: sent.update(request.form) or tokens,
    }
    provider.knows("u1", email=KIM, email_verified=True)
    visitor = Visitor()
    asked = visitor.get(STAFF)["Location"]
    visitor.get(provider.http.post(asked, data={"sub": "u1"}).headers["Location"])
    assert is_in(visitor)
    digest = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest())
    assert parse_qs(urlsplit(asked).query)["code_challenge"] == [digest.decode().rstrip("=")]


def test_a_visitor_cannot_make_the_server_call_the_provider_without_end(provider, kim, monkeypatch):
    provider.set_up(kim)
    monkeypatch.setitem(throttle.LIMITS, "provider", [(2, timedelta(hours=1))])
    assert [Visitor().get(STAFF).status_code for _ in range(3)] == [302, 302, 429]


@pytest.fixture
def erasure_page(tenant, provider, kim, host):
    provider.set_up(kim)
    host.remember("Keeps bees")
    Staff(tenant, "privacy_officer", email=KIM)
    return f"/staff/privacy/erasures/new?type=subject&subject={subject_id('mira')}"


def sign_in_again(provider, page, auth_time):
    reissue(provider, {"auth_time": auth_time})
    start = f"{STAFF}?{urlencode({'again': '', 'next': page})}"
    return provider.sign_in(start, "u1", email=KIM, email_verified=True)


def test_only_a_recent_auth_time_opens_an_erasure(provider, erasure_page):
    now = int(time.time())
    unproven = [None, str(now), [now], True, -1, float("nan"), float("inf"), 10**400]
    for auth_time in (*unproven, now * 1000, now + 3600, now - 3600):
        staff = sign_in_again(provider, erasure_page, auth_time)
        assert "did not confirm" in staff.last.text, auth_time
        for visitor in (staff, provider.staff()):
            assert "Sign in again first" in visitor.page(erasure_page), auth_time
    for auth_time in (now - 60, now + 0.5, now + 50):  # the last, from a clock that is a bit fast
        assert 'name="typed"' in sign_in_again(provider, erasure_page, auth_time).last.text


def test_a_password_gets_past_a_provider_that_sends_no_auth_time(provider, erasure_page):
    staff = sign_in_again(provider, erasure_page, None)
    assert (staff.last.status_code, staff.last.redirect_chain) == (403, [])
    form = re.search(r'href="([^"]+)">Sign in with a password', staff.last.text)[1]
    assert 'name="typed"' in staff.submit(form, login=KIM, password=PASSWORD)
