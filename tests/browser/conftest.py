import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.support import member_link

WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]


@pytest.fixture
def visit(browser, live_server):
    """Opens a one-time link in a new browser profile, and returns the page that it leads to."""
    contexts, faults = [], []

    def visit(link, **options):
        context = browser.new_context(base_url=live_server.url, **options)
        context.set_default_timeout(15_000)
        contexts.append(context)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda m: "Content Security Policy" in m.text and faults.append(m.text))
        page.on("request", lambda r: r.url.startswith(live_server.url) or faults.append(r.url))
        page.goto("/link/" + link.rpartition("/")[2])
        page.get_by_role("button", name="Continue").click()
        page.wait_for_load_state()
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def as_mira(visit, host):
    return lambda **options: visit(
        host.ok("POST", "console-links", {"subject": "mira"})["url"], **options
    )


@pytest.fixture
def at_desk(tenant, visit):
    return lambda role, **options: visit(
        member_link(tenant, f"{role}@example.com", role)[1], **options
    )


@pytest.fixture
def check_page():
    """Fails on an accessibility fault, or on a page that scrolls sideways."""
    axe = Axe()

    def check(page):
        page.wait_for_load_state()
        options = {"runOnly": WCAG, "resultTypes": ["violations"], "preload": False}
        results = axe.run(page, options=options)
        assert results.response["passes"]
        assert results.violations_count == 0, f"{page.url}\n{results.generate_report()}"
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url

    return check
