"""A form acts on what it showed, once. routes/test_forms.py walks the rest of them."""

import re
from datetime import timedelta

import pytest
from django.test import Client

from memoryconsole.console.sending import once
from memoryconsole.tenants.setup import create_tenant
from tests.console.forms import Browser, Form
from tests.desk import SHARED
from tests.privacy.desk import DESK, latest, link, subject_id
from tests.signin.steps import PASSWORD, code_for, shown, with_password
from tests.support import (
    Staff,
    as_owner,
    at_once,
    columns_holding,
    member_link,
    pass_days,
    run_jobs,
    tidy,
)

REFUSED = "was for another person or organisation"
OUTDATED = "this changed after you opened it"
INTAKE = {"right": "access", "regime": "eu", "received_on": "2026-01-01", "name": "Mira"}
either_way = pytest.mark.parametrize("lose_first", [True, False], ids=["lost", "seen"])


def link_for(host, subject):
    return host.ok("POST", "console-links", {"subject": subject})["url"]


def token_on(response, prefix="mck"):
    return re.search(rf"{prefix}_[a-z2-7]{{64}}", response.text)[0]


def works(token):
    headers = {"Authorization": f"Bearer {token}"}
    return Client().get("/api/v1/status", headers=headers).status_code == 200


def count(rows):
    return as_owner(f"SELECT count(*) FROM {rows}")[0][0]


@pytest.mark.parametrize(
    ("address", "button"), [("/me/data/erase", "Erase me"), ("/me/delete-all", "Delete everything")]
)
def test_pams_page_does_nothing_to_quinn(host, address, button):
    for subject in ("pam", "quinn"):
        host.remember("Keeps bees", subject=subject)
    browser = Browser()
    browser.send(browser.form(link_for(host, "pam"), "Continue"))
    pams = browser.form(address, button, sure="on")
    assert (
        "Memory of <bdi>quinn"
        in browser.send(browser.form(link_for(host, "quinn"), "Continue")).text
    )

    refused = browser.send(pams)
    run_jobs()
    assert (refused.status_code, REFUSED in refused.text) == (409, True)
    assert host.recall(subject="quinn") == host.recall(subject="pam") == ["Keeps bees"]

    browser.send(browser.form(link_for(host, "pam"), "Continue"))
    assert browser.send(pams).status_code == 200
    assert (host.recall(subject="pam"), host.recall(subject="quinn")) == ([], ["Keeps bees"])


def test_a_staff_form_does_not_land_in_the_members_other_tenant(tenant, admin):
    member_link(create_tenant("other"), "kim@example.com", "admin")
    kim = Staff(tenant, "admin", email="kim@example.com")
    browser = Browser(kim)
    form = browser.form("/staff/connect", "Make a key", agent_name="Stray")
    admin.submit(f"/staff/members/{kim.member.id}/remove")
    assert browser.get("/staff/connect").status_code == 200
    assert REFUSED in browser.send(form).text
    assert count("tenants_key") == 0


def test_a_form_with_no_stamp_is_refused(mira, host):
    browser = Browser(mira)
    form = browser.form("/me/add", "Add", content="Keeps bees", kind="fact")
    stamp = form.fields.pop("stamp")
    assert browser.send(form).status_code == 409
    assert host.list() == []
    assert browser.send(Form(form.action, form.fields | {"stamp": stamp})).status_code == 200
    assert host.recall() == ["Keeps bees"]


@either_way
def test_continue(host, tenant, lose_first):
    for address, lands in [
        (link_for(host, "mira"), "Memory of <bdi>mira"),
        (member_link(tenant, "kim@example.com", "reviewer")[1], "Inbox"),
    ]:
        browser = Browser()
        form = browser.form(address, "Continue")
        for result in browser.send_twice(form, lose_first=lose_first):
            assert lands in result.text
        # The link is spent for anyone else, even with a copy of the form.
        stranger = Client()
        assert stranger.post(form.action, form.fields).status_code == 409
        assert stranger.get(address).status_code == 410
        assert stranger.get("/me").status_code == 302


@either_way
def test_erase_me(mira, host, lose_first):
    host.remember("Keeps bees")
    browser = Browser(mira)
    form = browser.form("/me/data/erase", "Erase me", sure="on")
    first, second = browser.send_twice(form, lose_first=lose_first)
    assert first.redirect_chain == second.redirect_chain
    run_jobs()
    assert "Download the signed receipt" in browser.send(form).text
    assert count("privacy_request") == 1


@either_way
def test_sign_out(mira, lose_first):
    browser = Browser(mira)
    for result in browser.send_twice(browser.form("/me", "Sign out"), lose_first=lose_first):
        assert "You are signed out" in result.text


