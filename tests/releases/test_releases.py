"""What each release stored opens, whole, with today's code. README.md says how it was pinned."""

import json
import re
import shutil
import subprocess
import zipfile
from collections import Counter
from pathlib import Path

import pytest
from django.db import connections
from standardwebhooks import Webhook

from memoryconsole.jobs.models import Job
from memoryconsole.ledger import compaction, entries
from memoryconsole.ledger.models import Applied
from memoryconsole.maintenance import clients
from memoryconsole.search import embedder
from memoryconsole.settings.outbound import hosts_and_networks
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Tenant
from memoryconsole.webhooks import endpoints
from memoryconsole.webhooks.models import Endpoint
from tests.console.administration.steps import signs_in
from tests.desk import SHARED
from tests.maintenance.commands import run
from tests.maintenance.moving import copy_of, read
from tests.privacy.desk import export, unzip
from tests.receiver import Receiver, running
from tests.releases import pinned
from tests.support import as_owner, codes, columns_holding, run_jobs, sweep
from tests.webhooks.hooks import work

RELEASES = sorted(each.parent for each in Path(__file__).parent.glob("*/release.json"))
# Columns that a migration has since rewritten on purpose, as "table.column". Test each elsewhere.
REWRITTEN = set()
# What is blocked, in other forms and in another order.
REWORDED = [
    "In the gardens, the user keeps a wasp",
    "in den garten wespen zuchtet",
    "À Orleans, eleve des guepes",
    "В деревнях разводит пчел",
    "στην κρητη εκτρεφει μελισσα",
    "في الحديقة النحل يربي",
    "在花园里养蜜蜂!",
]
LONG_AGO = {"observed_at": "2001-01-01T00:00:00Z"}
ADVERT = {"source": {"type": "web", "ref": "ads.example"}, "kind": "preference"}
ID = re.compile(r"([0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4})-[0-9a-f]{4}-[0-9a-f]{12}")


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, db):
    return request.param


def load(release, name):
    return json.loads((release / name).read_text())


def put_ledger(release, settings, names=None):
    with zipfile.ZipFile(release / "ledger.zip") as ledger:
        ledger.extractall(settings.LEDGER, names)


def restore(release, settings, names=None):
    """Returns the host's key, as the release made it."""
    pinned.use_its_keys(settings)
    put_ledger(release, settings, names)
    run("restore", release / "backup.dump")
    return pinned.PinnedAgent(Tenant.objects.get(), "App")


def dumped(release):
    """Each table's rows, in the text of PostgreSQL's COPY."""
    command = [clients.folder() / "pg_restore", "--data-only", "--file=-", release / "backup.dump"]
    script = subprocess.check_output(command).decode()
    copies = re.findall(r"^COPY \w+\.(\w+) \((.*?)\) FROM stdin;\n(.*?)^\\\.$", script, re.M | re.S)
    return {
        table: [
            dict(zip(columns.split(", "), line.split("\t"), strict=True))
            for line in lines.split("\n")[:-1]
        ]
        for table, columns, lines in copies
    }


def stored(table, columns):
    query = f"COPY (SELECT {', '.join(columns)} FROM {table}) TO STDOUT"
    with connections["owner"].cursor() as cursor, cursor.copy(query) as copy:
        lines = [bytes(line).decode().removesuffix("\n") for line in copy]
    return [dict(zip(columns, line.split("\t"), strict=True)) for line in lines]


def lost(table, then, now):
    """The rows that are no longer as they were. Ids are compared by what an import keeps."""
    columns = [name for name in then[0] if f"{table}.{name}" not in REWRITTEN]

    def count(rows):
        texts = (json.dumps({name: row[name] for name in columns}, sort_keys=True) for row in rows)
        return Counter(ID.sub(r"\1", text) for text in texts)

    return [*(count(then) - count(now))]


