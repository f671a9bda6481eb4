"""A request is a case that an officer can correct and defend."""

import csv
import io
import json
import zipfile

import pytest

from memoryconsole.jobs.models import Job
from tests.privacy.desk import DESK, configure, erase, link, subject_id
from tests.privacy.test_requests import ago, texts
from tests.support import Visitor, as_owner, columns_holding, pass_days, run_jobs, sweep, tidy


def register(officer):
    text = officer.page(f"{DESK}/register.csv").lstrip("\ufeff")
    return list(csv.DictReader(io.StringIO(text)))


def case_file(officer, case):
    archive = zipfile.ZipFile(io.BytesIO(officer.get(f"{case}/case.zip").getvalue()))
    return {name: archive.read(name).decode() for name in archive.namelist()}


def test_a_corrected_address_gets_a_new_link_and_the_wrong_one_loses_its_own(officer, mailbox):
    case = officer.take_in("access", email="wrong@example.com")
    first = link(texts(mailbox)[0], "requests")
    same = {"right": "access", "regime": "eu", "received_on": ago(0), "email": "wrong@example.com"}
    assert "Nothing needed changing" in officer.submit(f"{case}/correct", **same)
    changed = {"regime": "uk", "received_on": ago(9), "email": "right@example.com"}
    page = officer.submit(f"{case}/correct", **same | changed)
    assert all(each in page for each in (f"{ago(0)} → {ago(9)}", "→ United Kingdom", "Due on"))
    second = link(texts(mailbox)[-1], "requests")
    assert mailbox[-1]["To"] == "right@example.com"
    assert [Visitor().get(each).status_code for each in (first, second)] == [410, 200]


def test_matching_again_keeps_the_address_that_the_requester_gave(host, officer):
    host.ok("PATCH", "subjects/mira", {"emails": ["shared@example.com"]})
    host.ok("PATCH", "subjects/tom", {})
    given = officer.take_in("access", "mira", email="shared@example.com")
    assert "shared@example.com" in officer.submit(f"{given}/match", id=subject_id("tom"))
    copied = officer.take_in("access", "mira")
    assert "so it was removed" in officer.submit(f"{copied}/match", id=subject_id("tom"))


@pytest.mark.parametrize("road", ["request", "desk", "page", "api"])
def test_every_road_to_an_erasure_gives_the_same_case(agent, host, mira, officer, mailbox, road):
    agent.remember("Keeps bees")
    case = officer.take_in("erasure", "mira", email="zzmira@example.com")
    if road == "page":
        mira.submit("/me/data/erase", sure="on")
    elif road == "api":
        erase(host)
    else:
        target = {"request": case[-36:]} if road == "request" else {"subject": subject_id("mira")}
        officer.submit(f"{DESK}/erasures/new", typed="mira", **target)
    assert "Erased and verified" in texts(mailbox)[-1]
    assert all(each in officer.page(case) for each in ("See the receipt", "Coach", "Answered"))
    files = case_file(officer, case)
    record = json.loads(files["case.json"])
    assert json.loads(files["receipt.json"])["request"] == case[-36:]
    steps = [each["step"] for each in record["timeline"] if each["step"] != "email_sent"]
    assert steps == ["received", "erasure_started", "erased", "answered"]
    assert (record["notices"][-1]["state"], len(register(officer))) == ("sent", 1)
    assert ("zzmira" in str(files), columns_holding("zzmira")) == (False, set())
    back = officer.get(f"{DESK}/erasures/new", {"request": case[-36:]}, follow=True)
    assert "has been erased" in back.text


def test_the_case_file_has_each_message_and_no_link(officer, mailbox):
    case = officer.take_in("access", name="<b>Fay", email="fay@example.com")
    officer.submit(f"{case}/refuse", ground="excessive", text="The ninth <this> month")
    status = link(texts(mailbox)[-1], "requests")
    files = case_file(officer, case)
    assert "The ninth <this> month" in json.loads(files["case.json"])["notices"][-1]["text"]
    assert "&lt;this&gt;" in files["case.html"]
    assert (status in str(files), "<b>" in files["case.html"]) == (False, False)


def test_an_objection_is_lifted_for_a_pasted_id_and_never_for_nothing(agent, officer, mailbox):
    agent.remember("Keeps bees")
    case = officer.take_in("objection", "mira", email="mira@example.com")
    officer.submit(f"{DESK}/objection", external_id="mira ", on="on")
    assert (agent.recall(), "Use of the data stopped" in officer.page(case)) == ([], True)
    for id, on in (("mira", "on"), ("miar", "off")):
        refused = officer.post(f"{DESK}/objection", {"external_id": id, "on": on})
        assert "Nothing was changed" in refused.text
    assert "Nobody here has that id" in officer.submit(
        f"{DESK}/objection", external_id="x", on="on"
    )
    officer.submit(f"{DESK}/objection", external_id=" mira", on="off")
    assert agent.recall() == ["Keeps bees"]
    assert "Your objection has been lifted" in texts(mailbox)[-1]


@pytest.mark.parametrize("refusal", ["421 Closing", "451 Try later", "550 No such user"])
def test_a_refused_notice_is_tried_again_or_sent_again(officer, mail_server, refusal):
    mail_server.refusals = [refusal]
    case = officer.take_in("access", email="a@example.com")
    run_jobs("mail")
    assert (mail_server.received, f"({refusal[:3]})" in officer.page(DESK)) == ([], True)
    assert Job.objects.exists() == refusal.startswith("4")
    if refusal.startswith("5"):
        [(id,)] = as_owner("SELECT id FROM privacy_notice")
        officer.submit(f"{DESK}/notices/{id}/send")
        officer.submit(f"{DESK}/notices/{id}/send")
    run_jobs()
    assert (len(mail_server.received), "Send again" in officer.page(case)) == (1, False)


