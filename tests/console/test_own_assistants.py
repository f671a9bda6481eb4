import html
import json
import re
import shlex

import pytest
from django.core.management import call_command

from tests.desk import SHARED
from tests.integrations.test_mcp import rpc, save
from tests.ledger.test_replay import back_up
from tests.privacy.desk import erase
from tests.support import Agent, Person, columns_holding


class Own(Agent):
    """What the person's page gave them."""

    def __init__(self, person, **choices):
        page = person.post("/me/assistants", {"label": "Laptop zzlabel", **choices}).text
        shown = re.findall(r"<pre.*?<code>(.*?)</code>", page, re.S)
        config, command, vs_code, desktop = map(html.unescape, shown)
        header = json.loads(config)["mcpServers"]["memory"]["headers"]["Authorization"]
        assert shlex.split(command)[-3:] == [
            "http://testserver/mcp",
            "--header",
            f"Authorization: {header}",
        ]
        assert json.loads(vs_code)["servers"] == json.loads(config)["mcpServers"]
        assert json.loads(desktop)["mcpServers"]["memory"]["env"] == {"AUTH_HEADER": header}
        self.token = header.removeprefix("Bearer ")
        self.disconnect = re.findall(r'action="([^"]*/disconnect)"', page)[-1]
        self.ref = f"own:{self.disconnect.split('/')[-2]}"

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
    assert "Laptop zzlabel noted this" in mira.page("/me")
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


def finds(own, text):
    search = {"name": "search_memory", "arguments": {"query": "bees"}}
    return text in rpc(own, "tools/call", search, {}).text


def test_each_has_its_own_name_for_the_person_alone(allowed, mira, host, admin):
    laptop, phone = Own(mira), Own(mira, label="Phone zzlabel")
    save(laptop, "Keeps bees", {})
    assert finds(phone, "Keeps bees")
    [memory] = host.list()
    page = mira.page(f"/me/memories/{memory['id']}")
    assert "Laptop zzlabel noted this" in page
    assert "By Laptop zzlabel" in page
    assert "Phone zzlabel was given" in mira.page("/me/activity")
    for path in ("/me", "/me/settings", "/me/activity", f"/me/memories/{memory['id']}"):
        assert "Own assistant" not in mira.page(path)
    assert "Keeps bees" in mira.page("/me", agent=laptop.ref)
    assert "Keeps bees" not in mira.page("/me", agent=phone.ref)
    trace = admin.page(f"/staff/memories/{memory['id']}")
    assert ("Own assistant" in trace, "zzlabel" in trace) == (True, False)


def test_each_has_its_own_switches(allowed, mira, host):
    laptop, phone = Own(mira), Own(mira)
    save(laptop, "Keeps bees", {})
    assert f'value="{laptop.ref}"' in mira.page("/me/settings")
    restore = back_up()
    mira.switch("may_use", "false", laptop.ref)
    mira.switch("may_learn", "false", phone.ref)
    restore()
    assert (finds(laptop, "Keeps bees"), finds(phone, "Keeps bees")) == (False, True)
    assert "turned this off" in save(phone, "Rows", {}).text
    assert not save(laptop, "Sails", {}).json()["result"]["isError"]
    turn_on = {"switch": "may_use", "on": "true", "agent": laptop.ref}
    assert Person(host, "tom").post("/me/settings", turn_on).status_code == 404
    mira.post("/me/settings", turn_on)
    assert finds(laptop, "Keeps bees")


def test_a_switch_for_all_of_them_shows_while_it_is_off(allowed, mira):
    own = Own(mira)
    save(own, "Keeps bees", {})
    assert "Own assistant" in mira.switch("may_use", "false", "Own assistant")
    assert not finds(own, "Keeps bees")
    assert "Own assistant" not in mira.switch("may_use", "true", "Own assistant")
    assert finds(own, "Keeps bees")
