import json

from langgraph.store.memory import InMemoryStore

from memoryconsole_client import Client
from memoryconsole_client.langgraph import MemoryConsoleStore
from tests.imports.steps import bring, results

ITEMS = [
    (("notes", "mira"), "1", {"content": "Keeps bees"}),
    (("a/b ", "mira", "50%"), " k/1", {"size": 3, "unit": "mm"}),
]


def test_a_store_that_was_imported_as_documents_reads_as_it_did(live_server, agent, admin):
    old = InMemoryStore()
    for item in ITEMS:
        old.put(*item)
    exported = [each.dict() for each in old.search(())]
    bring(admin, json.dumps(exported), subject_label=2, documents="on")
    with Client(live_server.url, agent.token) as client:
        new = MemoryConsoleStore(subject_label=2, client=client)
        for namespace, key, value in ITEMS:
            assert new.get(namespace, key).value == value
        assert [each.key for each in new.search(("notes", "mira"), query="bees")] == ["1"]

    exported[1]["value"] = {"unit": "mm", "size": 3}
    bring(admin, json.dumps(exported), subject_label=2, documents="on")
    assert results() == ["duplicate", "duplicate"]
