import html
import json
import re
import shlex

import pytest
from django.core.management import call_command

from tests.desk import SHARED
from tests.integrations.test_mcp import rpc, save
from tests.privacy.desk import erase
from tests.support import Agent, Person, columns_holding


class Own(Agent):
    """What the person's page gave them."""

    def __init__(self, person, **choices):
        page = person.post("/me/assistants", {"label": "Laptop zzlabel", **choices}).text
        config, command = map(html.unescape, re.findall(r"<pre.*?<code>(.*?)</code>", page, re.S))
        header = json.loads(config)["mcpServers"]["memory"]["headers"]["Authorization"]
        assert shlex.split(command)[-3:] == [
            "http://testserver/mcp",
            "--header",
            f"Authorization: {header}",
        ]
        self.token = header.removeprefix("Bearer ")
        self.disconnect = re.findall(r'action="([^"]*/disconnect)"', page)[-1]

    def works(self):
        return rpc(self, "ping", headers={}).status_code == 200


@pytest.fixture
def allowed(tenant):
    call_command("update_tenant", tenant.slug, "--personal-keys")


def test_the_tenant_must_allow_it(mira, admin):
    assert "/me/assistants" not in mira.page("/me/settings")
    assert mira.post("/me/assistants", {"label": "Laptop"}).status_code == 403
    admin.submit("/staff/connect/personal-keys", on="true")
    assert "/me/assistants" in mira.page("/me/settings")
    own = Own(mira)
    assert own.works()
    assert "1 is live" in admin.page("/staff/connect")
    admin.submit("/staff/connect/personal-keys", on="false")
    admin.submit("/staff/connect/personal-keys", on="true")
    assert not own.works()


def test_it_reaches_only_the_person_and_only_over_mcp(allowed, mira, agent):
    agent.remember("The office has bees", "system", **SHARED)
    own = Own(mira)
    assert not save(own, "Keeps bees", {}).json()["result"]["isError"]
    assert "Own assistant noted this" in mira.page("/me")
    search = {"name": "search_memory", "arguments": {"query": "bees"}}
    found = rpc(own, "tools/call", search, {"Memory-Scopes": "team:support"}).text
    assert ("Keeps bees" in found, "office" in found) == (True, False)
    assert save(own, "Sails", {"Memory-Subject": "tom"}).status_code == 403
    for path in ("memories", "policy", "tools", "/mem0/v1/ping/"):
        assert own.send("GET", path).status_code == 403


def test_the_person_can_be_asked_first(allowed, mira):
    assert save(Own(mira, asks_person="on"), "Keeps bees", {}).json()["result"]["isError"]
    assert "Is this right?" in mira.page("/me")


def test_only_its_owner_disconnects_it(allowed, mira, host):
    own = Own(mira)
    assert own.token not in mira.page("/me/assistants")
    assert Person(host, "tom").post(own.disconnect).status_code == 404
    assert mira.post(f"/me/assistants/{host.key.id}/disconnect").status_code == 404
    assert own.works()
    assert "zzlabel" not in mira.submit(own.disconnect)
    assert not own.works()


def test_there_is_a_limit(allowed, mira):
    for _ in range(10):
        Own(mira)
    response = mira.post("/me/assistants", {"label": "One more"})
    assert (response.status_code, "Disconnect one first" in response.text) == (400, True)


def test_it_goes_with_the_person(allowed, mira, host, admin):
    own = Own(mira)
    assert columns_holding("zzlabel") == {"tenants_key.label"}
    assert "zzlabel" not in admin.page("/staff") + admin.page("/staff/audit")
    erase(host, subject="mira")
    assert columns_holding("zzlabel") == set()
    assert not own.works()
