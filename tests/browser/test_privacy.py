import json
import zipfile

from playwright.sync_api import expect

from memoryconsole.audit import signing
from memoryconsole.privacy import receipts
from tests.browser.steps import follow, press
from tests.privacy.desk import latest
from tests.support import columns_holding, member_link, run_jobs


def test_a_request_from_intake_to_receipt(visit, check_page, tenant, host):
    host.ok("PATCH", "subjects/mira", {"name": "Zzmira Okafor", "emails": ["zzmira@example.com"]})
    host.remember("Keeps zzbees")
    host.remember("Lent a ladder to Zzmira Okafor", subject="tom")
    page = visit(member_link(tenant, "officer@example.com", "privacy_officer")[1])

    follow(page, "New request")
    page.get_by_label("What they ask for").select_option("Erasure")
    page.get_by_label("Their email").fill("zzmira@example.com")
    press(page, "Add the request")
    expect(page.get_by_text("days left")).to_be_visible()
    check_page(page)
    status = page.get_by_label("Status link").input_value()
    press(page, "This is them")
    follow(page, "Confirm identity")
    page.get_by_label("They answered at an address").check()
    press(page, "Confirm identity")
    follow(page, "Preview the erasure")
    check_page(page)
    page.get_by_label("To confirm, type “mira”").fill("mira")
    press(page, "Erase for good")
    expect(page.get_by_role("heading", name="Erasing…")).to_be_visible()
    assert columns_holding("zzbees")
    run_jobs()
    follow(page, "See the receipt")
    follow(page, "Check now")
    check_page(page)
    press(page, "Delete this memory")
    expect(page.get_by_text("No mention waits")).to_be_visible()
    assert columns_holding("zzbees") == columns_holding("zzmira") == set()

    page.context.clear_cookies()
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(status)
    check_page(page)
    with page.expect_download() as download:
        follow(page, "Download the signed receipt")
    receipt = json.loads(download.value.path().read_text())
    receipts.verify(receipt, signing.public_key())
    assert (receipt["stage"], receipt["mentions"]["removed"]) == ("erased", 1)


def test_a_person_downloads_their_data(as_mira, check_page, host):
    host.remember("Keeps bees")
    page = as_mira()
    follow(page, "Data")
    press(page, "Prepare my copy")
    expect(page.get_by_text("Being prepared")).to_be_visible()
    run_jobs()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    check_page(page)
    report = zipfile.ZipFile(download.value.path()).read("report.html").decode()
    offline = page.context.new_page()
    offline.set_content(report)
    expect(offline.get_by_text("Keeps bees")).to_be_visible()


def test_an_officer_reviews_a_note_shares_the_copy_and_revokes_it(
    visit, check_page, tenant, host, officer
):
    host.remember("Keeps bees")
    case = officer.take_in("access", "mira")
    officer.submit(f"{case}/note", text="Her sister Ann rang about this.")
    officer.submit(f"{case}/copy")
    run_jobs()
    page = visit(member_link(tenant, "officer@example.com", "privacy_officer")[1])
    page.goto(case)
    follow(page, "Open the export")
    page.get_by_role("link", name="1 mention that someone else wrote").click()
    check_page(page)
    page.get_by_label("What they may have").fill("Someone rang about this.")
    press(page, "Release")
    run_jobs()
    page.goto(f"/staff/privacy/exports/{latest('privacy_export')}")
    press(page, "Make a link and a code")
    check_page(page)
    url, code = page.get_by_label("Download link").input_value(), page.inner_text("#code")

    theirs = page.context.new_page()
    theirs.goto(url)
    theirs.get_by_label("The code that you were given").fill(code)
    with theirs.expect_download() as download:
        theirs.get_by_role("button", name="Download").click()
    report = zipfile.ZipFile(download.value.path()).read("report.html").decode()
    assert "Someone rang" in report
    assert "Ann" not in report

    press(page, "Revoke")
    expect(page.get_by_text("no longer work")).to_be_visible()
    theirs.get_by_role("button", name="Download").click()
    expect(theirs.get_by_role("heading", name="This link no longer works")).to_be_visible()
