import threading

import pytest

from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.maintenance import startup
from memoryconsole.reembedding import reembed, reindex
from memoryconsole.tenants.isolation import tenant_scope
from tests.desk import SHARED
from tests.maintenance.commands import run
from tests.maintenance.moving import copy_of
from tests.privacy.desk import DESK, subject_id
from tests.server.embedded.installation import eventually
from tests.support import as_owner, at_once, columns_holding, item, run_jobs, sweep

INDEXED = [
    "SELECT memory_id, scope_id, term, frequency, length FROM memories_term",
    "SELECT message_id, subject_id, term, frequency, length FROM threads_messageterm",
    "SELECT id, length, theme, index_version, state, updated_at FROM memories_memory",
    "SELECT id, length, traits, index_version FROM threads_message WHERE searchable",
]


def indexed():
    return [sorted(as_owner(query)) for query in INDEXED]


def as_an_older_version_left_it():
    as_owner("""
        UPDATE memories_term SET term = 'old' || id, length = 99;
        UPDATE threads_messageterm SET term = 'old' || id, length = 99;
        UPDATE memories_memory SET index_version = 0, length = 99, theme = 'money';
        UPDATE threads_message SET index_version = 0, length = 99, traits = 15""")


def test_all_is_rebuilt_in_steps_as_a_new_write_would_have_it(tenant, host, monkeypatch):
    host.ok("PATCH", "subjects/mira", {"name": "Mira Okafor"})
    for text in ("Lives in Cork", "Mira Okafor lives in Galway", "Keeps bees", "It is"):
        host.remember(text)
    assert [each["content"] for each in host.list(status="superseded")] == ["Lives in Cork"]
    host.remember("Drinks tea", subject="tom", scope="project:kitchen")
    host.remember("Opens at nine", **SHARED)
    host.ok("POST", "documents", item("Notes on hives", path="/memories/notes"))
    host.say("t", ("user", "Where is my ferry?"), ("assistant", "It left yesterday"))
    run_jobs()
    fresh = indexed()
    assert all(fresh)
    assert any(term.startswith("=") for _memory, _scope, term, *_ in fresh[0])  # a slot

    as_an_older_version_left_it()
    assert "acme: 7 memories and 2 messages wait" in run("reembedding")
    monkeypatch.setattr(reindex, "BATCH", 1)
    for _ in range(2):
        reembed.notice_everywhere()
    queue.run(tenant.id, Job.objects.get(kind=kinds.REINDEX).id)
    assert "acme: 6 memories and 2 messages wait" in run("reembedding")
    assert "Keeps bees" in host.recall("bees")
    Job.objects.all().delete()  # a lost job is no loss
    sweep()
    assert indexed() == fresh


def test_what_is_out_of_the_index_stays_out(host, admin, officer):
    host.remember("Likes zzheld", {"type": "web", "ref": "ads.example"}, kind="preference")
    host.remember("Keeps zzretracted", {"type": "system", "ref": "https://feed.example"})
    admin.retract(ref="feed.example")
    host.ok("POST", "documents", item("zzunsearched", path="/memories/notes", searchable=False))
    host.add("private", {"role": "user", "content": "I keep zzincognito"}, incognito=True)
    host.remember("Keeps zzdeleted", subject="tom")
    host.say("t", ("user", "Any zzdeleted?"), subject="tom")
    officer.hold("tom")
    host.ok("DELETE", "memories", subject="tom")
    host.ok("DELETE", "threads/t/messages", subject="tom")
    host.remember("Keeps zzbees")
    run_jobs()

    as_an_older_version_left_it()
    sweep()
    terms = {"memories_term.term", "threads_messageterm.term"}
    assert columns_holding("zzbee") & terms
    for word in ("zzheld", "zzretract", "zzunsearch", "zzincognito", "zzdelet"):
        assert set() < columns_holding(word) == columns_holding(word) - terms, word


def test_someone_restricted_is_passed_over_until_that_ends(host, officer):
    host.remember("Keeps bees")
    host.say("t", ("assistant", "The ferry leaves at noon"))
    fresh, restriction = indexed(), f"{DESK}/people/{subject_id('mira')}/restriction"
    as_an_older_version_left_it()
    old = indexed()
    officer.submit(restriction)
    sweep()
    assert indexed() == old
    officer.submit(restriction, told="on")
    sweep()
    assert indexed() == fresh


@pytest.mark.parametrize("command", ["restore", "import_tenant"])
def test_it_starts_by_itself(host, tmp_path, command):
    startup.catch_up()
    host.remember("Keeps zzbees")
    as_an_older_version_left_it()
    if command == "restore":
        run("backup", tmp_path / "file")
        run("restore", tmp_path / "file")
    else:
        run("export_tenant", "acme", tmp_path / "file")
        copy_of(tmp_path / "file")
    assert "memories_term.term" not in columns_holding("zzbee")
    run_jobs()
    assert "memories_term.term" in columns_holding("zzbee")


@pytest.mark.parametrize("change", ["correction", "deletion", "shared", "pop"])
def test_a_step_waits_for_a_change_and_brings_nothing_back(tenant, host, change):
    if change == "pop":
        host.say("t", ("assistant", "Hello"), ("assistant", "Any zzwasps?"))
    else:
        memory = host.remember("Keeps zzwasps", **SHARED if change == "shared" else {})
    run_jobs()
    as_an_older_version_left_it()
    reindex.notice_everywhere()
    changed = threading.Event()

    def request():
        with tenant_scope(tenant.id):
            if change == "pop":
                host.ok("POST", "threads/t/pop", {"subject": "mira"})
            elif change == "deletion":
                host.ok("DELETE", f"memories/{memory['id']}")
            else:
                assert host.edit(memory, "Keeps goats").status_code == 200
            changed.set()
            eventually(lambda: as_owner("SELECT 1 FROM pg_locks WHERE NOT granted"), seconds=30)

    def step():
        assert changed.wait(60)
        queue.run(tenant.id, Job.objects.get(kind=kinds.REINDEX).id)

    at_once(request, step)
    run_jobs()
    assert not columns_holding("zzwasp") & {"memories_term.term", "threads_messageterm.term"}
    assert run("reembedding") == "Nothing is being re-embedded."
