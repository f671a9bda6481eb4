import shutil
import subprocess
from pathlib import Path

import pytest
from django.conf import settings
from django.core.management import call_command
from django.db import ProgrammingError, connection

from memoryconsole.audit.models import Action
from memoryconsole.maintenance import clients, startup
from memoryconsole.maintenance.backup import seal
from memoryconsole.maintenance.obstacles import Obstacle
from memoryconsole.privacy.models import Scrub
from memoryconsole.server.embedded import database
from tests.maintenance.commands import refusal, run
from tests.support import as_owner, columns_holding

pytestmark = pytest.mark.usefixtures("started")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "memory.dump"


def ledger():
    return {path.name: path.read_bytes() for path in Path(settings.LEDGER).iterdir()}


def count(table):
    return as_owner(f"SELECT count(*) FROM {table}")[0][0]


def identity():
    """Changes if the tables are replaced."""
    return as_owner("SELECT 'memories_memory'::regclass::oid")


def resealed(file, content):
    with file.open("w+b") as opened:
        opened.write(content)
        seal(opened)
    return file


def assert_walls_stand():
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM memories_memory")
        assert cursor.fetchone() == (0,) != (count("memories_memory"),)
        with pytest.raises(ProgrammingError, match="permission denied"):
            cursor.execute("TRUNCATE memories_term")


def test_a_restore_brings_back_the_backup_less_what_was_withdrawn_since(agent, host, mira, file):
    agent.remember("Has a whippet")
    bees = agent.remember("Keeps zzbees")
    host.ok("POST", "console-links", {"subject": "mira"})
    assert count("tenants_session") == count("tenants_link") == 1
    run("backup", file)
    assert [path.stat().st_mode & 0o777 for path in file.parent.iterdir()] == [0o600]

    agent.ok("DELETE", f"memories/{bees['id']}")
    agent.remember("Plays the oboe")
    before = ledger()
    assert "replayed: 1." in run("restore", file)

    assert columns_holding("zzbees") == set()
    assert [memory["content"] for memory in agent.list()] == ["Has a whippet"]
    assert agent.recall("dog") == ["Has a whippet"]
    assert agent.write("Grows leeks").status_code == 201
    assert count("tenants_session") == count("tenants_link") == 0
    assert ledger() == before
    assert Scrub.objects.get().obstacle == Obstacle.RESTORED
    assert_walls_stand()


@pytest.mark.parametrize("options", [[], ["--no-owner", "--no-acl"]])
def test_plain_pg_restore_reads_it_and_start_up_does_the_rest(agent, file, options):
    agent.remember("Has a whippet")
    bees = agent.remember("Keeps zzbees")
    run("backup", file)
    agent.ok("DELETE", f"memories/{bees['id']}")

    login, env = clients.login()
    options = [*options, "--clean", "--if-exists", "--single-transaction", "--schema=public"]
    subprocess.run([clients.folder() / "pg_restore", *login, *options, file], env=env, check=True)
    assert "memories_revision.content" in columns_holding("zzbees")
    database.prepare()
    startup.catch_up()
    assert columns_holding("zzbees") == set()
    assert agent.recall("dog") == ["Has a whippet"]
    assert_walls_stand()


def test_an_older_backup_is_migrated(agent, file):
    agent.remember("Has a whippet")
    # As it was before its app had a migration: the table that is here now must not be in the way.
    as_owner("DROP TABLE jobs_job; DELETE FROM django_migrations WHERE app = 'jobs'")
    try:
        run("backup", file)
    finally:
        call_command("migrate", database="owner", verbosity=0)
    run("restore", file)
    assert agent.ok("GET", "status")["pending_jobs"] == 0
    assert agent.recall("dog") == ["Has a whippet"]


def test_a_bad_file_is_refused_and_changes_nothing(agent, file, tmp_path):
    agent.remember("Has a whippet")
    run("backup", file)
    good, before = file.read_bytes(), identity()
    plain = good[: good.rindex(b"\nmemoryconsole-backup")]
    for content, words in [
        (b"", "not a Memory Console backup"),
        (b"PK\x03\x04" * 100, "not a Memory Console backup"),
        (good[:-200], "cut short"),
        (plain, "made by pg_dump"),
        (good.replace(b"CREATE INDEX", b"CREATE INDEY", 1), "damaged"),
        (good.replace(b"memoryconsole-backup 1", b"memoryconsole-backup 2"), "newer"),
    ]:
        file.write_bytes(content)
        assert words in refusal("restore", file)
    assert "There is no file" in refusal("restore", tmp_path)

    # These pass the checksum, and fail when the old tables have already been dropped.
    for content in (plain[:-400], plain.replace(b"CREATE INDEX", b"CREATE INDEY", 1)):
        assert "Nothing was restored" in refusal("restore", resealed(file, content))
    assert identity() == before
    assert agent.recall("dog") == ["Has a whippet"]


def test_a_backup_with_unknown_migrations_is_refused(file):
    as_owner("INSERT INTO django_migrations (app, name, applied) VALUES ('jobs', '9999', now())")
    try:
        run("backup", file)
    finally:
        as_owner("DELETE FROM django_migrations WHERE name = '9999'")
    assert "newer Memory Console: it has the migration jobs.9999" in refusal("restore", file)


def test_a_restore_needs_the_whole_ledger_and_the_same_keys(agent, file, settings):
    bees = agent.remember("Keeps zzbees")
    run("backup", file)
    agent.ok("DELETE", f"memories/{bees['id']}")
    before, newest = identity(), Path(settings.LEDGER, max(ledger()))

    newest.write_text("{")
    assert "is damaged" in refusal("restore", file)
    # Only the current database knows of this entry.
    newest.unlink()
    assert "is behind" in refusal("restore", file)
    shutil.rmtree(settings.LEDGER)
    assert "is missing" in refusal("restore", file)
    settings.DIGEST_KEY = "another"
    assert "MEMORYCONSOLE_DIGEST_KEY" in refusal("restore", file, "--accept-ledger-loss")
    assert identity() == before

    run("restore", file, "--accept-ledger-loss", "--accept-new-keys")
    startup.catch_up()
    assert agent.recall("bees") == ["Keeps zzbees"]
    assert as_owner("SELECT 1 FROM audit_event WHERE action = %s", Action.LEDGER_LOSS_ACCEPTED)


def test_a_failed_backup_leaves_the_last_one_alone(file, monkeypatch):
    file.write_text("the last one")
    assert "not an ordinary file" in refusal("backup", file.parent)
    assert "No such file or directory" in refusal("backup", file.parent / "nowhere" / "file")
    monkeypatch.setattr(clients, "login", lambda: (["--no-such-option"], {}))
    assert "No backup was written" in refusal("backup", file)
    as_owner("SET ROLE memoryconsole_app")
    try:
        assert "BYPASSRLS" in refusal("backup", file)
    finally:
        as_owner("RESET ROLE")
    assert [path.read_text() for path in file.parent.iterdir()] == ["the last one"]
