import hashlib
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from django.conf import settings
from django.db import ProgrammingError, connection, connections, transaction

from memoryconsole.audit import batches, chain, signing
from memoryconsole.audit.models import Batch, Event
from memoryconsole.jobs import queue
from memoryconsole.server.embedded.programs import program
from memoryconsole.tenants import row_security
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.setup import create_tenant
from tests.audit.chain import Trail, days_ago
from tests.support import as_owner, at_once, run_jobs


def elsewhere(call):
    """Run on another connection, while this one's transaction stays open."""

    def run():
        try:
            return call()
        finally:
            connections.close_all()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result(timeout=30)


def test_the_chore_signs_one_batch_and_leaves_a_backlog_to_a_job(trail, monkeypatch):
    monkeypatch.setattr(batches, "SIZE", 2)
    for age in range(7):
        trail.add(created_at=days_ago(age))
    assert batches.sign_trail in queue.chores().values()
    with tenant_scope(trail.tenant.id):
        batches.sign_trail()
    assert trail.verify().unsigned == 5
    run_jobs()
    report = trail.verify()
    assert (report.findings, report.batches, report.events, report.unsigned) == ([], 4, 7, 0)
    assert trail.sign() is None


def test_each_tenant_has_a_chain_of_its_own(signed):
    other = Trail(create_tenant("other"))
    assert (other.sign().number, other.faults(), signed.verify().batches) == (1, [], 4)


def test_the_format_is_the_documented_one(trail):
    one, moment = uuid.UUID(int=1), datetime(2020, 1, 2, tzinfo=UTC)
    trail.add(id=one, created_at=moment, reasons=["why"], subject_id=one, object_ids=[one])
    batch = trail.sign()
    at = "2020-01-02T00:00:00.000000+00:00"
    line = (
        f'{{"action":"audit.read","actor_id":null,"actor_type":"system","created_at":"{at}",'
        f'"id":"{one}","object_ids":["{one}"],"outcome":"","reasons":["why"],'
        f'"subject_id":"{one}"}}\n'
    )
    document = (
        f'{{"backdated":0,"complete_until":"{batch.complete_until:%FT%T.%f}+00:00","count":1,'
        f'"digest":"{hashlib.sha256(line.encode()).hexdigest()}","first_at":"{at}","format":1,'
        f'"last_at":"{at}","number":1,"previous":"",'
        f'"signed_at":"{batch.signed_at:%FT%T.%f}+00:00","tenant_id":"{trail.tenant.id}",'
        '"type":"memoryconsole.audit.batch"}'
    ).encode()
    key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(signing.public_key()))
    key.verify(bytes.fromhex(batch.signature), document)
    trail.add()
    assert trail.sign().previous == hashlib.sha256(document).hexdigest()


def test_every_column_of_an_event_is_signed():
    columns = {field.attname for field in Event._meta.fields} - {"tenant_id", "batch"}
    assert columns == set(chain.EVENT_FIELDS.split()), "Sign a new column in a new format."


@pytest.mark.parametrize("alias", ["default", "owner"], ids=["same role", "another role"])
def test_an_event_that_commits_late_is_signed_next_and_raises_no_alarm(trail, monkeypatch, alias):
    monkeypatch.setattr(batches, "CLOCK_SLACK", timedelta(0))
    with tenant_scope(trail.tenant.id), transaction.atomic(alias):
        late = Event.objects.using(alias).create(action="late")
        overtaking = elsewhere(lambda: (trail.add(), trail.sign())[1])
    assert (overtaking.count, overtaking.first_at > late.created_at) == (1, True)
    assert (trail.faults(), trail.verify().unsigned) == ([], 1)
    following = trail.sign()
    assert following.first_at == late.created_at
    assert following.complete_until > overtaking.last_at
    assert trail.faults() == []


def test_signing_and_verifying_hold_up_no_writer(trail):
    trail.add()
    with tenant_scope(trail.tenant.id):
        assert trail.sign().count == 1
        trail.verify()
        elsewhere(trail.add)
    assert trail.verify().unsigned == 1