@pytest.mark.parametrize("in_time", [True, False])
def test_an_erasures_last_notice_outlives_the_address_for_a_week(host, mira, mail_server, in_time):
    mira.submit("/me/data/erase", sure="on", email="zzmira@example.com")
    mail_server.refusals = ["451 Try later"] * 2
    run_jobs("mail")
    sealed = "SELECT 1 FROM privacy_notice WHERE sealed_address <> ''"
    assert (as_owner(sealed), columns_holding("zzmira")) == ([(1,)], set())
    mail_server.refusals.clear()
    if not in_time:
        pass_days(8)
        tidy()
    run_jobs()
    assert [each["To"] for each in mail_server.received] == ["zzmira@example.com"] * in_time
    assert as_owner(sealed) == []


def test_a_password_reset_is_tried_again(officer, mail_server):
    mail_server.refusals = ["451 Try later"]
    Visitor().submit("/account/reset", email=officer.member.user.email)
    run_jobs("mail")
    assert mail_server.received == []
    run_jobs()
    assert len(mail_server.received) == 1


def test_a_late_question_does_not_put_a_request_in_time(officer, mailbox):
    case = officer.take_in(
        "access", email="a@example.com", regime="uk", identity="", received_on=ago(89)
    )
    officer.submit(f"{case}/ask-identity", text="Who are you?")
    assert "We should have answered you by" in texts(mailbox)[-1]
    officer.submit(f"{case}/identity", how="document")
    [row] = register(officer)
    assert (row["in_time"], row["identity_asked_on"]) == ("no", str(ago(0)))
    assert row["due_on"] == row["due_without_pauses"]


def test_proof_that_was_asked_for_elsewhere_starts_the_uk_month(officer):
    case = officer.take_in("access", name="Fay", regime="uk", identity="", received_on=ago(50))
    officer.submit(f"{case}/identity", how="document", asked_on=ago(48), day=ago(3))
    [row] = register(officer)
    assert (row["in_time"], row["identity_given_on"]) == ("yes", str(ago(3)))


def test_a_second_question_stops_the_clock_from_its_own_day(officer):
    case = officer.take_in("access", name="Fay", received_on=ago(60))
    officer.submit(f"{case}/ask", text="Which year?")
    as_owner("UPDATE privacy_request SET clarification_asked_on = received_on")
    officer.submit(f"{case}/ask", text="Which year, please?", pauses="on")
    assert register(officer)[0]["in_time"] == "no"


def test_california_allows_no_extension_of_an_objection(officer):
    case = officer.take_in("objection", name="Fay", regime="california")
    assert "allows no extension" in officer.post(f"{case}/extend", {"text": "Busy"}).text


def test_the_public_form_is_off_until_an_admin_turns_it_on(tenant, admin, officer, mailbox):
    asked = {"right": "access", "name": "Zzfay", "email": "zzfay@example.com"}
    settings = {"regime": "eu", "time_zone": "UTC", "public_form": "on"}
    officer.submit(f"{DESK}/settings", **settings)
    assert Visitor().post("/privacy/acme", asked).status_code == 404
    admin.submit(f"{DESK}/settings", **settings)
    officer.submit(f"{DESK}/settings", regime="uk", time_zone="UTC")
    answers = [Visitor().post("/privacy/acme", asked).status_code for _each in range(6)]
    assert (answers, len(mailbox)) == ([302] * 5 + [429], 5)
    assert (columns_holding("zzfay"), "Zzfay" in mailbox[0].get_content()) == (set(), False)


def test_a_stand_in_goes_with_its_request(tenant, officer):
    configure(tenant, request_days=731)
    case = officer.take_in("access", name="Zzfay")
    officer.submit(f"{case}/names", names="Zzfay")
    officer.submit(f"{case}/answer", text="Nothing is held.")
    assert "tenants_subject.name" in columns_holding("zzfay")
    pass_days(732)
    sweep()
    assert columns_holding("zzfay") == set()


def test_a_closed_scope_takes_no_writes_and_a_restricted_persons_memory_stays_out(
    agent, host, officer
):
    kitchen, close = {"scope": "project:kitchen"}, f"{DESK}/retention/close"
    agent.remember("Wants oak doors", **kitchen)
    restriction = f"{DESK}/people/{subject_id('mira')}/restriction"
    officer.submit(restriction)
    typo = officer.post(close, {"name": "project:kitchn", "act": "close"})
    assert "no scope of that name" in typo.text
    assert "1 memory expired" in officer.submit(close, name="project:kitchen", act="close")
    officer.submit(restriction, told="on")
    assert agent.recall(scopes=["project:kitchen"]) == []
    for subject in ("mira", "new"):
        assert agent.write("Wants a sink", subject=subject, **kitchen).status_code == 422
    officer.submit(close, name="project:kitchen", act="reopen")
    assert agent.write("Wants a sink", **kitchen).status_code == 201

    host.ok("PATCH", "subjects/tom", {})
    host.ok("POST", "scope-closures", {"subject": "tom", **kitchen})
    assert agent.write("Wants a tap", **kitchen).status_code == 201
    assert agent.write("Wants a tap", subject="tom", **kitchen).status_code == 422
    host.ok("DELETE", "scope-closures", subject="tom", **kitchen)
    assert agent.write("Wants a tap", subject="tom", **kitchen).status_code == 201


def test_the_expiry_page_says_when_it_is_deleted(tenant, agent, mira):
    configure(tenant, grace_days=12)
    page = mira.page(f"/me/memories/{agent.remember('Keeps bees')['id']}/expiry")
    assert "for 12 days, and is then deleted" in page