def narrowed(now, then):
    """Today's answer, without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: narrowed(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [*map(narrowed, now, then)]
    return now


def assert_withdrawn(host, who):
    """All that `withdrawals` in make.py did: before the backup for "early", after it for "late"."""

    def refusal(text, of="", **fields):
        return codes(host.write(text, **{"subject": who + of} | fields).json())[:1]

    def recalled(of=""):
        return sorted(host.recall(subject=who + of))

    assert {"Final", "Keeps guest goats", "Resumed"} == set(recalled()) - {"Lives in Dublin"}
    assert ("Lives in Dublin" in recalled()) == (who == "early")  # the ledger holds no text
    # A retraction keeps its text on record.
    assert as_owner("SELECT content FROM memories_revision WHERE content ~* %s", f"zz{who}") == [
        (f"Poisoned zz{who}",)
    ]
    assert as_owner("SELECT 1 FROM threads_message WHERE content ~* %s", f"zz{who}") == []
    assert [each["content"] for each in host.thread("popped", subject=who)] == ["Hello"]
    assert host.ok("GET", f"subjects/{who}")["topics"] == []

    assert [refusal(text) for text in [*REWORDED, "Loudly whistling"]] == [["blocked"]] * 8
    assert refusal("Drinks coffee", key="drink") == ["blocked"]
    for text in ("Keeps hens", "Lives in Cork", "Erased alone"):
        assert refusal(text, **LONG_AGO) == ["withdrawn"], text
    assert refusal(f"The {who} price", **SHARED, **LONG_AGO) == ["withdrawn"]
    assert refusal("Keeps goats", "-gone", **LONG_AGO) == ["erased_since"]
    assert refusal("Hums", "-lifted", **LONG_AGO) == ["withdrawn"]
    assert host.write("Hums", subject=f"{who}-lifted").status_code == 201
    for of in ("objector", "restricted", "off", "held"):
        assert (recalled(f"-{of}"), bool(columns_holding(f"Keeps {of} goats"))) == ([], True)
        assert host.write("More", subject=f"{who}-{of}").status_code == (
            201 if of == "held" else 422
        )
    holds = """SELECT external_id, released_at IS NULL FROM tenants_hold h
        JOIN tenants_subject s ON s.id = subject_id WHERE external_id LIKE %s ORDER BY 1"""
    assert as_owner(holds, f"{who}-%") == [(f"{who}-held", True), (f"{who}-released", False)]
    members = """SELECT email, roles FROM tenants_member JOIN tenants_user u ON u.id = user_id
        WHERE email LIKE %s ORDER BY 1"""
    assert as_owner(members, f"{who}-%") == [
        (f"{who}-demoted@acme.example", ["reviewer"]),
        (f"{who}-removed@acme.example", []),
        (f"{who}-reset@acme.example", ["admin", "reviewer"]),
    ]


def assert_pending_jobs_run(host):
    assert host.ok("GET", "status")["pending_jobs"] >= 10
    assert columns_holding("zzgoing")
    assert "Pending zzretracted" in host.recall(limit=100)
    run_jobs()
    assert not Job.objects.values_list("kind", "last_error")
    assert columns_holding("zzgoing") == set()
    assert "Pending zzretracted" not in host.recall(limit=100)
    known = [each["content"] for each in host.list(subject="tom")]
    assert "Grows leeks" in known
    assert any("Initech" in each for each in known)
    assert "Has a whippet" in host.recall("dog", subject="tom")[:2]
    assert host.search("my employer", subject="tom", threshold=0) == ["I work at Initech"]
    [(export_id,)] = as_owner("SELECT id FROM privacy_export ORDER BY created_at DESC LIMIT 1")
    host.ok("GET", f"exports/{export_id}")  # the other jobs have changed what it should hold
    run_jobs()
    assert "Galway" in unzip(host.send("GET", f"exports/{export_id}/download"))["memories.json"]
    for table in ("evaluation_run", "reviews_operation"):
        assert set(as_owner(f"SELECT finished_at IS NULL FROM {table}")) == {(False,)}


def assert_trail_verifies(release, slug):
    facts = load(release, "release.json")
    said = run("verify_audit", slug, "--head", facts["audit_head"])
    assert "The chain still holds the given head." in said
    assert f"Key: {facts['public_key']}" in said


def test_released_migrations_are_as_they_were(release):
    then = load(release, "release.json")["migrations"]
    assert narrowed(pinned.migration_digests(), then) == then, "Add a new migration instead."


def test_its_ledger_is_compacted_whole_and_can_be_unpacked_for_it(release, settings):
    def files():
        return {each.name: each.read_bytes() for each in Path(settings.LEDGER).glob("*.json")}

    put_ledger(release, settings)
    then = files()
    Applied.objects.bulk_create(Applied(id=name, deleted=False) for name in then)
    assert (compaction.compact(), list(files())) == (len(then) - 1, [max(then)])
    assert {name: entries.read(name) for name in entries.names()} == then
    for pack in Path(settings.LEDGER).glob("packs/*.zip"):
        shutil.unpack_archive(pack, settings.LEDGER)
    assert files() == then


def test_a_restore_keeps_every_row_and_its_jobs_run(release, settings):
    then = dumped(release)
    host = restore(release, settings, [row["id"] for row in then["ledger_applied"]])
    assert read(release / "tenant.zip")[1].keys() < then.keys()
    for table, rows in then.items():
        assert lost(table, rows, stored(table, list(rows[0]))) == [], table

    assert_trail_verifies(release, "acme")
    for format in ("jsonl", "csv"):
        now = host.send("GET", "audit/export", format=format, action="erasure").getvalue()
        assert now == (release / f"audit.{format}").read_bytes() != b""
    receipt = load(release, "receipt.json")
    assert host.ok("GET", f"erasures/{receipt['id']}")["receipt"] == receipt
    assert_pending_jobs_run(host)


def test_a_restore_answers_as_the_release_did_and_every_withdrawal_holds(release, settings):
    host = restore(release, settings)
    for path, then in load(release, "answers.json").items():
        for row in then.get("results", []) if "late" in path else []:
            row.pop("updated_at", None)  # which a replay sets
        assert narrowed(host.ok("GET", path), then) == then, path

    sweep()  # whatever an upgrade starts must bring nothing back
    assert as_owner("SELECT 1 FROM memories_alert WHERE type = 'tampered'") == []
    assert codes(host.write("Likes early pop-ups", subject="tom", **ADVERT).json()) == [
        "rule_refused"
    ]
    assert as_owner("SELECT name FROM webhooks_endpoint") == [("Copies",)]
    for who in ("early", "late"):
        assert_withdrawn(host, who)
        for name in ("revoked", "retired"):
            ended = pinned.PinnedAgent(host.tenant, f"{who} {name}")
            assert ended.send("GET", "status").status_code == 401


def test_what_a_person_had_corrected_is_refused_in_other_words(release, settings):
    host = restore(release, settings)
    assert "Lives in Dublin" in host.recall(subject="early")
    again = host.write("Their home is in Cork", "agent", subject="early").json()
    assert codes(again) in (["declined_before"], ["like_withdrawn"])


def test_vectors_of_the_releases_embedder_are_replaced_unasked(release, settings):
    def models():
        sql = """SELECT model FROM {} e JOIN {} s ON s.id = e.{}_id WHERE s.{}
            IN (SELECT id FROM tenants_subject WHERE external_id = 'tom')"""
        return {
            *as_owner(sql.format("memories_embedding", "tenants_scope", "scope", "subject_id")),
            *as_owner(sql.format("threads_messageembedding", "tenants_subject", "subject", "id")),
        }

    host = restore(release, settings)
    assert models() - {(embedder.name(),)}
    sweep()
    assert models() == {(embedder.name(),)}
    assert host.recall("Welches Instrument spielt er?", subject="tom")[0] == "Plays the oboe"


def test_passwords_and_a_webhooks_secret_still_work(release, settings):
    settings.OUTBOUND_ALLOW = hosts_and_networks("127.0.0.1")
    tenant = restore(release, settings).tenant
    emails = [f"late-{name}@acme.example" for name in ("demoted", "removed", "reset")]
    signed_in = [bool(signs_in(email, pinned.made_up(email).hex())) for email in emails]
    assert signed_in == [True, False, False]

    Job.objects.all().delete()
    with running(Receiver()) as server:
        with tenant_scope(tenant.id):
            copies, actor = Endpoint.objects.get(), Actor(tenant)
            endpoints.change(actor, copies.id, name="Copies", url=server.url, topics=copies.topics)
            endpoints.set_enabled(actor, copies.id, on=True)
        work()
    secret = Webhook(pinned.webhook_secret())
    events = [secret.verify(each.body, dict(each.headers)) for each in server.requests]
    erasure = load(release, "receipt.json")["id"]
    assert sorted(each["type"] for each in events if each["data"]["erasure"] == erasure) == [
        "erasure.finished",
        "erasure.started",
    ]


def test_a_tenants_export_imports_whole_into_another_installation(release, tmp_path):
    host = copy_of(release / "tenant.zip", "first")
    run("export_tenant", "first", tmp_path / "again.zip")
    (_, then), (_, now) = read(release / "tenant.zip"), read(tmp_path / "again.zip")
    then["tenants_tenant"][0]["slug"] = "first"
    for row in (*then["audit_batch"], *then["audit_cut"]):
        del row["shift"]
    # The default embedder has changed, so re-embedding has begun again.
    assert len(then.pop("reembedding_progress")) == len(now["reembedding_progress"])
    for table, rows in then.items():
        assert lost(table, rows, now[table]) == [], table
    assert_trail_verifies(release, "first")
    assert_pending_jobs_run(host)
    assert_withdrawn(host, "early")


def test_an_import_beside_the_ledger_replays_what_was_withdrawn_since(release, settings):
    put_ledger(release, settings)
    assert_withdrawn(copy_of(release / "tenant.zip"), "late")


def test_a_receipt_verifies(release):
    key = load(release, "release.json")["public_key"]
    assert "is genuine" in run("verify_receipt", release / "receipt.json", "--key", key)


def test_a_persons_export_is_still_written_in_its_format(release, settings):
    host = restore(release, settings)
    run_jobs()
    now = export(host, "tom")
    with zipfile.ZipFile(release / "person.zip") as archive:
        then = {name: archive.read(name).decode() for name in archive.namelist()}
    summaries = [json.loads(files["export.json"]) for files in (then, now)]
    assert summaries[0].keys() <= summaries[1].keys()
    assert summaries[0]["format"] == summaries[1]["format"]
    for name in ("memories.csv", "messages.csv"):
        assert now[name].startswith(then[name].splitlines()[0])
    memories = json.loads(then["memories.json"])
    assert [each["content"] for each in memories] == ["Lives in Galway", "Plays the oboe"]
    assert narrowed(json.loads(now["memories.json"])[:2], memories) == memories
