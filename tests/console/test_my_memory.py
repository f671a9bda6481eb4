import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests import fakes
from tests.support import Agent, as_owner, columns_holding, item


def listed(person, **query):
    return re.findall(r'class="row-title[^>]*>([^<]*)', person.page("/me", **query))


def test_everything_held_is_listed_and_can_be_filtered(agent, host, mira):
    assert "Nothing is remembered about you" in mira.page("/me")
    agent.remember("Lives in Dublin", key="home")
    agent.remember("Lives in Oslo", key="home")
    host.remember("Likes ÉCLAIRS", kind="preference", scope="agent:App")
    agent.remember("May sail", "inference")
    agent.remember("Likes pop-ups", "web", kind="preference")
    agent.remember("Team note", subject=None, scope="team:support")

    assert len(listed(mira)) == 5
    assert sorted(listed(mira, show="held")) == ["Likes pop-ups", "May sail"]
    assert listed(mira, show="past") == ["Lives in Dublin"]
    assert listed(mira, q="oslo lives")[0] == "Lives in Oslo"
    assert listed(mira, q="éclairs")[:1] == listed(mira, agent="App") == ["Likes ÉCLAIRS"]
    assert listed(mira, kind="preference", show="active") == ["Likes ÉCLAIRS"]
    assert "Nothing matches" in mira.page("/me", q="bees", kind="episode")


def test_a_person_adds_an_entry_even_with_learning_off(agent, mira):
    mira.switch("may_learn", False)
    mira.submit("/me/add", content="Line one\r\nLine two", kind="preference")
    [memory] = agent.ask()["results"]
    assert (memory["content"], memory["trust"]) == ("Line one\nLine two", "own")


def test_an_entry_loses_its_secrets_and_the_person_is_told(agent, mira):
    page = mira.submit("/me/add", content=f"Pays with {fakes.card()}", kind="fact")
    assert "number was removed" in page
    response = mira.post("/me/add", {"content": fakes.card(), "kind": "fact"})
    assert "Nothing worth keeping" in response.text
    assert agent.recall() == ["Pays with [removed]"]


@pytest.mark.parametrize(
    ("content", "words"),
    [("", "required"), ("a\x00", "Null"), ("x" * 10_001, "10000")],
    ids=range(3),
)
def test_a_bad_entry_is_explained(agent, mira, content, words):
    response = mira.post("/me/add", {"content": content, "kind": "fact"})
    assert (response.status_code, agent.list()) == (400, [])
    assert words in response.text


@pytest.mark.parametrize("query", [{"q": "\x00"}, {"show": "x"}, {"kind": "x"}])
def test_a_tampered_filter_is_refused(mira, query):
    assert mira.get("/me", query).status_code == 400


def test_a_memorys_page_says_where_it_came_from_who_may_use_it_and_who_did(tenant, agent, mira):
    Agent(tenant, "Scribe", can="write")
    Agent(tenant, "Toms helper", subject="tom")
    memory = agent.remember("Keeps bees", {"type": "user", "quote": "my two hives"})
    Agent(tenant, "Planner").recall("bees")
    page = mira.page(f"/me/memories/{memory['id']}")
    assert "You told Coach" in page
    assert "my two hives" in page
    may_use, _, used = page.partition("Who may use it")[2].partition("When it was used")
    assert re.findall("<bdi>(.*?)</bdi>", may_use) == ["App", "Coach", "Planner"]
    assert re.findall("<bdi>(.*?)</bdi>", used) == ["Planner"]


def test_history_shows_a_diff_and_an_earlier_version_can_be_restored(agent, mira):
    memory = agent.remember("Keeps two hives")
    page = mira.correct(memory, "Keeps three hives")
    assert re.search("Keeps<del>.*? two</del><ins>.*? three</ins> hives", page)
    mira.submit(f"/me/memories/{memory['id']}/restore", number=1, version=2)
    assert (agent.recall(), agent.read(memory)["version"]) == (["Keeps two hives"], 3)


def test_a_held_version_cannot_be_restored(agent, mira):
    memory = agent.remember("Likes tea", kind="preference")
    assert agent.edit(memory, "Likes pop-ups", "web").status_code == 202
    response = mira.post(f"/me/memories/{memory['id']}/restore", {"number": 2, "version": 1})
    assert (response.status_code, agent.recall()) == (404, ["Likes tea"])


def test_a_replaced_memory_can_be_made_current_again(agent, mira):
    dublin = agent.remember("Lives in Dublin", key="home")
    agent.remember("Lives in Oslo", key="home")
    mira.submit(f"/me/memories/{dublin['id']}/restore", number=1, version=1)
    assert agent.recall() == ["Lives in Dublin"]


def test_a_correction_that_lost_a_race_is_kept_on_the_page(agent, mira):
    memory = agent.remember("Keeps bees")
    agent.edit(memory, "Keeps wasps")
    response = mira.post(f"/me/memories/{memory['id']}/correct", {"content": "Hens", "version": 1})
    assert (response.status_code, agent.recall()) == (409, ["Keeps wasps"])
    assert "Keeps wasps" in response.text
    assert "Hens</textarea>" in response.text


