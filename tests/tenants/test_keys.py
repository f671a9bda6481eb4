from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from memoryconsole.lib.errors import Invalid
from memoryconsole.tenants import tokens
from tests.support import Agent, Person, as_owner, columns_holding, item


def run(*args):
    call_command(*args, stdout=(output := StringIO()))
    return output.getvalue()


def status(token):
    return Client().get("/api/v1/status", headers={"Authorization": f"Bearer {token}"}).status_code


def test_a_key_is_printed_alone_and_only_its_digest_is_kept(tenant):
    [token] = run("create_key", "acme", "--agent=Coach", "--can=read").splitlines()
    assert status(token) == 200
    assert columns_holding(tokens.digest(token)) == {"tenants_key.digest"}
    assert columns_holding(token[-30:]) == set()


def test_a_revoked_key_stops_at_once_with_its_links_and_their_sessions(host):
    mira = Person(host, "mira")
    url = host.ok("POST", "console-links", {"subject": "mira"})["url"]
    key_id = run("list_keys", "acme").split()[0]
    run("revoke_key", "acme", key_id)
    assert status(host.token) == 401
    assert Client().post(url).status_code == 410
    assert mira.get("/me").status_code == 302
    assert run("list_keys", "acme").split()[-1] == "revoked"


def test_a_scope_adds_to_a_key_unless_it_is_limited_to_shared_ones(tenant):
    def lists_a_person(*options):
        token = run("create_key", "acme", "--can=read", "--scope=team:support", *options).strip()
        headers = {"Authorization": f"Bearer {token}"}
        return Client().get("/api/v1/memories?subject=mira", headers=headers).status_code

    assert (lists_a_person("--agent=A"), lists_a_person("--agent=B", "--shared-only")) == (200, 403)
    assert [row.split("\t")[4:] for row in run("list_keys", "acme").splitlines()] == [
        ["live"],
        ["live", "shared only: team:support"],
    ]
    with pytest.raises(Invalid, match="cannot have a subject"):
        lists_a_person("--agent=C", "--shared-only", "--subject=mira")


def test_a_key_expires(tenant):
    token = run("create_key", "acme", "--agent=Coach", "--can=read", "--days=1").strip()
    assert status(token) == 200
    as_owner("UPDATE tenants_key SET expires_at = expires_at - interval '1 day'")
    assert status(token) == 401


def test_wrong_keys_all_get_the_same_answer(tenant, agent):
    guess = tokens.make(tokens.KEY_PREFIX, tenant.id)
    answers = [
        Client().get("/api/v1/status", headers={"Authorization": header})
        for header in ("", "Bearer", "Bearer é", f"Basic {agent.token}", f"Bearer {guess}")
    ]
    assert {(a.status_code, a["WWW-Authenticate"], a.text) for a in answers} == {
        (401, "Bearer", answers[0].text)
    }


def test_each_permission_opens_only_its_own_routes(tenant):
    requests = {
        "read": ("POST", "recall", {"subject": "mira"}),
        "write": ("POST", "memories", item("Keeps bees")),
        "link": ("POST", "console-links", {"subject": "mira"}),
        "privacy": ("GET", "audit"),
    }
    for held in requests:
        agent = Agent(tenant, held, can=held)
        for needed, request in requests.items():
            assert (agent.send(*request).status_code == 403) == (needed != held)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nobody", "--agent=a", "--can=read"], "no tenant"),
        (["acme", "--agent=a", "--can=read,fly"], "Choose from"),
        (["acme", "--agent=a", "--can=read", "--scope=kitchen"], "A scope is one of"),
        (["acme", "--agent=a", "--can=read", "--subject="], "subject id"),
        (["acme", "--agent=<b>", "--can=read"], "letters"),
        (["acme", "--agent=a", "--can=read", "--days=nan"], "--days"),
    ],
)
def test_a_bad_key_is_refused_with_the_cause(tenant, arguments, message):
    with pytest.raises((CommandError, Invalid), match=message):
        run("create_key", *arguments)
    assert run("list_keys", "acme") == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["acme"], "already exists"),
        (["no spaces"], "valid"),
        (["new", "--return-url=javascript:alert(1)"], "http"),
        (["new", "--logo=missing.png"], "Name a file"),
    ],
)
def test_a_bad_tenant_is_refused_with_the_cause(tenant, arguments, message):
    with pytest.raises((Invalid, CommandError), match=message):
        run("create_tenant", *arguments)
    assert as_owner("SELECT slug FROM tenants_tenant") == [("acme",)]


def test_a_tenants_name_and_logo_reach_its_pages(tenant, mira, tmp_path):
    (logo := tmp_path / "logo.svg").write_text("<svg xmlns='http://www.w3.org/2000/svg'/>")
    run("update_tenant", "acme", "--name=Acme & Sons", f"--logo={logo}")
    page = mira.page("/me")
    assert "Back to Acme &amp; Sons" in page
    assert f'src="/logo/{tenant.id}"' in page
    response = Client().get(f"/logo/{tenant.id}")
    assert response.content == logo.read_bytes()
    assert "sandbox" in response["Content-Security-Policy"]