@either_way
def test_rotate(admin, agent, lose_first):
    browser = Browser(admin)
    form = browser.form(f"/staff/agents/keys/{agent.key.id}/rotate", "Rotate", overlap=0)
    first, second = browser.send_twice(form, lose_first=lose_first)
    assert token_on(first) == token_on(second)
    assert (works(agent.token), works(token_on(second))) == (False, True)


@either_way
def test_turn_on(tenant, lose_first):
    browser = Browser(with_password(tenant, "admin"))
    form = browser.form("/account/app", "Turn on")
    form.fields["code"] = code_for(browser.session["mfa.totp.secret"])
    first, second = browser.send_twice(form, lose_first=lose_first)
    assert len(shown(first.text)) == 10
    assert shown(second.text) == shown(first.text)
    assert shown(first.text)[0] not in browser.get("/account/recovery-codes").text

    form = browser.form("/account/recovery-codes/new", "Make new codes")
    third, fourth = browser.send_twice(form, lose_first=lose_first)
    assert shown(third.text) == shown(fourth.text) != shown(first.text)


@either_way
def test_invite_and_join(tenant, admin, lose_first):
    known = Browser(Staff(create_tenant("other"), "admin", email="kim@example.com"))
    chosen = {"name": "Lee", "password": PASSWORD}
    for email, joiner, typed in [
        ("kim@example.com", known, {}),
        ("lee@example.com", Browser(), chosen),
    ]:
        browser = Browser(admin)
        form = browser.form("/staff/members/invite", "Invite", email=email, roles="reviewer")
        first, second = browser.send_twice(form, lose_first=lose_first)
        assert token_on(first, "mci") == token_on(second, "mci")

        form = joiner.form(f"/invitations/{token_on(second, 'mci')}", "Join", **typed)
        for result in joiner.send_twice(form, lose_first=lose_first):
            assert result.redirect_chain[-1][0] == "/staff/inbox"
    assert count("audit_event WHERE action = 'member.invited'") == 2


@either_way
def test_a_persons_changes_are_reported_as_done(mira, host, lose_first):
    host.remember("May like opera", "inference")
    one = f"/me/memories/{host.remember('Keeps wasps')['id']}"
    browser = Browser(mira)
    for address, button, typed, said in [
        ("/me", "Yes", {}, "It is now remembered."),
        (f"{one}/correct", "Save correction", {"content": "Keeps bees"}, "Corrected."),
        (one, "Restore version 1", {}, "Restored."),
        (f"/me/delete?id={one[-36:]}", "Delete", {}, "Deleted 1 memory."),
    ]:
        form = browser.form(address, button, **typed)
        for result in browser.send_twice(form, lose_first=lose_first):
            assert result.text.count(said) == 1, button
        browser.post(form.action, form.fields)
        assert browser.send(form).text.count(said) == 1, "A notice that waits is not doubled."


def test_an_exports_code_stays_the_same_until_a_new_one_is_made(officer, host):
    host.remember("Keeps bees")
    page = f"{DESK}/exports/{host.ok('POST', 'exports', {'subject': 'mira'})['id']}"
    run_jobs()
    browser = Browser(officer)
    first, second = browser.send_twice(
        browser.form(page, "Make a link and a code"), lose_first=True
    )
    [(address, _status)] = second.redirect_chain
    [code] = {
        re.search('id="code">(.*?)<', each.text)[1]
        for each in (first, second, browser.get(address))
    }
    assert Client().post(link(first.text, "downloads"), {"code": code}).status_code == 200

    browser.send(browser.form(page, "Make a new code"))
    assert code not in browser.get(address).text


def test_sendings_at_the_same_moment_wait_for_the_first(admin):
    browser = Browser(admin)
    form = browser.form("/staff/connect", "Make a key", agent_name="Coach")
    results = at_once(*[lambda: Browser(browser).send(form)] * 4)
    assert len({token_on(each) for each in results}) == count("tenants_key") == 1


def test_a_sending_that_never_finished_is_not_done_again(admin, monkeypatch):
    browser = Browser(admin)
    form = browser.form("/staff/connect", "Make a key", agent_name="Coach")
    browser.send(form)
    as_owner("UPDATE console_sealed SET value = ''")
    monkeypatch.setattr(once, "WAIT_SECONDS", 0)
    assert "It has not finished" in browser.send(form).text
    assert count("tenants_key") == 1