def test_expiry_is_the_end_of_the_chosen_day_in_the_viewers_zone(agent, mira):
    memory = agent.remember("Called", kind="episode", expires_at="2020-01-01")
    path = f"/me/memories/{memory['id']}/expiry"
    assert agent.recall() == []
    mira.cookies["time_zone"] = "Asia%2FTokyo"
    mira.submit(path, until="2990-06-01")
    assert (agent.read(memory)["expires_at"], agent.recall()) == (
        "2990-06-01T14:59:59Z",
        ["Called"],
    )
    assert mira.post(path, {"until": "2020-01-01"}).status_code == 400
    mira.submit(path, until="")
    assert agent.read(memory)["expires_at"] is None


@pytest.mark.parametrize(
    ("zone", "shown"), [("Asia/Tokyo", "2 Mar 2026, 08:30"), ("../etc", "1 Mar 2026, 23:30")]
)
def test_times_are_in_the_viewers_zone(agent, mira, zone, shown):
    memory = agent.remember("Keeps bees", observed_at="2026-03-01T23:30:00Z")
    mira.cookies["time_zone"] = zone
    assert shown in mira.page(f"/me/memories/{memory['id']}")


def test_deleting_first_shows_what_else_goes_but_not_shared_text(agent, mira):
    bees = agent.remember("Keeps bees")
    agent.remember("A beekeeper", "summary", derived_from=[bees["id"]])
    agent.remember(
        "Staff only", "summary", subject=None, scope="team:support", derived_from=[bees["id"]]
    )
    page = mira.act("delete", bees)
    assert "A beekeeper" in page
    assert "1 shared note" in page
    assert "Staff only" not in page
    assert len(agent.list()) == 2
    assert "Deleted 3 memories" in mira.forget(bees)


def test_many_can_be_paused_resumed_and_deleted_at_once(agent, mira):
    one, two, _three = (
        agent.remember(text) for text in ("Keeps bees", "Likes tea", "Plays the oboe")
    )
    assert "Paused 2 memories" in mira.act("pause", one, two)
    assert agent.recall() == ["Plays the oboe"]
    mira.act("resume", one)
    assert sorted(agent.recall()) == ["Keeps bees", "Plays the oboe"]
    mira.forget(one, two)
    assert listed(mira) == ["Plays the oboe"]
    assert "Choose at least one" in mira.act("pause")


def test_an_action_does_not_redirect_off_the_site(agent, mira):
    data = {"action": "pause", "id": agent.remember("One")["id"], "next": "//evil.example/"}
    assert mira.post("/me/act", data)["Location"] == "/me"


def test_delete_all_takes_memories_and_conversations(agent, mira):
    agent.say("t", ("user", "I keep zzbees"))
    agent.remember("Keeps zzbees", scope="agent:Coach")
    agent.remember("May keep zzbees", "inference")
    agent.remember("Keeps hens", subject="tom")
    assert "2 memories" in mira.page("/me/delete-all")
    assert columns_holding("zzbee")
    mira.submit("/me/delete-all", stop_learning="on")
    assert columns_holding("zzbee") == set()
    assert agent.write("Keeps goats").status_code == 422
    assert agent.recall(subject="tom") == ["Keeps hens"]


def test_activity_shows_the_version_that_was_given_and_forgets_deleted_text(agent, mira):
    memory = agent.remember("Keeps bees")
    agent.recall()
    mira.correct(memory, "Keeps hens")
    assert "Keeps bees" in mira.page("/me/activity")
    mira.forget(memory)
    page = mira.page("/me/activity")
    assert "Coach was given 1 memory" in page
    assert "Keeps" not in page


def test_stored_text_stays_text_on_every_page(host, mira):
    markup = '"><zz onclick=x>{{ 7|add:7 }}'
    host.ok("PATCH", "subjects/mira", {"name": markup, "aliases": [markup]})
    as_owner("UPDATE tenants_tenant SET name = %s", markup)
    as_owner("UPDATE tenants_agent SET name = %s", markup)
    message = {"role": "user", "content": markup, "name": markup}
    host.ok("POST", "threads/t/messages", {"subject": "mira", "messages": [message]})
    source = {"type": "user", "ref": markup, "quote": markup}
    fields = {"key": markup, "metadata": {markup: markup}, "scope": f"project:{markup}"}
    memory = host.remember(markup, source, thread="t", **fields)
    host.recall(scopes=[fields["scope"]])
    mira.correct(memory, f"{markup} <zz again")
    [(thread,)] = as_owner("SELECT id FROM threads_thread")

    one, talk = f"/me/memories/{memory['id']}", f"/me/conversations/{thread}"
    paths = ["/me", "/me/settings", "/me/activity", "/me/conversations", talk, f"{talk}/delete"]
    paths += [one, f"{one}/correct", f"{one}/expiry", "/me/delete"]
    for path in paths:
        page = mira.page(path, id=memory["id"], q=markup)
        assert "&lt;zz" in page
        assert "<zz" not in page, path


def test_pages_are_not_cached_and_allow_nothing_inline_or_foreign(mira):
    response = mira.get("/me")
    assert response["Cache-Control"] == "no-store"
    assert response["Content-Security-Policy"].startswith("default-src 'none'")
    assert "unsafe" not in response["Content-Security-Policy"]


def test_the_list_takes_as_many_queries_for_many_as_for_few(agent, mira, embedder_down):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            mira.page("/me")
        return len(captured)

    agent.ok("POST", "memories/batch", {"items": [item(f"Note {n}") for n in range(3)]})
    few = queries()
    agent.ok("POST", "memories/batch", {"items": [item(f"Note {n}") for n in range(3, 41)]})
    assert queries() == few > 0
    assert len(listed(mira, page=2)) == 16
