"""The client's verbs for a page of the host's own."""

import asyncio
import io
import zipfile

import pytest

import memoryconsole_client as mc
from memoryconsole_client import AsyncClient, Client
from memoryconsole_client import person_types as p
from tests.client.test_verbs import shaped
from tests.examples import off_the_loop, run_example
from tests.support import in_days, pass_days, run_jobs


@pytest.fixture
def app(live_server, host):
    with Client(live_server.url, host.token) as client:
        yield client


@pytest.fixture
def page(app):
    return app.as_person("mira")


def test_the_example_in_the_docs(live_server, host):
    assert run_example("../own-page", live_server.url, host.token).endswith(" own Keeps wasps\n")


def test_one_memory(page, agent):
    id = agent.remember("Keeps bees")["id"]
    recall = agent.ask("bees")["id"]
    page.correct(id, "Keeps wasps", version=1)
    agent.ask("wasps")
    [use] = page.recalls(recall=recall, memory=id)
    [given] = shaped(use, p.Use)["results"]
    assert (use["agent"], given["content"], given["changed"]) == ("Coach", "Keeps bees", True)
    with pytest.raises(mc.StaleVersion):
        page.restore(id, 1, version=1)
    assert page.restore(id, 1, version=2)["memory"]["content"] == "Keeps bees"
    details = shaped(page.details(id), p.Details)
    assert (details["uses"], [each["agent"] for each in details["readers"]]) == (
        2,
        ["App", "Coach"],
    )

    assert shaped(page.sayings(id), p.Sayings)["same"] == []
    assert (page.pause(id)["status"], agent.recall()) == ("paused", [])
    assert (page.pause(id, False)["status"], page.pin(id)["pinned"]) == ("active", True)
    assert page.set_expiry(id, in_days(3))["expires_at"]
    assert page.set_expiry(id, None)["expires_at"] is None
    pass_days(200)
    assert (page.get(id)["stale"], page.confirm(id)["stale"]) == (True, False)

    assert shaped(page.preview_deletion(memory=id), p.DeletionPreview)["versions"] == 3
    page.forget(id, block=True)
    assert {each["content"] for use in page.recalls() for each in use["results"]} == {None}
    assert page.overview()["blocks"] == 1
    page.lift_blocks()
    assert page.overview()["blocks"] == 0


def test_filters_questions_conflicts_and_reinstating(page, agent):
    bees = agent.remember("Keeps bees", key="hobby")
    hens = agent.remember("Keeps hens", {"type": "tool", "ref": "crm"}, key="hobby")
    [conflict] = page.conflicts()
    page.settle(shaped(conflict, p.Conflict)["id"], keep=hens["id"])
    assert agent.recall() == ["Keeps hens"]
    page.forget(hens["id"])
    assert page.details(bees["id"])["can_reinstate"]
    assert page.reinstate(bees["id"])["status"] == "active"

    agent.remember("Is vegetarian", "inference")
    [question] = page.questions()
    page.answer(shaped(question, p.Question)["id"], True)
    own = page.get(question["memory"])
    assert own["trust"] == "own"
    assert [each["id"] for each in page.memories(topic=own["topic"])] == [own["id"]]
    assert [len(list(page.memories(agent=name))) for name in ("Coach", "App")] == [2, 0]
    assert [shaped(each, p.Notice)["content"] for each in page.notices()] == ["Keeps bees"]


def test_searching_by_words_and_by_meaning(page, agent):
    page.pause(agent.remember("Travels with a whippet")["id"])
    for words, nearness in [("whippets", None), ("dog", 1)]:
        [hit] = page.search(words)
        assert (shaped(hit, p.Hit)["status"], hit["nearness"]) == ("paused", nearness)


def test_an_opt_in_records_the_wording_in_their_language(page, agent):
    agent.say("t", ("user", "I have asthma."))
    run_jobs()
    english = page.overview()["consent_wording"]
    page.set_language("de")
    [question] = page.questions()
    page.answer(question["id"], True, whole_topic=True)
    [consent], overview = page.consents(), page.overview()
    assert consent["wording"] == overview["consent_wording"] != english
    assert overview["person"]["language"] == "de"


