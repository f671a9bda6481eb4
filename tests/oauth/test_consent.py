import json
import secrets
from ipaddress import ip_network
from urllib.parse import urlsplit

import pytest
from django.test import Client

from memoryconsole.catalogue.registry import tables
from memoryconsole.oauth.clients import CURSOR
from memoryconsole.tenants.setup import create_tenant
from tests.console.forms import Browser, Form, forms_on
from tests.lib.test_outbound import authority  # noqa: F401
from tests.oauth.steps import CALLBACK, CONSENT, Assistant, press, query_of, register
from tests.receiver import Receiver, running
from tests.signin.conftest import provider, running_provider  # noqa: F401
from tests.signin.steps import KIM, PASSWORD, with_password
from tests.support import Agent, Person, Staff, Visitor, as_owner

ASKS = "to your memory?"
REFUSES = "Nothing was connected"


def connections():
    return as_owner("SELECT count(*) FROM oauth_connection")[0][0]


def test_it_is_off_until_a_tenant_allows_it(admin, mira):
    paths = ["protected-resource", "protected-resource/mcp", "authorization-server"]

    def statuses():
        found = [Client().get(f"/.well-known/oauth-{path}") for path in paths]
        return [each.status_code for each in [*found, register()]]

    assert statuses() == [404] * 4
    assert Client().post("/mcp")["WWW-Authenticate"] == "Bearer"
    assert "cannot be connected here" in Assistant("any").ask_in(mira).text
    admin.submit("/staff/connect/personal-keys", on="true")
    assert statuses() == [200, 200, 200, 201]
    metadata = "http://testserver/.well-known/oauth-protected-resource/mcp"
    challenge = f'Bearer resource_metadata="{metadata}", scope="read write"'
    assert Client().post("/mcp")["WWW-Authenticate"] == challenge
    wrong = Client().post("/mcp", headers={"Authorization": "Bearer wrong"})
    assert wrong["WWW-Authenticate"] == f'{challenge}, error="invalid_token"'


def test_one_tenants_setting_does_not_open_another(assistant):
    browser = Browser(Person(Agent(create_tenant("other"), "App", can="link"), "mira"))
    assert "does not offer this" in assistant.ask_in(browser).text
    assert press(browser, "Cancel", allow="").status_code == 403
    assert connections() == 0
    assert query_of(press(browser, "Cancel"))["error"] == "access_denied"


def test_the_page_says_who_asks_for_what_and_cannot_be_framed(allowed, mira):
    assistant = Assistant(client_name="<b>Help\u202eer</b>\0\n " + "x" * 200)
    page = assistant.ask_in(mira, scope="read offline_access")
    assert f"<bdi>&lt;b&gt;Helper&lt;/b&gt; {'x' * 46}</bdi>" in page.text
    for shown in ("<strong>assistant.example", "<bdi>Acme", "<bdi>mira", "It can search"):
        assert shown in page.text
    assert "It can add" not in page.text
    assert "frame-ancestors 'none'" in page["Content-Security-Policy"]
    assert page["X-Frame-Options"] == "DENY"


@pytest.mark.parametrize("callback", [f"{CALLBACK}?own=1", CURSOR])
def test_the_form_acts_once(allowed, mira, callback):
    browser = Browser(mira)
    Assistant(redirect_uris=[callback]).ask_in(browser, redirect_uri=callback)
    form, reloaded = browser.form(CONSENT, "Connect"), browser.form(CONSENT, "Connect")
    first, second = (browser.post(CONSENT, form.fields) for _ in range(2))
    assert first["Location"] == second["Location"]
    assert first["Location"].startswith(callback)
    assert query_of(first).items() >= {"state": "a b&c", "iss": "http://testserver"}.items()
    assert "No request is waiting" in browser.send(reloaded).text
    assert connections() == 1


def test_the_form_acts_only_on_what_it_showed(assistant, mira, host):
    browser = Browser(mira)
    assistant.ask_in(browser)
    form = browser.form(CONSENT, "Connect")
    assert browser.send(Form(CONSENT, {"allow": ""})).status_code == 403
    Assistant(client_name="Another").ask_in(browser)
    assert "this changed after you opened it" in browser.send(form).text

    form = browser.form(CONSENT, "Connect")
    link = host.ok("POST", "console-links", {"subject": "tom"})["url"]
    assert "<bdi>tom" in browser.send(browser.form(link, "Continue")).text
    assert "another person" in Browser(browser, strict=False).send(form).text
    assert connections() == 0


def test_a_faulty_request_is_shown_and_never_redirected(assistant, mira):
    assert ASKS in assistant.ask_in(mira, resource="HTTP://TESTSERVER/mcp").text
    for fault in [
        {"response_type": "token"},
        {"code_challenge_method": "plain"},
        {"code_challenge_method": []},
        {"code_challenge": []},
        {"code_challenge": "short"},
        {"client_id": assistant.client_id[:-2]},
        {"client_id": "\0"},
        {"client_id": "https://127.0.0.1:99999/client.json"},
        {"redirect_uri": []},
        {"redirect_uri": f"{CALLBACK}/"},
        {"redirect_uri": f"{CALLBACK}?more"},
        {"redirect_uri": "https://assistant.example:8443/callback"},
        {"redirect_uri": ["https://other.example/", CALLBACK]},
        {"resource": "https://other.example/mcp"},
        {"resource": "http://testserver/api/v1"},
        {"state": "a\r\nb"},
        {"state": secrets.token_urlsafe(2000)},
    ]:
        page = assistant.ask_in(mira, **fault)
        assert (page.status_code, REFUSES in page.text) == (400, True), fault
        assert {to for to, _status in page.redirect_chain} <= {CONSENT}


