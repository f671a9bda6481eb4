"""The documented frame, in a host on another site, with third-party cookies blocked."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from django.utils.translation import trans_real
from playwright.sync_api import expect

from memoryconsole_client import Client
from tests import chromium

GUIDE = Path(__file__).parents[2] / "docs/embedding.md"
BLOCKING = "--test-third-party-cookie-phaseout"


@pytest.fixture
def product(host, live_server):
    """The host's own site. The server is at localhost, so this address is another site."""
    snippet = {}
    exec(GUIDE.read_text().split("```python")[1].split("```")[0], snippet)

    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            with Client(url=live_server.url, key=host.token) as memory:
                frame = snippet["memory_frame"](memory, "mira", "de")
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f"<!DOCTYPE html><body style='margin: 0'>{frame}".encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Page) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def phone(browser):
    strict = chromium.launch(browser.browser_type, BLOCKING)
    yield strict.new_page(viewport={"width": 375, "height": 700})
    strict.close()


def test_a_memory_is_corrected_in_german_inside_the_hosts_page(agent, admin, product, phone):
    def german(text):
        return trans_real.translation("de").gettext(text)

    agent.remember("Wohnt in Graz")
    admin.submit("/staff/organisation", name="Acme", frame_origins=product, accent="#7b2ff7")
    phone.goto(product)
    frame = phone.frame_locator("iframe")
    frame.get_by_role("link", name=german("Correct"), exact=True).click()
    frame.get_by_label(german("What should it say?")).fill("Wohnt in Linz")
    frame.get_by_role("button", name=german("Save correction")).click()
    expect(frame.locator(".row-title")).to_have_text("Wohnt in Linz")
    assert agent.recall() == ["Wohnt in Linz"]

    inside = phone.frames[1]
    assert inside.evaluate("document.documentElement.lang") == "de"
    assert inside.evaluate("document.documentElement.scrollWidth <= innerWidth")
    expect(frame.locator(".button.primary")).to_have_css("background-color", "rgb(123, 47, 247)")
    ordinary = "document.cookie = 'ordinary=1; samesite=none; secure'; document.cookie"
    assert "ordinary" not in inside.evaluate(ordinary)


def test_a_site_that_is_not_listed_cannot_frame_it(agent, admin, product, phone):
    admin.submit("/staff/organisation", name="Acme", frame_origins="https://app.acme.example")
    with phone.expect_console_message(lambda message: "frame-ancestors" in message.text):
        phone.goto(product)
    assert "/embed/" not in phone.frames[1].url
