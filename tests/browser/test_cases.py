"""The desk's hard cases, as the officer and as the requester, with a real mail server."""

import re
import zipfile

import pytest
from playwright.sync_api import expect

from tests.browser.steps import follow, press, told
from tests.desk import SHARED
from tests.privacy.desk import DESK, configure, latest, link, subject_id
from tests.privacy.test_requests import ago, texts
from tests.support import as_owner, columns_holding, member_link, run_jobs

PHONE = {"width": 360, "height": 700}


@pytest.fixture
def desk(visit, tenant):
    return visit(member_link(tenant, "dpo@example.com", "privacy_officer")[1])


@pytest.fixture
def stranger(browser, live_server):
    with browser.new_context(base_url=live_server.url, viewport=PHONE) as context:
        yield context.new_page()


def confirm_identity(page):
    follow(page, "Confirm identity")
    page.get_by_label("They answered at an address").check()
    press(page, "Confirm identity")


def test_someone_who_is_only_named_asks_on_the_public_form_and_is_erased(
    tenant, host, desk, stranger, mailbox, check_page
):
    configure(tenant, public_form=True)
    host.remember("His landlady is Whitlock, Fay", subject="tom")
    stranger.goto("/privacy/acme")
    check_page(stranger)
    stranger.get_by_label("Erase what you hold").check()
    stranger.get_by_label("Your name").fill("Fay Whitlock")
    stranger.get_by_label("Your email").fill("fay@example.com")
    press(stranger, "Send the request")
    expect(stranger.get_by_role("heading", name="Check your email")).to_be_visible()
    emailed = re.search(r"/privacy/\S+", mailbox[0].get_content())[0]
    stranger.goto(emailed)
    assert as_owner("SELECT 1 FROM privacy_request") == []
    press(stranger, "Confirm")
    stranger.goto(emailed)
    expect(stranger.get_by_text("Email address confirmed")).to_be_visible()

    desk.goto(DESK)
    follow(desk, "Erasure: Fay Whitlock")
    follow(desk, "Search by name")
    check_page(desk)
    press(desk, "Search by name")
    confirm_identity(desk)
    follow(desk, "Preview the erasure")
    desk.get_by_label("To confirm, type").fill("erase")
    press(desk, "Erase for good")
    assert "Erased" not in "".join(texts(mailbox))
    follow(desk, "Check now")
    press(desk, "Delete this memory")
    assert "Erased and verified" in texts(mailbox)[-1]
    assert columns_holding("Whitlock") == set()
    stranger.reload()
    expect(stranger.get_by_role("link", name="Download the signed receipt")).to_be_visible()


def test_redactions_survive_other_decisions_and_are_read_as_they_are_sent(
    host, desk, officer, check_page
):
    host.remember("Owes Fay Whitlock a ladder, says Ann", subject="tom")
    host.remember("Sold Fay Whitlock a van, says Ben", subject="kim")
    desk.goto(officer.take_in("access", name="Fay Whitlock"))
    follow(desk, "Search by name")
    press(desk, "Search by name")
    press(desk, "Prepare the copy")
    run_jobs()
    desk.goto(f"{DESK}/mentions")
    boxes = desk.get_by_label("What they may have")
    for box in boxes.all():
        box.fill(box.input_value().partition(", says")[0])
    for _each in range(2):
        desk.get_by_role("button", name="Release").first.click()
    check_page(desk)
    desk.get_by_role("listitem").filter(has_text="a van").get_by_role("button", name="Undo").click()
    expect(boxes).to_have_value("Sold Fay Whitlock a van")
    press(desk, "Withhold")
    run_jobs()
    desk.goto(f"{DESK}/exports/{latest('privacy_export')}")
    follow(desk, "Read what they get")
    report = desk.inner_text("main")
    assert "Owes Fay Whitlock a ladder" in report
    assert not re.search("Ann|a van|Still to be checked", report)