def test_only_a_loopback_port_may_vary(allowed, mira):
    assistant = Assistant(redirect_uris=["http://127.0.0.1:1000/back"])
    page = assistant.ask_in(mira, redirect_uri="http://127.0.0.1:2000/back")
    assert "a program on this device" in page.text
    for other in ("http://127.0.0.1:1000/other", "http://localhost:1000/back"):
        assert REFUSES in assistant.ask_in(mira, redirect_uri=other).text


def test_registration_keeps_only_safe_addresses(allowed):
    unsafe = [
        "http://assistant.example/",
        "http://localhost.assistant.example/",
        "http://localhost:80@assistant.example/",
        "https://good.example@assistant.example/",
        "https://assistant.example\\.good.example/",
        "https://assistant.example/#part",
        "https://аssistant.example/",
        "javascript:alert(1)",
        f"{CALLBACK}\n",
        7,
    ]
    assert register(redirect_uris=[*unsafe, CALLBACK]).json()["redirect_uris"] == [CALLBACK]
    long = [f"{CALLBACK}/{secrets.token_urlsafe(300)}" for _ in range(5)]
    for uris in (unsafe, CALLBACK, None, long):
        assert register(redirect_uris=uris).json()["error"] == "invalid_redirect_uri"
    for body in ("[]", "{", "[" * 9000, json.dumps({"client_name": "x" * 20_000})):
        answer = Client().post("/oauth/register", body, content_type="application/json")
        assert answer.json()["error"] == "invalid_client_metadata"
    assert register(client_name=None).json()["client_name"] == "assistant.example"


def test_a_stranger_stores_nothing(allowed):
    def rows():
        return as_owner(" UNION ALL ".join(f"SELECT count(*) FROM {name}" for name in tables))

    before, assistant = rows(), Assistant()
    assert "Sign in to connect" in assistant.ask_in(Client()).text
    assert assistant.redeem("none")["error"] == "invalid_grant"
    assert rows() == before


def test_a_document_is_fetched_through_the_guard_and_checked(allowed, mira, settings, authority):  # noqa: F811
    server = Receiver()
    server.socket = authority.server_context().wrap_socket(server.socket, server_side=True)
    assistant = Assistant(f"https://127.0.0.1:{server.server_port}/client.json")
    good = {"client_id": assistant.client_id, "client_name": "Mine", "redirect_uris": [CALLBACK]}

    def is_accepted(status=200, **changes):
        server.answers(status, json.dumps(good | changes).encode(), {"Location": "/other"})
        return ASKS in assistant.ask_in(mira).text

    with running(server):
        assert not is_accepted()
        settings.OUTBOUND_ALLOW = [ip_network("127.0.0.1")]
        assert "Sign in to connect" in assistant.ask_in(Client()).text
        assert server.requests == []
        assert is_accepted()
        signs = {"token_endpoint_auth_method": "private_key_jwt"}
        assert is_accepted(**signs, token_endpoint_auth_methods_supported=["none"])
        assert not is_accepted(**signs)
        assert not is_accepted(302)
        assert not is_accepted(client_id=f"{assistant.client_id}2")
        assert not is_accepted(redirect_uris=["https://other.example/"])
        assert not is_accepted(padding="x" * 20_000)
    assert {each.path for each in server.requests} == {"/client.json"}


def test_a_password_leads_back_to_the_question(assistant, tenant):
    with_password(tenant, subject="kim")
    browser = Browser()
    address = f"/account/sign-in?next={CONSENT}"
    assert address in assistant.ask_in(browser).text
    page = browser.send(browser.form(address, "Sign in", login=KIM, password=PASSWORD))
    assert (ASKS in page.text, "<bdi>kim" in page.text) == (True, True)


def test_the_provider_leads_back_to_the_question(assistant, admin, mira, provider):  # noqa: F811
    provider.set_up(admin)
    visitor = Visitor()
    assert 'href="/sign-in/acme/me"' in assistant.ask_in(visitor).text
    page = provider.sign_in("/sign-in/acme/me", "mira", visitor=visitor).last
    assert (ASKS in page.text, "<bdi>mira" in page.text) == (True, True)


def test_an_embedded_page_gives_the_address_and_never_asks(assistant, host):
    as_owner("UPDATE tenants_tenant SET frame_origins = '{https://acme.example}'")
    assistant.ask_in(browser := Browser())
    link = urlsplit(host.ok("POST", "console-links", {"subject": "mira", "embed": True})["url"])
    frame = link.path.partition("/link/")[0]
    page = browser.send(browser.form(link.path, "Continue"))
    assert page.redirect_chain == [(f"{frame}/me", 302)]
    assert "<code>http://testserver/mcp<" in browser.get(f"{frame}/me/assistants").text
    assert browser.get(frame + CONSENT).status_code == 404
    assert "Sign in to connect" in browser.get(CONSENT).text


def test_a_login_can_switch_to_the_tenant_that_has_its_memory(assistant, tenant):
    Staff(tenant, email=KIM, subject="kim")
    browser = Browser(Staff(create_tenant("other"), "admin", email=KIM))
    assert "no memory of its own" in assistant.ask_in(browser).text
    hidden = forms_on(browser.get("/account/tenants").text)[-1].fields
    page = browser.send(Form("/account/tenants", hidden | {"tenant": tenant.id}))
    assert (ASKS in page.text, "<bdi>Acme" in page.text) == (True, True)


def test_the_limit_on_keys_holds(assistant, mira):
    for _ in range(10):
        assistant.code_from(mira)
    browser = Browser(mira)
    assistant.ask_in(browser)
    assert "Disconnect one first" in press(browser, "Connect").text
