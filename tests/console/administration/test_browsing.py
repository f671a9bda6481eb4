import re
from html import unescape

import pytest

from memoryconsole.console.paging import PAGE_SIZE
from tests.privacy.desk import subject_id
from tests.support import columns_holding, item


def titles(page):
    return re.findall(r'class="row-title[^>]*>(?:<bdi>)?([^<]*)', page)


def listed(admin, path="/staff/browse", **asked):
    response = admin.post(path, asked)
    assert response.status_code == 200, response.text
    return titles(response.text)


@pytest.fixture
def memories(agent):
    return [
        agent.remember("Keeps bees"),
        agent.remember("Keeps hens", "system", subject="tom"),
        agent.remember("Paints the kitchen", scope="project:kitchen"),
        agent.remember("Likes pop-ups", {"type": "web", "ref": "x"}, kind="preference"),
        agent.remember("Opens at nine", subject=None, scope="team:support"),
    ]


def test_each_filter_narrows_the_list(admin, memories):
    assert listed(admin) == [each["content"] for each in reversed(memories)]
    assert listed(admin, words="keeps") == ["Keeps hens", "Keeps bees"]
    assert listed(admin, subject="tom") == listed(admin, source="system") == ["Keeps hens"]
    assert listed(admin, scope="project:") == ["Paints the kitchen"]
    assert listed(admin, status="quarantined") == ["Likes pop-ups"]
    assert listed(admin, words="keeps", subject="nobody") == listed(admin, scope="%") == []
    hers = admin.post(f"/staff/browse/people/{subject_id('mira')}", {"words": "keeps"})
    assert [each.content for each in hers.context["page"]] == ["Keeps bees"]


def test_a_search_keeps_its_filters_from_page_to_page(admin, agent, memories):
    items = [item(f"Owns hive {n}", key=f"hive-{n}") for n in range(PAGE_SIZE + 1)]
    agent.ok("POST", "memories/batch", {"items": items})
    first = admin.post("/staff/browse", {"words": "hive"}).text
    second = admin.get("/staff/browse" + unescape(re.search('href="([^"]*)" rel="next"', first)[1]))
    pages = [titles(first), titles(second.text)]
    assert ([len(each) for each in pages], len({*pages[0], *pages[1]})) == ([25, 1], 26)


def test_people_are_found_by_part_of_a_name(admin, host, memories):
    host.ok("PATCH", "subjects/tom", {"name": "Tom Okafor"})
    assert listed(admin, "/staff/browse/people") == ["mira", "Tom Okafor"]
    assert listed(admin, "/staff/browse/people", q="OKAF") == ["Tom Okafor"]


def test_deleting_a_person_takes_their_memories_and_conversations_only(admin, agent, memories):
    agent.say("t", ("user", "I fear wasps"))
    path = f"/staff/browse/people/{subject_id('mira')}/delete"
    assert "not their id" in admin.post(path, {"typed": "tom"}).text
    assert columns_holding("wasps")
    assert "Keeps bees" in agent.recall()
    admin.submit(path, typed="mira")
    assert (agent.recall(), columns_holding("wasps"), columns_holding("pop-ups")) == (
        [],
        set(),
        set(),
    )
    assert listed(admin) == ["Opens at nine", "Keeps hens"]


def test_deleting_a_memory_shows_and_takes_what_was_made_from_it(admin, agent, memories):
    agent.remember("Is a beekeeper", "summary", derived_from=[memories[0]["id"]])
    path = f"/staff/browse/memories/{memories[0]['id']}/delete"
    assert "Is a beekeeper" in admin.page(path)
    assert "Deleted 2 memories" in admin.submit(path)
    assert listed(admin, words="bee") == []


@pytest.mark.parametrize("action", ["keep", "retire"])
def test_a_reviewer_has_no_say_over_a_memory_that_is_not_due(reviewer, agent, memories, action):
    before = agent.read(memories[0])
    assert "not due" in reviewer.submit("/staff/inbox/decide", id=before["id"], action=action)
    assert agent.read(before) == before
