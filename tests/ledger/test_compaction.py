"""Compaction keeps every entry, in a folder and in a bucket, wherever it is cut short."""

import secrets
import threading
from contextlib import ExitStack

import boto3
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import storages
from django.test import Client

from memoryconsole.ledger import compaction, entries, packs, recovery
from memoryconsole.ledger.storage import LedgerFault
from tests.cluster import servers
from tests.ledger.test_replay import back_up
from tests.maintenance.commands import run
from tests.maintenance.test_startup import use_ledger
from tests.server.embedded.installation import eventually, free_port
from tests.support import at_once, columns_holding


@pytest.fixture
def stop():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(params=["folder", "bucket"])
def storage(request, stop, db, settings, monkeypatch):
    if request.param == "bucket":
        if not (settings.HOME.cache / "cluster" / "complete").exists():
            pytest.skip("MinIO is not installed. scripts/cluster installs it.")
        port, user, password = free_port(), secrets.token_hex(8), secrets.token_hex(16)
        for name, value in {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_ACCESS_KEY_ID": user,
            "AWS_SECRET_ACCESS_KEY": password,
            "AWS_EC2_METADATA_DISABLED": "true",
            "no_proxy": "127.0.0.1",
        }.items():
            monkeypatch.setenv(name, value)
        minio = servers.minio(port, user, password)
        stop.callback(minio.stop)
        minio.start()
        minio.wait_until_ready()
        boto3.Session().client("s3").create_bucket(Bucket="memory")
        use_ledger(settings, "bucket.Bucket", bucket_name="memory", location="ledger")
    return storages["ledger"]


def whole():
    """Every entry, as a process that has just started reads it."""
    packs.names_in.cache_clear()
    packs.load_cached.cache_clear()
    return {name: entries.read(name) for name in sorted(entries.names())}


def replace(storage, name, data):
    with storage.open(name) as file:
        old = file.read()
    storage.delete(name)
    storage.save(name, ContentFile(data))
    return old


def test_every_entry_outlives_compaction_and_is_still_needed(storage, host, monkeypatch):
    ids = [host.remember(f"Keeps zz{n}")["id"] for n in ("bees", "hens", "pigs", "owls")]
    host.remember("Plays the oboe")
    oldest = back_up()
    for id in ids[:2]:
        host.ok("DELETE", f"memories/{id}")
    middle = back_up()
    for id in ids[2:]:
        host.ok("DELETE", f"memories/{id}")
    before = whole()
    assert (len(before), compaction.compact(at_least=5)) == (5, 0)

    good = replace(storage, min(before), b"{")
    with pytest.raises(LedgerFault, match="is damaged"):
        compaction.compact()
    replace(storage, min(before), good)

    # A crash after each change to the storage: two packs are written, and four files removed.
    monkeypatch.setattr(compaction, "PACK_ENTRIES", 2)
    for _step in range(6):
        with monkeypatch.context() as crashing, pytest.raises(ZeroDivisionError):  # noqa: PT012
            for verb in ("save", "delete"):
                act = getattr(storage, verb)
                crashing.setattr(storage, verb, lambda *args, act=act: (act(*args), 1 / 0))
            compaction.compact()
        assert (whole(), recovery.catch_up()) == (before, 0)
    assert run("compact_ledger") == "Entries moved into packs: 0. Packs in the ledger: 2."
    assert entries.loose() == {max(before)}

    for restore, replayed in ((oldest, 4), (middle, 2)):
        assert restore() == replayed
        assert (host.recall(), columns_holding("Keeps zz")) == (["Plays the oboe"], set())
    assert Client().get("/readyz").status_code == 200

    pack = f"packs/{packs.listed()[1]}"
    replace(storage, pack, replace(storage, pack, b"")[:-1])
    packs.names_in.cache_clear()
    with pytest.raises(LedgerFault, match="is damaged"):
        recovery.catch_up()
    storage.delete(pack)
    with pytest.raises(LedgerFault, match="lacks 2 of the database's 5 entries"):
        recovery.catch_up()


def test_the_scheduler_compacts_and_a_reader_meanwhile_misses_nothing(host, settings, monkeypatch):
    def withdraw():
        for on in (False, True, False):
            host.ok("POST", "switches", {"subject": "mira", "may_use": on})

    withdraw()
    settings.LEDGER_COMPACT_AT, stop, before = 2, threading.Event(), entries.names()
    monkeypatch.setattr(compaction, "CHECK_SECONDS", 0.01)

    def watch():
        try:
            eventually(lambda: len(entries.loose()) == 1, seconds=30)
        finally:
            stop.set()

    at_once(lambda: compaction.run_until(stop), watch)
    assert set(whole()) == before

    # A whole compaction falls between a reader's two listings.
    withdraw()
    before, storage = entries.names(), storages["ledger"]
    listdir = storage.listdir

    def compact_after_listing(path):
        found = listdir(path)
        monkeypatch.setattr(storage, "listdir", listdir)
        assert compaction.compact() == 3
        return found

    monkeypatch.setattr(storage, "listdir", compact_after_listing)
    assert entries.names() == before
