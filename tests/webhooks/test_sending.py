import threading

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.ledger import recovery
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.setup import create_tenant
from memoryconsole.webhooks import endpoints, sending
from tests.receiver import Receiver, running
from tests.support import Staff, as_owner, columns_holding, pass_days, tidy
from tests.webhooks.hooks import Hook, calls_under_way, log, run_due, secret_on, wait, work

TEST = "endpoint.tested"


def verifies(secret, request):
    try:
        return bool(Webhook(secret).verify(request.body, dict(request.headers)))
    except WebhookVerificationError:
        return False


def test_a_test_event_arrives_signed_and_is_logged(hook):
    assert "Sending…" in hook.do("test")
    assert hook.news() == [(TEST, {"endpoint": hook.path[-36:]})]
    [request] = hook.server.requests
    assert "HTTP 204" in hook.admin.page(f"{hook.path}/deliveries/{request.headers['webhook-id']}")
    assert "Up to date" in hook.admin.page("/staff/webhooks")
    assert not Job.objects.exists()


def test_the_secret_is_shown_once_and_stored_encrypted(hook):
    assert columns_holding(hook.server.url)
    assert not columns_holding(hook.secret.removeprefix("whsec_")[:20])
    for page in ("", "/edit", "/rotate"):
        assert "whsec_" not in hook.admin.page(hook.path + page)


def test_after_a_rotation_both_secrets_sign_for_a_day(hook):
    response = hook.admin.post(f"{hook.path}/rotate")
    assert "no-store" in response["Cache-Control"]
    secrets = [hook.secret, secret_on(response)]
    for hours, expected in [(23, [True, True]), (2, [False, True])]:
        hook.do("test")
        wait(hours=hours)
        assert [verifies(each, hook.server.requests[-1]) for each in secrets] == expected
    tidy()
    assert as_owner("SELECT old_secret FROM webhooks_endpoint") == [("",)]


def test_a_secret_that_cannot_be_read_is_named_and_rotating_mends_it(hook):
    as_owner("UPDATE webhooks_endpoint SET secret = 'from elsewhere'")
    hook.do("test")
    assert hook.news() == []
    assert "Rotate it." in hook.admin.page(hook.path)
    hook.secret = secret_on(hook.admin.post(f"{hook.path}/rotate"))
    hook.do("resend")
    assert len(hook.news()) == 1


def test_it_backs_off_gives_up_and_can_be_sent_again(hook, host):
    hook.server.answers(500, b"zzsaid")
    hook.do("test")
    work()
    assert host.ok("GET", "status")["pending_jobs"] == 0
    for count, pause in enumerate(sending.WAITS, 1):
        seconds = pause.total_seconds()
        if seconds > 60:
            wait(seconds=seconds * 0.8)
        assert (len(hook.server.requests), log()) == (count, [(TEST, "waiting")])
        wait(seconds=seconds * (0.3 if seconds > 60 else 1.1))
    assert log() == [(TEST, "failed")]
    assert not Job.objects.exists()
    assert not columns_holding("zzsaid")
    assert "HTTP 500" in hook.admin.page(hook.path, state="failed")

    hook.server.answers(200)
    [(id, _body)] = {(each.headers["webhook-id"], each.body) for each in hook.server.requests}
    hook.do(f"deliveries/{id}")
    assert len(hook.news()) == len(sending.WAITS) + 2
    assert log() == [(TEST, "delivered")]


def test_an_event_that_is_refused_holds_up_no_other(hook):
    hook.server.respond = lambda it: it.answer(400 if len(it.server.requests) == 1 else 204)
    hook.do("test")
    hook.do("test")
    work()
    assert log() == [(TEST, "waiting"), (TEST, "delivered")]


def test_retry_after_pauses_the_whole_endpoint(hook):
    hook.server.answers(429, b"", {"Retry-After": "600"})
    hook.do("test")
    hook.do("test")
    work()
    hook.server.answers(204)
    wait(minutes=9)
    assert len(hook.server.requests) == 1
    wait(minutes=2)
    assert log() == [(TEST, "delivered")] * 2


def test_events_wait_while_it_is_disabled_and_410_disables_it(hook, host):
    hook.server.answers(410)
    hook.do("test")
    assert len(hook.news()) == 1
    hook.server.answers(204)
    assert "Enable it first" in hook.do("test")
    host.ok("DELETE", f"memories/{host.remember('Keeps bees')['id']}")
    wait(hours=1)
    assert hook.news() == []
    hook.do("switch", on="true")
    assert {type for type, _data in hook.news()} == {TEST, "memory.deleted"}


