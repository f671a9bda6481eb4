import asyncio
import io
import subprocess
import sys
import zipfile
from datetime import UTC, datetime
from pathlib import Path
from typing import get_type_hints

import pytest

import memoryconsole_client as mc
from memoryconsole.api.serializers.writes import MemoryInput
from memoryconsole.api.views.context import ContextInput
from memoryconsole.api.views.documents import DocumentInput
from memoryconsole.api.views.recall import RecallInput
from memoryconsole_client import AsyncClient, Client, types
from tests import fakes
from tests.client.relay import loses_the_answer
from tests.examples import blocks, off_the_loop, run_example
from tests.support import Visitor, item, run_jobs

MIRA = {"subject": "mira"}
HELLO = [{"role": "user", "content": "Hello"}]


def shaped(answer, shape):
    assert shape.__required_keys__ <= answer.keys()
    return answer


def test_a_memory_from_start_to_end(memory):
    seen = datetime(2024, 5, 1, tzinfo=UTC)
    written = memory.remember("Keeps bees", source="user", observed_at=seen, **MIRA)
    first = shaped(shaped(written, types.Written)["memory"], types.Memory)
    assert datetime.fromisoformat(first["observed_at"]) == seen
    assert "Keeps bees" in shaped(memory.profile(**MIRA), types.Profile)["context"]

    memory.correct(first["id"], "Keeps wasps", version=1, source="user")
    with pytest.raises(mc.StaleVersion):
        memory.correct(first["id"], "Keeps ants", version=1, source="user")
    [found] = shaped(memory.recall("wasps", **MIRA), types.Recalled)["results"]
    assert shaped(found, types.Result)["content"] == "Keeps wasps"
    past = [shaped(each, types.Revision)["content"] for each in memory.history(first["id"])]
    assert past == ["Keeps bees", "Keeps wasps"]
    assert [each["id"] for each in memory.memories(words="wasps", **MIRA)] == [first["id"]]

    memory.forget(first["id"], version=2)
    with pytest.raises(mc.NotFound):
        memory.get(first["id"])


def test_lists_page_to_the_end_in_both_clients(memory, live_server, agent):
    notes = [f"Owns stamp number {number}" for number in range(120)]
    memory.remember_many(map(item, notes))
    assert memory.request("GET", "memories", **MIRA)["next"]

    async def listed():
        async with AsyncClient(live_server.url, agent.token) as client:
            return [each async for each in client.memories(**MIRA)]

    for found in (memory.memories(**MIRA), off_the_loop(asyncio.run, listed())):
        assert sorted(each["content"] for each in found) == sorted(notes)


def test_one_async_client_serves_one_loop_after_another(live_server, agent):
    client = AsyncClient(live_server.url, agent.token)
    off_the_loop(asyncio.run, client.remember("Keeps bees", source="user", **MIRA))
    assert "Keeps bees" in off_the_loop(asyncio.run, client.recall("bees", **MIRA))["context"]


def test_each_refusal_has_its_own_error(memory, live_server):
    with pytest.raises(mc.Rejected) as refused:
        memory.remember(fakes.github_token(), source="user", **MIRA)
    assert refused.value.reasons
    with pytest.raises(mc.Invalid, match="kind"):
        memory.remember("Keeps bees", source="user", kind="rumour", **MIRA)
    with pytest.raises(mc.Forbidden):
        memory.console_link(**MIRA)
    with pytest.raises(mc.Unauthorized):
        Client(live_server.url, "unknown").recall("bees", **MIRA)
    batch = memory.remember_many([item(fakes.github_token()), item("Keeps bees")])
    assert [each["outcome"] for each in batch] == ["rejected", "stored"]


@pytest.mark.parametrize("thread", ["trip", "..", "a/b?c=%2F#d", "旅 行", "a/messages"])
def test_a_thread_under_any_id(memory, thread):
    shaped(memory.append(thread, HELLO * 2, **MIRA), types.Appended)
    assert [each["thread"] for each in memory.threads(**MIRA)] == [thread]
    assert shaped(memory.pop(thread, **MIRA), types.Message)["position"] == 2
    assert memory.set_state(thread, {"goal": "Cork"}, version=0, **MIRA)["version"] == 1
    assert shaped(memory.get_thread(thread, **MIRA), types.Thread)["state"] == {"goal": "Cork"}
    context = shaped(memory.context(thread, token_budget=500, **MIRA), types.Context)
    assert context["messages"][-1:] == HELLO
    [note] = memory.close_thread(thread, outcome="Chose Cork", **MIRA)
    assert note["outcome"] == "stored"
    assert memory.clear(thread, **MIRA) == 1
    assert list(memory.threads(**MIRA)) == []


