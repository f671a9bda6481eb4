"""A link and its code end when the request, or the identity behind it, stops being good."""

import pytest
from django.test import Client

from memoryconsole.privacy import archive
from memoryconsole.privacy.models import Part
from memoryconsole.tenants import keys
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from tests.ledger.test_replay import back_up
from tests.privacy.desk import DESK, latest, link, subject_id, unzip
from tests.support import Agent, as_owner, run_jobs


class Shared:
    """The copy for an access request, with a link. A mention keeps the request open."""

    def __init__(self, host, officer):
        self.host, self.officer, self.browser = host, officer, Client()
        host.ok("PATCH", "subjects/mira", {"name": "Mira Okafor"})
        host.remember("Keeps bees")
        host.remember("Owes Mira Okafor a ladder", subject="tom")
        self.case = officer.take_in("access", "mira")
        officer.submit(f"{self.case}/copy")
        run_jobs()
        self.id = latest("privacy_export")
        self.page = f"{DESK}/exports/{self.id}"
        self.share(host)

    def share(self, by):
        made = by.ok("POST", f"exports/{self.id}/shares")
        self.url, self.code = made["url"], made["code"]

    def fetch(self):
        return self.browser.post(self.url, {"code": self.code})

    def refuse(self):
        self.officer.submit(f"{self.case}/refuse", ground="identity", text="Not you.")

    def withdraw(self):
        self.officer.submit(f"{self.case}/withdraw")

    def rematch(self):
        self.officer.submit(f"{self.case}/match", id=subject_id("tom"))

    def revoke(self):
        self.officer.submit(f"{self.page}/revoke")

    def revoke_by_api(self):
        self.host.ok("DELETE", f"exports/{self.id}/shares")

    def merge(self):
        self.officer.merge("mira", "tom")


@pytest.fixture
def shared(host, officer):
    return Shared(host, officer)


ENDINGS = ["refuse", "withdraw", "rematch", "revoke", "revoke_by_api", "merge"]


@pytest.mark.parametrize("ending", ENDINGS)
def test_it_ends_the_link_and_a_restore_does_not_bring_it_back(shared, officer, ending):
    status = link(officer.page(shared.case), "requests")
    assert "/downloads/" in Client().get(status).text
    restore = back_up()
    if ending != "merge":  # which drops a copy that was delivered
        assert "Keeps bees" in unzip(shared.fetch())["report.html"]
    getattr(shared, ending)()
    run_jobs()
    assert shared.fetch().status_code == 410
    assert "/downloads/" not in Client().get(status).text
    assert "The link to the copy was revoked" in officer.page(shared.case)
    assert as_owner("SELECT count(*) FROM audit_event WHERE action = 'export.revoked'") == [(1,)]
    restore()
    run_jobs()
    assert shared.fetch().status_code == 410


@pytest.mark.parametrize("ending", ["refuse", "withdraw", "rematch"])
def test_the_copy_goes_with_its_request(shared, host, ending):
    getattr(shared, ending)()
    run_jobs()
    assert host.send("GET", f"exports/{shared.id}/download").status_code == 404
    assert host.send("POST", f"exports/{shared.id}/shares").status_code == 404
    assert as_owner("SELECT id FROM privacy_part UNION SELECT id FROM privacy_finding") == []


def test_a_request_that_is_refused_before_its_build_gets_none(host, officer):
    host.remember("Keeps bees")
    case = officer.take_in("access", "mira")
    officer.submit(f"{case}/copy")
    officer.submit(f"{case}/refuse", ground="identity", text="Not you.")
    run_jobs()
    assert as_owner("SELECT state, built_at FROM privacy_export") == [("expired", None)]


def test_a_rematched_request_gets_the_new_persons_copy(shared, host, officer):
    shared.rematch()
    assert "Confirm their identity" in officer.post(f"{shared.case}/copy", follow=True).text
    officer.submit(f"{shared.case}/identity", how="in_person")
    officer.submit(f"{shared.case}/copy")
    run_jobs()
    files = unzip(host.send("GET", f"exports/{latest('privacy_export')}/download"))
    assert "a ladder" in files["report.html"]
    assert "bees" not in str(files)


def test_a_link_that_an_earlier_release_left_on_a_refused_request_is_dead(shared):
    assert shared.browser.get(shared.url).status_code == 200
    as_owner("UPDATE privacy_request SET state = 'refused', refusal = 'identity'")
    assert shared.fetch().status_code == 410


def test_a_revoked_link_stays_dead_when_a_new_one_is_made(shared, host, officer):
    old_url, old_code = shared.url, shared.code
    assert "Revoke" in officer.page(shared.page)
    shared.revoke()
    assert "no link" in officer.submit(f"{shared.page}/revoke")
    shared.share(host)
    for _ in range(5):
        assert Client().post(old_url, {"code": shared.code}).status_code == 410
    assert Client().post(shared.url, {"code": old_code}).status_code == 400
    assert "Keeps bees" in unzip(shared.fetch())["report.html"]


def test_a_replaced_code_stays_dead_through_a_restore(shared, host):
    restore = back_up()
    host.ok("POST", f"exports/{shared.id}/shares")
    restore()
    assert shared.fetch().status_code == 410


def test_revoking_breaks_off_a_download_that_is_under_way(host, officer, monkeypatch):
    monkeypatch.setattr(archive, "PART_BYTES", 1024)
    shared = Shared(host, officer)
    parts = iter(shared.fetch().streaming_content)
    assert next(parts).startswith(b"PK")
    shared.revoke()
    with pytest.raises(Part.DoesNotExist):
        next(parts)


def test_a_link_ends_with_the_key_that_made_it(tenant, shared):
    leaked = Agent(tenant, "Leaked", can="privacy")
    shared.share(leaked)
    assert shared.browser.get(shared.url).status_code == 200
    with tenant_scope(tenant.id):
        keys.revoke_key(Actor(tenant), leaked.key.id)
    assert shared.fetch().status_code == 410


def test_the_right_code_during_a_rebuild_is_no_wrong_guess(shared, host):
    host.ok("DELETE", "memories", subject="mira")
    assert [shared.fetch().status_code for _ in range(5)] == [409] * 5
    run_jobs()
    assert unzip(shared.fetch())