def test_a_private_address_is_refused_when_it_is_saved_and_when_it_is_called(hook, settings):
    settings.OUTBOUND_ALLOW = []
    given = {"name": "Inside", "url": f"{hook.server.url}/2", "topics": "held"}
    for path in ("/staff/webhooks/new", f"{hook.path}/edit"):
        refused = hook.admin.post(path, given)
        assert (refused.status_code, "not a public address" in refused.text) == (400, True)
    assert as_owner("SELECT name FROM webhooks_endpoint") == [("Copy",)]
    hook.do("test")
    assert hook.news() == []
    assert "not a public address" in hook.admin.page(hook.path)


def test_a_redirect_is_a_failure(hook):
    hook.server.answers(307, b"", {"Location": hook.server.url})
    hook.do("test")
    assert (len(hook.news()), log()) == (1, [(TEST, "waiting")])


def test_a_receiver_that_hangs_holds_up_nothing_else(hook, host):
    called, release = threading.Event(), threading.Event()
    hook.server.respond = lambda it: (called.set(), release.wait(30), it.answer(204))
    host.remember("Keeps bees")
    try:
        erasure = host.ok("POST", "erasures", {"subject": "mira"})
        while run_due():
            pass
        assert called.wait(30)
        [stuck] = calls_under_way()
        assert host.ok("GET", f"erasures/{erasure['id']}")["state"] == "done"
        # Autovacuum, which has no user, may hold a transaction of its own.
        writing = "usename IS NOT NULL AND backend_xid IS NOT NULL"
        assert not as_owner(f"SELECT 1 FROM pg_stat_activity WHERE {writing}")
        with running(Receiver()) as quick:
            Hook(Staff(create_tenant("other"), "admin"), quick).do("test")
            run_due()
            for thread in set(calls_under_way()) - {stuck}:
                thread.join()
            assert len(quick.requests) == 1
        hook.do("remove")
        assert stuck.is_alive()
    finally:
        release.set()
    work()
    assert len(hook.server.requests) == 1


def test_what_a_dead_worker_had_claimed_is_sent_when_the_claim_ends(hook, monkeypatch):
    hook.do("test")
    with monkeypatch.context() as dying:
        dying.setattr(sending, "_take_turn", lambda *claim: None)
        work()
    hook.do("test")
    assert hook.news() == []
    wait(seconds=sending.CLAIM.total_seconds())
    assert log() == [(TEST, "delivered")] * 2


def test_two_jobs_for_one_endpoint_send_once_and_leave_nothing_pending(tenant, hook):
    hook.do("test")
    with tenant_scope(tenant.id):
        queue.enqueue(kinds.SEND_WEBHOOK, Job.objects.get().object_id)
    assert len(hook.news()) == 1
    assert not Job.objects.exists()


def test_the_log_is_kept_for_thirty_days(hook):
    hook.do("test")
    work()
    for days, left in [(29, [(TEST, "delivered")]), (2, [])]:
        pass_days(days)
        tidy()
        assert log() == left


def test_a_restored_copy_does_not_bring_a_removed_endpoint_back(hook):
    [(row,)] = as_owner("SELECT to_json(e)::text FROM webhooks_endpoint e")
    hook.do("remove")
    table = "webhooks_endpoint"
    as_owner(f"INSERT INTO {table} SELECT * FROM json_populate_record(NULL::{table}, %s)", row)
    as_owner("DELETE FROM ledger_applied WHERE id = (SELECT max(id) FROM ledger_applied)")
    assert hook.admin.get(hook.path).status_code == 200
    recovery.catch_up()
    assert hook.admin.get(hook.path).status_code == 404


@pytest.mark.parametrize(
    ("change", "said"),
    [({"url": "ftp://a.test"}, "Give a whole URL"), ({"topics": []}, "Choose at"), ({}, "limit")],
)
def test_a_bad_endpoint_is_refused_with_its_cause(hook, monkeypatch, change, said):
    monkeypatch.setattr(endpoints, "MOST", 1)
    given = {"name": "Another", "url": hook.server.url, "topics": "held"} | change
    refused = hook.admin.post("/staff/webhooks/new", given)
    assert (refused.status_code, said in refused.text) == (400, True)


def test_a_pause_is_shown_and_can_be_lifted(hook, admin):
    hook.server.answers(429, b"", {"Retry-After": "600"})
    assert "Sending…" in hook.do("test")
    work()
    page = hook.do("test")
    assert ("asked for a pause" in page, "Sending…" in page) == (True, False)
    assert "Paused" in admin.page("/staff/webhooks")
    hook.server.answers(204)
    assert "asked for a pause" not in hook.do("resend")
    work()
    assert log() == [(TEST, "delivered")] * 2


def test_a_delivery_that_has_failed_is_listed_as_failing(hook, admin):
    hook.server.answers(500)
    hook.do("test")
    assert "1 waiting" in admin.page("/staff/webhooks")
    work()
    page = admin.page("/staff/webhooks")
    assert ("1 failing" in page, "1 waiting" in page) == (True, False)
    assert [TEST in admin.page(hook.path, state=s) for s in ("failing", "waiting")] == [True, False]