def test_documents(memory):
    memory.put_document("/a", "Text", source="user", version=0, **MIRA)
    memory.put_document("/b", {"n": 1}, source="user", **MIRA)
    with pytest.raises(mc.StaleVersion):
        memory.put_document("/a", "Other", source="user", version=0, **MIRA)
    assert shaped(memory.get_document("/b", **MIRA), types.Document)["content"] == '{"n": 1}'
    assert memory.forget_document("/b", **MIRA) == 1
    assert memory.get_document("/b", **MIRA) is None
    assert [each["content"] for each in memory.documents(**MIRA)] == ["Text"]


def test_a_host_links_exports_and_erases(live_server, host):
    client = Client(live_server.url, host.token)
    client.remember("Keeps bees", source="user", **MIRA)
    person = Visitor()
    assert "Keeps bees" in person.submit(client.console_link(**MIRA))
    client.end_console_links(**MIRA)
    assert person.get("/me").status_code == 302
    export = shaped(client.export(**MIRA), types.Export)
    run_jobs()
    assert client.get_export(export["id"])["state"] == "done"
    archive = zipfile.ZipFile(io.BytesIO(client.download_export(export["id"])))
    assert any(b"Keeps bees" in archive.read(name) for name in archive.namelist())
    erasure = shaped(client.erase(**MIRA), types.Erasure)
    run_jobs()
    assert client.get_erasure(erasure["id"])["receipt"]
    assert list(client.memories(**MIRA)) == []


@pytest.mark.parametrize(
    ("options", "arguments", "server"),
    [
        (types.Candidate, "", MemoryInput),
        (types.RecallOptions, "query", RecallInput),
        (types.ContextOptions, "subject messages", ContextInput),
        (types.DocumentOptions, "path content value source", DocumentInput),
    ],
)
def test_the_typed_options_are_the_servers(options, arguments, server):
    assert {*get_type_hints(options), *arguments.split()} == set(server().fields)


def test_it_needs_nothing_of_the_server_or_of_an_extra():
    absent = ["django", "memoryconsole", "agents", "anthropic", "langgraph", "pydantic"]
    code = (
        f"import sys; sys.modules.update(dict.fromkeys({absent}));"
        "from memoryconsole_client import Client;"
        "print(Client('http://127.0.0.1', 'key').remember.__name__)"
    )
    source = Path(mc.__file__).parent.parent
    assert subprocess.check_output([sys.executable, "-c", code], cwd=source) == b"remember\n"


def test_the_examples_in_the_docs(live_server, agent):
    printed = [run_example("python", live_server.url, agent.token, block=block) for block in (0, 1)]
    assert all("Is vegetarian" in each for each in printed)
    assert agent.recall("food", subject="ada") == ["Is vegetarian"]


def test_the_chat_loop_in_the_readme(live_server, agent, model):
    assert blocks("../../README") == blocks("python")[2:]
    agent.remember("Is vegetarian", subject="ada")
    model.answer("Noted.")
    model.answer("Try dal.")
    typed = ["The door code is 4821.", "Which food should I cook?"]
    scripted = {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "scripted"}
    printed = run_example("python", live_server.url, agent.token, block=2, typed=typed, **scripted)
    assert printed == "Noted.\nTry dal.\n"
    first, second = ([each["content"] for each in sent["messages"]] for sent in model.requests)
    assert first[-1] == typed[0]
    assert "Is vegetarian" in second[0]
    assert second[1:] == ["The door code is [removed].", "Noted.", typed[1]]
    assert len(agent.thread("chat-1", subject="ada")) == 4


def test_a_turn_whose_answer_is_lost_is_stored_once(relay, agent):
    turn = [{"role": "user", "content": "The door code is 4821."}]

    async def ask():
        async with AsyncClient(relay.url, agent.token) as client:
            return await client.context("t", iter(turn), subject="mira", token_budget=500)

    relay.faults.append(loses_the_answer)
    assert off_the_loop(asyncio.run, ask())["messages"] == turn
    assert not relay.faults
    assert len(agent.thread("t")) == 1


def test_pinning(live_server, host):
    with Client(live_server.url, host.token) as client:
        written = client.remember("Keeps bees", subject="mira", source="user", pinned=True)
        assert written["memory"]["pinned"]
        assert not client.pin(written["memory"]["id"], False)["pinned"]
