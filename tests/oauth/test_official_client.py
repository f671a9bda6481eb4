"""MCP's own client, against the running server."""

import asyncio
import json
import re
from contextlib import asynccontextmanager
from functools import partial
from ipaddress import ip_network

import httpx2
import mcp
import pytest
from mcp.client.oauth import AuthorizationFailedError, BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from tests.console.forms import forms_on
from tests.examples import off_the_loop
from tests.lib.test_outbound import authority  # noqa: F401
from tests.receiver import Receiver, running
from tests.support import as_owner

Http = partial(httpx2.AsyncClient, trust_env=False)


class Person:
    """Someone with a browser, whose way in is a console link."""

    def __init__(self, http, link):
        self.http, self.link, self.button, self.asked = http, link, "Connect", []

    async def press(self, page, button):
        [form] = [each for each in forms_on(page.text, str(page.url)) if button in each.buttons]
        return await self.http.post(
            page.url.join(form.action), data=form.fields | form.buttons[button]
        )

    async def answer(self, url):
        page = await self.http.get(url)
        if "Sign in to connect an assistant" in page.text:
            page = await self.press(await self.http.get(self.link), "Continue")
        self.asked.append(page.text)
        await self.press(page, self.button)


@asynccontextmanager
async def signing_in(url, link, mode="auto", **options):
    async with Http(follow_redirects=True) as browser, asyncio.TaskGroup() as tasks:
        person = Person(browser, link)

        async def open_url(address):
            tasks.create_task(person.answer(address))

        auth = BrowserAuth("Desk helper", open_url=open_url, http_client_factory=Http, **options)
        async with (
            Http(auth=auth) as http,
            mcp.Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):
            yield client, person, auth.for_server(url)


@pytest.fixture
def link(allowed, host, live_server):
    url = host.ok("POST", "console-links", {"subject": "mira"})["url"]
    return url.replace("http://testserver", live_server.url)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_it_signs_in_remembers_is_disconnected_and_is_refused(live_server, link, host, mode):
    url = f"{live_server.url}/mcp"

    async def run():
        async with signing_in(url, link, mode) as (client, person, auth):
            assert "Desk helper" in person.asked[0]
            assert not (await client.call_tool("manage_memory", {"content": "Keeps bees"})).is_error

            first = await auth.get_access_token()
            as_owner("UPDATE oauth_connection SET issued_at = issued_at - interval '2 hours'")
            found = await client.call_tool("search_memory", {"query": "bees"})
            assert "Keeps bees" in found.content[0].text
            token = await auth.get_access_token()
            assert (token != first, len(person.asked)) == (True, 1)

            page = await person.http.get(f"{live_server.url}/me/assistants")
            assert "Desk helper" in page.text
            assert "Desk helper" not in (await person.press(page, "Disconnect")).text

            person.button = "Cancel"
            with pytest.raises(AuthorizationFailedError, match="access_denied"):
                await client.call_tool("manage_memory", {"content": "Sails"})
            assert len(person.asked) == 2
            bare = await person.http.post(url, headers={"Authorization": f"Bearer {token}"})
            assert bare.status_code == 401

    off_the_loop(asyncio.run, asyncio.wait_for(run(), 60))
    assert [each["content"] for each in host.list()] == ["Keeps bees"]


def test_it_is_known_by_its_document_and_signs_out(live_server, link, settings, authority):  # noqa: F811
    server = Receiver()
    server.socket = authority.server_context().wrap_socket(server.socket, server_side=True)
    settings.OUTBOUND_ALLOW = [ip_network("127.0.0.1")]
    document = f"https://127.0.0.1:{server.server_port}/client.json"
    metadata = {"client_id": document, "client_name": "Published helper"}
    metadata["redirect_uris"] = ["http://127.0.0.1/cimd/callback"]
    server.answers(200, json.dumps(metadata).encode())

    async def run():
        url = f"{live_server.url}/mcp"
        async with signing_in(url, link, client_metadata_url=document) as (client, person, auth):
            assert re.search("Published helper.*Its name comes from", person.asked[0], re.S)
            assert len((await client.list_tools()).tools) == 2
            assert as_owner("SELECT revoked_at IS NULL FROM tenants_key WHERE personal") == [
                (True,)
            ]
            await auth.delete_tokens()

    with running(server):
        off_the_loop(asyncio.run, asyncio.wait_for(run(), 60))
    assert as_owner("SELECT revoked_at IS NULL FROM tenants_key WHERE personal") == [(False,)]
