import asyncio
import base64
import json

import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from tests.examples import blocks, off_the_loop, run_example
from tests.support import Agent

MIRA = {"Memory-Subject": "mira"}
CURRENT = "2026-07-28"
META = {
    "io.modelcontextprotocol/protocolVersion": CURRENT,
    "io.modelcontextprotocol/clientCapabilities": {},
}


def talk(url, headers, use, mode="auto"):
    async def connect():
        async with httpx2.AsyncClient(headers=headers, trust_env=False) as http:
            transport = streamable_http_client(url, http_client=http)
            async with mcp.Client(transport, mode=mode) as client:
                return await use(client)

    return off_the_loop(asyncio.run, connect())


def rpc(agent, method, params=None, headers=MIRA, **more):
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}, **more}
    return agent.send("POST", "/mcp", body, headers=headers)


def save(agent, content, headers=MIRA):
    params = {"name": "manage_memory", "arguments": {"content": content}}
    return rpc(agent, "tools/call", params, headers)


@pytest.mark.parametrize(("mode", "version"), [("auto", CURRENT), ("legacy", "2025-11-25")])
def test_the_real_client_uses_the_tools_and_the_profile(live_server, agent, mode, version):
    agent.remember("Keeps goats", subject="tom")

    async def use(client):
        assert client.protocol_version == version
        assert "Never save" in client.instructions
        tools = {each.name: each for each in (await client.list_tools()).tools}
        assert tools["search_memory"].annotations.read_only_hint
        assert tools["manage_memory"].annotations.destructive_hint

        saved = await client.call_tool("manage_memory", {"content": "Keeps bees"})
        assert (saved.is_error, saved.structured_content["outcome"]) == (False, "stored")
        found = await client.call_tool("search_memory", {"query": "keeps bees or goats"})
        assert "bees" in found.content[0].text
        assert "goats" not in found.content[0].text
        other = await client.call_tool("search_memory", {"query": "goats", "subject": "tom"})
        assert other.is_error

        procedure = {"content": "Always deploy with the release script", "kind": "procedure"}
        held = await client.call_tool("manage_memory", procedure)
        assert held.is_error
        assert "held" in held.content[0].text

        [profile] = (await client.list_resources()).resources
        assert "bees" in (await client.read_resource(profile.uri)).contents[0].text
        deletion = {"action": "delete", "id": saved.structured_content["id"]}
        assert not (await client.call_tool("manage_memory", deletion)).is_error
        return (await client.read_resource(profile.uri)).contents[0].text

    headers = MIRA | {"Authorization": f"Bearer {agent.token}"}
    assert talk(f"{live_server.url}/mcp", headers, use, mode) == "Nothing is remembered."


def test_the_docs_configuration_connects(live_server, agent):
    text = blocks("mcp", "json")[0].replace("${MEMORYCONSOLE_URL}", live_server.url)
    [server] = json.loads(text.replace("${MEMORYCONSOLE_KEY}", agent.token))["mcpServers"].values()
    use = lambda client: client.call_tool("manage_memory", {"content": "Sails"})  # noqa: E731
    talk(server["url"], server["headers"], use)
    assert agent.recall(subject="ada") == ["Sails"]


def test_the_docs_example_runs(live_server, agent):
    assert "whippet" in run_example("mcp", live_server.url, agent.token)


def test_the_subject_comes_from_the_key_or_the_host(tenant, agent):
    assert "names no person" in save(agent, "Sails", {}).json()["result"]["content"][0]["text"]
    confined = Agent(tenant, "Hers", subject="mira")
    assert not save(confined, "Keeps bees", {}).json()["result"]["isError"]
    assert save(confined, "Sails", {"Memory-Subject": "tom"}).status_code in (403, 404)
    assert agent.recall() == ["Keeps bees"]

    name = "美羽"
    wrapped = f"=?base64?{base64.b64encode(name.encode()).decode()}?="
    save(agent, "Rows", {"Memory-Subject": wrapped})
    save(agent, "Sings", {"Memory-Subject": name.encode().decode("latin-1")})
    assert set(agent.recall(subject=name)) == {"Rows", "Sings"}
    assert save(agent, "Sails", {"Memory-Subject": "\xff"}).status_code == 400


def test_the_host_can_narrow_a_call_or_mark_it_untrusted(agent):
    save(agent, "Wants oak", MIRA | {"Memory-Scope": "project:kitchen"})
    assert agent.recall(scopes=["project:kitchen"]) == ["Wants oak"]
    assert agent.recall() == []
    held = save(agent, "Prefers pine", MIRA | {"Memory-Untrusted": "true"}).json()["result"]
    assert held["structuredContent"]["outcome"] == "quarantined"


def test_a_key_that_only_reads_is_offered_only_search(tenant):
    tools = rpc(Agent(tenant, "Reader", can="read"), "tools/list").json()["result"]["tools"]
    assert [each["name"] for each in tools] == ["search_memory"]


def test_the_transport(agent, client):
    assert client.post("/mcp").headers["WWW-Authenticate"] == "Bearer"
    assert [agent.send(method, "/mcp").status_code for method in ("GET", "DELETE")] == [405, 405]
    assert rpc(agent, "ping", headers={"Origin": "http://testserver"}).json()["result"] == {}
    assert rpc(agent, "ping", headers={"Origin": "https://other.example"}).status_code == 403

    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    response = agent.send("POST", "/mcp", notification)
    assert (response.status_code, response.content) == (202, b"")
    batch = agent.send("POST", "/mcp", [notification, notification | {"method": "ping", "id": "a"}])
    assert batch.json() == [{"jsonrpc": "2.0", "id": "a", "result": {}}]

    for asked, agreed in {"2024-11-05": "2024-11-05", "1999-01-01": "2025-11-25"}.items():
        answer = rpc(agent, "initialize", {"protocolVersion": asked}).json()
        assert answer["result"]["protocolVersion"] == agreed


def test_each_fault_has_its_code(agent):
    def current(method, params=None, meta=META, **changed):
        headers = {"MCP-Protocol-Version": CURRENT, "Mcp-Method": method}
        headers |= {name.replace("_", "-"): value for name, value in changed.items()}
        return rpc(agent, method, {"_meta": meta, **(params or {})}, MIRA | headers)

    search = {"name": "search_memory", "arguments": {"query": "bees"}}
    later = dict(zip(META, ["2099-01-01", {}], strict=True))
    assert current("tools/call", search, Mcp_Name="search_memory").status_code == 200
    faults = [
        (agent.send("POST", "/mcp", b"{"), 400, -32700),
        (agent.send("POST", "/mcp", []), 400, -32600),
        (rpc(agent, "ping", id=1.5), 400, -32600),
        (rpc(agent, "prompts/list"), 200, -32601),
        (rpc(agent, "tools/call", {"name": ["memory"]}), 200, -32602),
        (rpc(agent, "resources/read", {"uri": "memory://tom"}), 200, -32002),
        (current("prompts/list"), 404, -32601),
        (current("tools/list", meta={}), 400, -32602),
        (current("tools/list", Mcp_Method="ping"), 400, -32020),
        (current("tools/call", search), 400, -32020),
        (current("tools/call", search, Mcp_Name="manage_memory"), 400, -32020),
        (current("tools/list", meta=later, **{"MCP-Protocol-Version": "2099-01-01"}), 400, -32022),
    ]
    found = [(response.status_code, response.json()["error"]["code"]) for response, *_ in faults]
    assert found == [(status, code) for _, status, code in faults]