def test_a_uk_case_is_corrected_clarified_refused_and_complained_of(
    tenant, desk, officer, stranger, mail_server, check_page
):
    configure(tenant, contact="privacy@acme.example")
    mailbox, mail_server.refusals = mail_server.received, ["550 No such user"]
    officer.take_in("access", name="Fay", email="fay@exmaple.com")
    run_jobs()
    desk.goto(DESK)
    expect(desk.get_by_text("could not be sent (550)")).to_be_visible()
    check_page(desk)
    follow(desk, "Access: Fay")
    follow(desk, "Correct the case")
    desk.get_by_label("Their email").fill("fay@example.com")
    desk.get_by_label("Which law applies").select_option("United Kingdom")
    desk.get_by_label("Received on").fill(str(ago(6)))
    press(desk, "Save")
    press(desk, "Send again")
    follow(desk, "Ask for clarification")
    desk.get_by_label("Your message").fill("Which year?")
    press(desk, "Ask for clarification")
    [question] = [each for each in texts(mailbox) if "Which year?" in each]
    assert ("has stopped" in question, "answer you by" in question) == (True, False)
    assert {(m["To"], m["Reply-To"]) for m in mailbox} == {
        ("fay@example.com", "privacy@acme.example")
    }

    stranger.goto(link(question, "requests"))
    check_page(stranger)
    stranger.get_by_label("Your answer").fill("2024")
    press(stranger, "Send my answer")
    expect(stranger.get_by_label("Your answer")).to_have_count(0)
    assert "We will answer you by" in texts(mailbox)[-1]
    desk.goto(DESK)
    expect(desk.get_by_text("They have answered")).to_be_visible()
    follow(desk, "Access: Fay")
    follow(desk, "Refuse")
    desk.get_by_label("The request is excessive").check()
    desk.get_by_label("Your reasons").fill("The ninth this month")
    press(desk, "Refuse")
    assert "section 164A" in texts(mailbox)[-1]
    with desk.expect_download() as download:
        follow(desk, "Download the case file")
    assert "Which year?" in zipfile.ZipFile(download.value.path()).read("case.html").decode()

    follow(stranger, "Complain to us")
    stranger.get_by_label("Your complaint").fill("It was my first")
    press(stranger, "Send the complaint")
    expect(stranger.get_by_text("without undue delay")).to_be_visible()
    desk.goto(DESK)
    follow(desk, "Complaint: Fay")
    check_page(desk)
    follow(desk, "Give the outcome")
    desk.get_by_label("Your message").fill("You are right")
    press(desk, "Close as answered")
    assert "You are right" in texts(mailbox)[-1]


def test_a_shared_note_a_name_and_an_objection(agent, host, desk, as_mira, mailbox, check_page):
    host.ok("PATCH", "subjects/mira", {"name": "Mira Okafro", "emails": ["mira@example.com"]})
    host.remember("Wants a refund", mentions=["mira"], **SHARED)
    theirs = as_mira(viewport=PHONE)
    expect(theirs.get_by_text("Wants a refund")).to_be_visible()
    check_page(theirs)
    for wish in ("Correct something", "Object to"):
        theirs.goto("/me")
        follow(theirs, "Ask for a correction")
        theirs.get_by_label(wish).check()
        theirs.locator("main .primary").click()

    desk.goto(DESK)
    follow(desk, "Rectification: Mira Okafro")
    follow(desk, "Correct a name or an email")
    desk.get_by_label("Name", exact=True).fill("Mira Okafor")
    press(desk, "Save")
    follow(desk, "Open their memories")
    check_page(desk)
    follow(desk, "Correct")
    desk.get_by_label("What the person says").fill("Wants an exchange")
    press(desk, "Save")
    assert agent.recall(scopes=["team:support"]) == ["Wants an exchange"]

    desk.goto(DESK)
    follow(desk, "Objection: Mira Okafor")
    press(desk, "Stop using it")
    assert agent.recall(scopes=["team:support"]) == []
    desk.goto(f"{DESK}/people/{subject_id('mira')}")
    follow(desk, "Lift the objection")
    press(desk, "Lift the objection")
    told(desk, "they are emailed")
    assert "Your objection has been lifted" in texts(mailbox)[-1]
    theirs.reload()
    expect(theirs.get_by_text("The objection was lifted")).to_be_visible()


def test_a_scope_is_chosen_previewed_and_closed(agent, desk, check_page):
    agent.remember("Wants oak doors", scope="project:kitchen")
    desk.goto(f"{DESK}/retention")
    follow(desk, "Close a scope")
    check_page(desk)
    press(desk, "Close…")
    check_page(desk)
    agent.remember("Wants a sink", scope="project:kitchen")
    press(desk, "Close the scope")
    told(desk, "has changed since you looked")
    press(desk, "Close the scope")
    told(desk, "2 memories expired")
    expect(desk.get_by_role("button", name="Reopen…")).to_be_visible()