def test_the_chain_stands_still_while_it_is_verified(signed):
    signed.add()
    with tenant_scope(signed.tenant.id):
        signed.verify()
        assert elsewhere(lambda: (signed.sign(), signed.drop(30))) == (None, 0)
    assert (signed.sign().number, signed.drop(30)) == (5, 3)


def test_signers_that_race_writers_and_each_other_sign_each_event_once(trail):
    def work():
        for _ in range(5):
            trail.add()
            trail.sign()

    at_once(work, work, work)
    trail.sign()
    report = trail.verify()
    assert (report.findings, report.events, report.unsigned) == ([], 15, 0)


def test_signing_reads_no_signed_event(trail):
    as_owner(
        """INSERT INTO audit_event
               (id, tenant_id, action, outcome, reasons, actor_type, object_ids, batch)
           SELECT gen_random_uuid(), %s, '', '', '{}', '', '{}', 1 FROM generate_series(1, 3000)""",
        trail.tenant.id,
    )
    as_owner("ANALYZE audit_event")
    trail.add(3)
    rows_read = """SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables
                   WHERE relname = 'audit_event'"""
    with tenant_scope(trail.tenant.id), connection.cursor() as cursor:
        [before] = cursor.execute(rows_read).fetchone()
        assert trail.sign().count == 3
        [after] = cursor.execute(rows_read).fetchone()
    assert 3 <= after - before < 30


@pytest.mark.parametrize(
    "change",
    [
        lambda: Event.objects.update(action="x"),
        lambda: Event.objects.update(created_at=days_ago(99)),
        lambda: Event.objects.create(action="x", batch=1),
        lambda: Batch.objects.update(count=1),
    ],
)
def test_the_serving_role_cannot_alter_the_trail(signed, change):
    refused = pytest.raises(ProgrammingError, match=r"permission denied|row-level security")
    with refused, tenant_scope(signed.tenant.id):
        change()


def test_the_serving_role_cannot_unsign_an_event_or_delete_a_recent_or_unsigned_one(signed):
    signed.add(created_at=days_ago(99))
    with tenant_scope(signed.tenant.id):
        assert Event.objects.exclude(batch=None).update(batch=None) == 0
        assert Event.objects.exclude(batch=None).update(batch=9) == 0
        Event.objects.all().delete()
        Batch.objects.all().delete()
    assert as_owner("SELECT batch FROM audit_event ORDER BY 1") == [(4,), (4,), (None,)]
    assert as_owner("SELECT number FROM audit_batch") == [(4,)]


def test_the_chain_survives_a_dump_and_restore_without_grants(signed):
    signed.drop(70)
    signed.add()
    before = signed.verify()
    owner = connections["owner"].settings_dict
    to = ["-h", owner["HOST"], "-U", owner["USER"], "-d", owner["NAME"]]
    dump = subprocess.check_output(
        [program(settings.HOME, "pg_dump"), *to, "-Fc", "--no-acl", "-t", "audit_*"]
    )
    restore = [program(settings.HOME, "pg_restore"), *to, "--clean", "--single-transaction"]
    subprocess.run(restore, input=dump, check=True)
    try:
        with pytest.raises(ProgrammingError, match="permission denied"):
            signed.verify()
    finally:
        row_security.install()
    assert signed.verify() == before
    assert (signed.sign().number, signed.drop(50), signed.faults()) == (5, 1, [])


def test_the_page_says_how_far_the_trail_is_signed(tenant, admin, monkeypatch):
    trail = Trail(tenant)
    monkeypatch.setattr(batches, "COUNTED_UP_TO", 2)
    page = admin.page("/staff/audit")
    assert "Nothing is signed yet." in page
    assert "More than 2 events wait to be signed." in page
    trail.sign()
    page = admin.page("/staff/audit")
    assert "Signed up to batch 1," in page
    assert "1 event waits to be signed." in page
    assert f"verify_audit acme --head {trail.verify().head}" in page
