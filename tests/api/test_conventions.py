"""Idempotency, paging and the OpenAPI document."""

import os
import subprocess
import sys

from django.core.management import call_command
from django.test import Client

from tests.support import Agent, as_owner, at_once, codes, item

ONCE = {"Idempotency-Key": "attempt-1"}


def test_a_repeated_write_gets_the_same_answer_and_is_not_redone(agent):
    first = agent.write("Lives in Dublin", key="home", headers=ONCE)
    again = agent.write("Lives in Dublin", key="home", headers=ONCE)
    assert (again.status_code, again.json()) == (201, first.json())
    agent.remember("Lives in Oslo", key="home")
    agent.write("Lives in Dublin", key="home", headers=ONCE)
    assert agent.recall() == ["Lives in Oslo"]


def test_an_idempotency_key_fits_one_request_of_one_key(tenant, agent):
    agent.write("Keeps bees", headers=ONCE)
    assert agent.write("Keeps hens", headers=ONCE).json()["code"] == "idempotency_key_reused"
    assert Agent(tenant, "Other").write("Keeps goats", headers=ONCE).status_code == 201


def test_a_request_that_failed_does_not_use_up_its_idempotency_key(agent):
    assert agent.write("x", subject=None, scope="team:board", headers=ONCE).status_code == 403
    assert agent.write("x", headers=ONCE).status_code == 201


def test_a_replay_does_not_bring_back_what_was_deleted(agent):
    memory = agent.write("Keeps bees", headers=ONCE).json()["memory"]
    agent.ok("DELETE", f"memories/{memory['id']}")
    assert codes(agent.write("Keeps bees", headers=ONCE).json()) == ["deleted_since"]
    assert agent.list() == []


def test_retries_at_once_append_once(agent):
    body = {"subject": "mira", "messages": [{"role": "user", "content": "Hi"}]}
    answers = at_once(*[lambda: agent.ok("POST", "threads/t/messages", body, headers=ONCE)] * 5)
    assert answers == [answers[0]] * 5
    assert len(agent.ok("GET", "threads/t/messages", subject="mira")["results"]) == 1


def test_edits_and_batches_can_be_retried(agent):
    batch = {"items": [item("Keeps bees"), {"content": 1}]}
    first, again = (agent.ok("POST", "memories/batch", batch, headers=ONCE) for _ in range(2))
    assert first == again
    path = f"memories/{first['results'][0]['memory']['id']}"
    headers = {"If-Match": '"1"', "Idempotency-Key": "edit"}
    for _ in range(2):
        assert (
            agent.ok("PATCH", path, {"content": "Hens"}, headers=headers)["memory"]["version"] == 2
        )


def test_rows_with_one_timestamp_are_each_listed_once(agent, embedder_down):
    agent.ok("POST", "memories/batch", {"items": [item(f"Note {n}") for n in range(250)]})
    as_owner("UPDATE memories_memory SET created_at = now()")
    pages = [agent.ok("GET", "memories", subject="mira")]
    while pages[-1]["next"]:
        agent.ok("DELETE", f"memories/{pages[-1]['results'][-1]['id']}")
        pages.append(agent.ok("GET", pages[-1]["next"]))
    assert [len(page["results"]) for page in pages] == [100, 100, 50]
    assert len({each["id"] for page in pages for each in page["results"]}) == 250


def test_a_list_can_be_filtered(agent):
    agent.remember("Keeps bees")
    agent.remember("Gives 100% to hens", kind="preference")
    agent.remember("May sail", "inference")
    for query, expected in [
        ({"status": "proposed"}, ["May sail"]),
        ({"kind": "preference"}, ["Gives 100% to hens"]),
        ({"q": "%"}, ["Gives 100% to hens"]),
        ({"status": ""}, ["May sail", "Gives 100% to hens", "Keeps bees"]),
    ]:
        assert [each["content"] for each in agent.list(**query)] == expected


def test_the_openapi_document_is_valid_and_the_reference_shows_all_of_it(db, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", f"--file={tmp_path / 'schema'}")
    paths = Client().get("/api/openapi.json").json()["paths"]
    page = Client().get("/api/docs").text
    assert "/api/v1/recall" in paths
    for methods in paths.values():
        for operation in methods.values():
            assert f'id="{operation["operationId"]}"' in page


FIRST_REQUESTS = """
import sys, django
from concurrent.futures import ThreadPoolExecutor
django.setup()
import memoryconsole.urls
from memoryconsole.api.reference import document
sys.setswitchinterval(1e-5)
with ThreadPoolExecutor(3) as pool:
    print(sum("paths" in each.result() for each in [pool.submit(document) for _ in range(3)]))
"""


def test_the_reference_can_be_asked_for_by_several_at_once_after_a_start():
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "memoryconsole.settings"}
    assert subprocess.check_output([sys.executable, "-c", FIRST_REQUESTS], env=env) == b"3\n"