def test_a_refused_form_can_be_sent_again(officer, host):
    host.remember("Keeps bees")
    browser, page = Browser(officer), f"{DESK}/people/{subject_id('mira')}/hold"
    as_owner("UPDATE tenants_member SET roles = '{privacy_officer}'")
    form = browser.form(page, "Place a legal hold", ground="legal_claims", review_on="2999-01-01")
    form.fields["keeps_memories"] = "on"
    as_owner("UPDATE tenants_member SET roles = '{reviewer}'")
    assert browser.send(form).status_code == 403
    as_owner("UPDATE tenants_member SET roles = '{privacy_officer}'")
    browser.send(form)
    assert count("tenants_hold") == 1


def test_lifting_a_restriction_that_a_colleague_lifted_does_not_restrict_again(officer, host):
    host.remember("Keeps bees")
    page = f"{DESK}/people/{subject_id('mira')}/restriction"
    officer.submit(page)
    browser = Browser(officer)
    form = browser.form(page, "Lift the restriction", told="on")
    officer.submit(page, told="on")
    assert "had already been lifted" in browser.send(form).text
    assert host.recall() == ["Keeps bees"]


def test_a_new_key_is_shown_to_its_maker_alone_and_not_for_long(tenant, admin):
    browser = Browser(admin)
    made = browser.send(browser.form("/staff/connect", "Make a key", agent_name="Coach"))
    [(address, _status)], token = made.redirect_chain, token_on(made)
    assert token in browser.get(address).text
    assert token not in Staff(tenant, "admin", email="kim@example.com").get(address).text
    assert not columns_holding(token) | columns_holding(address.partition("=")[2])

    as_owner("UPDATE console_sealed SET expires_at = expires_at - %s", timedelta(minutes=16))
    later = browser.get(address).text
    assert token not in later
    assert "kept only for a short time" in later

    assert count("console_sealed")
    pass_days(1)
    tidy()
    assert not count("console_sealed")


def test_a_search_is_answered_afresh_and_its_words_are_stored_nowhere(admin, host):
    memories = [host.remember(f"Hive {n} has zzbees") for n in range(26)]
    browser = Browser(admin)
    found = browser.send(browser.form("/staff/browse", "Search", words="zzbees"))
    [(address, _status)] = found.redirect_chain
    assert "zzbees" not in address
    assert "Hive 0 " in browser.get(f"{address}&page=2").text
    assert f"{address.partition('?')[2]}&amp;page=2" in found.text

    host.ok("DELETE", f"memories/{memories[-1]['id']}")
    assert "Hive 25" in found.text
    assert "Hive 25" not in browser.get(address).text
    host.ok("DELETE", "memories", subject="mira")
    assert not columns_holding("zzbees")


def test_the_playground_does_not_show_again_what_was_forgotten(reviewer):
    browser, page = Browser(reviewer), "/staff/learning/playground"
    said = browser.send(browser.form(page, "Send", text="I live in Zzcork."))
    [(address, _status)] = said.redirect_chain
    assert "Learned from that" in browser.get(address).text
    browser.send(browser.form(page, "Forget it all"))
    assert "Zzcork" not in browser.get(address).text


def test_a_deletion_takes_no_more_than_its_preview_showed(mira, host):
    bees, browser = host.remember("Keeps bees"), Browser(mira)
    form = browser.form(f"/me/delete?id={bees['id']}", "Delete")
    host.remember("Sells honey", derived_from=[bees["id"]])
    again = browser.send(form).text
    assert (OUTDATED in again, "Sells honey" in again, len(host.recall())) == (True, True, 2)
    assert "Deleted 2 memories" in browser.send(browser.form(form.action, "Delete")).text


def test_an_old_settings_form_does_not_undo_a_colleagues_change(admin, agent):
    agent.remember("Opens at nine", **SHARED)
    [(id,)] = as_owner("SELECT id FROM tenants_scope")
    browser, page = Browser(admin), f"/staff/scopes/{id}"
    old = browser.form(page, "Save", others="write")
    assert "Saved" in browser.send(browser.form(page, "Save", others="none")).text
    assert OUTDATED in browser.send(old).text
    assert agent.ok("GET", "memories", scope="team:support")["results"] == []


def test_identity_is_not_confirmed_for_someone_who_was_matched_since(officer, host):
    for subject in ("mira", "tom"):
        host.remember("Keeps bees", subject=subject)
    officer.submit(f"{DESK}/requests/new", **INTAKE)
    case, browser = f"{DESK}/requests/{latest('privacy_request')}", Browser(officer)
    officer.submit(f"{case}/match", id=subject_id("mira"))
    form = browser.form(f"{case}/identity", "Confirm identity", method="contact_on_file")
    officer.submit(f"{case}/match", id=subject_id("tom"))
    again = browser.send(form).text
    assert (OUTDATED in again, "· tom" in again) == (True, True)
    assert count("privacy_request WHERE identity <> ''") == 0
