"""Pages that say what is so: the debugger, a paused webhook, a new logo, and the audit trail."""

from playwright.sync_api import expect

from memoryconsole.settings.outbound import hosts_and_networks
from tests.browser.steps import press, told
from tests.receiver import Receiver, running
from tests.support import member_link
from tests.webhooks.hooks import Hook, work


def test_pages_say_what_is_so(visit, check_page, tenant, agent, admin, settings):
    agent.remember("Keeps bees")
    page = visit(member_link(tenant, "noor@example.com", "admin")[1])

    page.goto("/staff/recall")
    page.get_by_label("Query").fill("Any hives?")
    page.get_by_label("Subject id").fill("mira")
    page.get_by_label("Expected memory").fill("Mira keeps bees.")
    page.get_by_text("Purpose, limits and filters").click()
    page.get_by_label("Limit").fill("3")
    press(page, "Recall")
    expect(page.get_by_text("Close to what you expected")).to_be_visible()
    check_page(page)
    press(page, "Should come back")
    expect(page.get_by_text("This question is kept as a case.")).to_be_visible()
    expect(page.get_by_label("Limit")).to_have_value("3")

    settings.OUTBOUND_ALLOW = hosts_and_networks("127.0.0.1")
    with running(Receiver()) as server:
        hook = Hook(admin, server)
        server.answers(429, b"", {"Retry-After": "600"})
        hook.do("test")
        work()
        page.goto(hook.path)
        expect(page.get_by_text("The endpoint asked for a pause.")).to_be_visible()
        check_page(page)
        server.answers(204)
        press(page, "Lift the pause and retry all")
        told(page, "1 event is on its way.")
        work()
        page.reload()
        expect(page.get_by_text("Up to date")).to_be_visible()

    page.goto("/staff/organisation")
    for width in (32, 64):
        svg = f"<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='32'/>"
        file = {"name": "logo.svg", "mimeType": "image/svg+xml", "buffer": svg.encode()}
        page.get_by_label("Logo (optional)").set_input_files(file)
        press(page, "Save")
        expect(page.locator(".brand img").first).to_have_js_property("naturalWidth", width)

    page.goto("/staff/audit")
    added = page.get_by_role("row").filter(has_text="noor@example.com")
    expect(added.filter(has_text="Role given: Admin")).to_be_visible()
    check_page(page)
