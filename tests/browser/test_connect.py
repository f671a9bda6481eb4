import json
import subprocess

from playwright.sync_api import expect

from tests.integrations.model import Model
from tests.integrations.test_mcp import talk
from tests.support import member_link


def test_an_admin_connects_an_agent_and_sees_its_first_write(tenant, visit, check_page):
    page = visit(member_link(tenant, "admin@acme.example", "admin")[1])
    page.get_by_role("link", name="Connect an agent").click()
    page.get_by_role("button", name="Make a key").click()
    expect(page.get_by_text("Waiting for the first write")).to_be_visible()
    check_page(page)

    script = "\n".join(page.locator("#http pre").all_inner_texts())
    subprocess.run(["sh", "-c", f"export no_proxy=*\n{script}"], check=True, capture_output=True)
    expect(page.get_by_text("Assistant is connected.")).to_be_visible(timeout=15_000)
    page.get_by_role("link", name="Open the memory").click()
    expect(page.get_by_text("Travels with a whippet")).to_be_visible()


def test_a_person_connects_their_own_assistant(admin, agent, as_mira, check_page):
    admin.submit("/staff/connect/personal-keys", on="true")
    phone = {"width": 375, "height": 700}
    page = as_mira(viewport=phone, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("link", name="Connect or disconnect").click()
    page.get_by_label("What do you call it?").fill("Laptop")
    page.get_by_role("button", name="Make a key").click()
    check_page(page)
    page.get_by_role("button", name="Copy").first.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    server = json.loads(page.evaluate("navigator.clipboard.readText()"))["mcpServers"]["memory"]

    talk(
        server["url"],
        server["headers"],
        lambda c: c.call_tool("manage_memory", {"content": "Sails"}),
    )
    Model(agent).create("/memories/notes.md", "# Likes\n" + "tea " * 100)
    page.get_by_role("link", name="My memory").click()
    expect(page.get_by_text("Laptop noted this")).to_be_visible()
    page.locator("#results").get_by_role("link", name="/memories/notes.md").click()
    check_page(page)