def test_switches_and_consents(app, page, agent):
    assert page.set_consent("health", True, wording="May we?") == 0
    agent.remember("Has asthma")
    page.switch(may_use=False, agent="Coach")
    overview = shaped(page.overview(), p.Overview)
    coach = {"agent": "Coach", "name": "Coach", "may_learn": True, "may_use": False}
    assert coach in overview["agents"]
    assert (overview["counts"], agent.recall()) == ({"active": 1}, [])
    assert shaped(app.get_subject("mira"), p.Subject)["topics"] == ["health"]
    assert list(app.subjects()) == [overview["person"]]

    [going] = page.preview_deletion(topic="health")["memories"]
    assert shaped(going, p.Line)["content"] == "Has asthma"
    assert app.set_consent("health", False, wording="Stop?", subject="mira") == 1
    history = [shaped(each, p.Consent) for each in app.consents(subject="mira")]
    assert [(e["given"], e["wording"]) for e in history] == [(False, "Stop?"), (True, "May we?")]


def test_conversations_notes_and_deleting_everything(page, agent, host):
    [said] = agent.say("t", ("user", "I keep bees"))
    agent.remember("Keeps bees", derived_from=[said])
    twin = agent.remember("Keeps bees", scope="project:garden")
    preview = page.preview_deletion(thread="t")
    assert (len(preview["memories"]), preview["also"]["same"][0]["id"]) == (1, twin["id"])
    assert page.clear("t", block=True, spare=[twin["id"]]) == 1

    agent.say("u", ("user", "I keep bees"))
    page.pause(twin["id"])
    assert [each["withheld"] for each in page.messages("u")] == [["I keep bees"]]
    assert agent.thread("u")[0]["withheld"] == []

    host.remember("Asked for a refund", subject=None, scope="team:support", mentions=["mira"])
    assert [each["content"] for each in page.notes()] == ["Asked for a refund"]
    assert page.forget_everything(stop_learning=True) == 1
    assert (list(page.threads()), page.overview()["person"]["may_learn"]) == ([], False)


def test_their_own_assistant(page, agent, admin):
    agent.remember("Keeps bees")
    with pytest.raises(mc.Forbidden):
        page.connect_assistant("Laptop")
    admin.submit("/staff/connect/personal-keys", on="true")
    agent.token = shaped(page.connect_assistant("Laptop"), p.Connection)["key"]
    search = {"name": "search_memory", "arguments": {"query": "bees"}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": search}
    assert "Keeps bees" in agent.send("POST", "/mcp", call).text
    assert [each["agent"] for each in page.recalls()] == ["Laptop"]
    [laptop] = [each for each in page.overview()["agents"] if each["name"] == "Laptop"]
    page.switch(may_use=False, agent=laptop["agent"])
    assert "Keeps bees" not in agent.send("POST", "/mcp", call).text
    [assistant] = page.assistants()
    page.disconnect_assistant(shaped(assistant, p.Assistant)["id"])
    assert agent.send("POST", "/mcp", call).status_code == 401


@pytest.mark.parametrize("given", [str, lambda text: {"list.txt": text.encode()}])
def test_an_import(page, agent, given):
    id = page.upload_import(given("Keeps bees\nPlays the oboe"))["id"]
    assert [each["result"] for each in page.import_rows(id)] == [None, None]
    run_jobs()
    page.change_import(id, "leave_out", number=2)
    rows = [shaped(each, p.ImportRow)["result"] for each in page.import_rows(id)]
    assert rows == ["stored", "skipped"]
    page.change_import(id, "start")
    run_jobs()
    assert (page.get_import(id)["state"], agent.recall()) == ("done", ["Keeps bees"])
    page.change_import(id, "undo")
    run_jobs()
    assert [shaped(each, p.Import)["state"] for each in page.imports()] == ["undone"]
    assert agent.recall() == []


def test_a_copy_a_request_and_erasure(page, agent):
    agent.remember("Keeps bees")
    id = page.copy_data()["id"]
    run_jobs()
    assert page.overview()["export"] == page.get_export(id)
    archive = zipfile.ZipFile(io.BytesIO(page.download_export(id)))
    assert any(b"Keeps bees" in archive.read(name) for name in archive.namelist())
    shaped(page.make_privacy_request("complaint", details="Too slow"), p.PrivacyRequest)
    assert [each["right"] for each in page.privacy_requests()] == ["complaint", "access"]
    assert shaped(page.preview_erasure(), p.ErasurePreview)["stores"]
    assert page.erase_person()["right"] == "erasure"
    run_jobs()
    with pytest.raises(mc.NotFound):
        page.overview()


def test_the_async_client_acts_as_a_person_and_its_parent_does_not(live_server, host):
    async def trusts():
        async with AsyncClient(live_server.url, host.token) as client:
            page = client.as_person("zoë/1")
            await page.add("Keeps bees")
            await client.remember("Plays the oboe", subject="zoë/1", source="user")
            return [each["trust"] async for each in page.memories()]

    assert off_the_loop(asyncio.run, trusts()) == ["stated", "own"]
