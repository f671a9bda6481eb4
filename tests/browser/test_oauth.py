from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.browser.steps import press
from tests.oauth.steps import Assistant
from tests.receiver import Receiver, running


def test_a_person_agrees_and_is_sent_back(browser, live_server, admin, host, check_page):
    admin.submit("/staff/connect/personal-keys", on="true")
    link = host.ok("POST", "console-links", {"subject": "mira"})["url"]
    phone = {"width": 375, "height": 700}
    with (
        running(Receiver()) as callback,
        running(Receiver()) as app,
        browser.new_context(base_url=live_server.url, viewport=phone) as context,
    ):
        # As a hosted client's does, the callback redirects again, to another origin.
        callback.answers(302, b"", {"Location": app.url})
        app.answers(200, b"Back in the app", {"Content-Type": "text/plain"})
        assistant = Assistant(client_name="W" * 60, redirect_uris=[callback.url])
        page = context.new_page()
        page.goto(assistant.address(redirect_uri=callback.url))
        expect(page.get_by_role("heading")).to_have_text("Sign in to connect an assistant")
        check_page(page)
        page.goto(urlsplit(link).path)
        press(page, "Continue")
        expect(page.get_by_role("heading")).to_contain_text("to your memory?")
        check_page(page)
        press(page, "Connect")
        expect(page.get_by_text("Back in the app")).to_be_visible()
        assert "code" in parse_qs(urlsplit(callback.requests[0].path).query)
        page.goto("/me/assistants")
        expect(page.get_by_role("button", name="Disconnect")).to_be_visible()
        check_page(page)
