import html
import json
import os
import re
import subprocess

from memoryconsole.console.connect import snippets
from tests.examples import PAGES, blocks


def shown(page, label):
    return html.unescape(re.search(rf'aria-label="{label}"><code>(.*?)</code>', page, re.DOTALL)[1])


def test_every_integration_is_on_the_page_and_in_the_index():
    pages = {each.stem for each in PAGES.glob("*.md")} - {"README"}
    assert set(snippets.PAGES) == pages - {"typescript"}  # its example is several files
    assert {*re.findall(r"\((\S+)\.md\)", (PAGES / "README.md").read_text())} >= pages


def test_the_key_is_shown_once_in_every_example(admin):
    assert admin.page("/staff/connect").count("YOUR_KEY") == len(snippets.PAGES)
    page = admin.post("/staff/connect", {"agent_name": "Coach"}).text
    token = shown(page, "Key")
    assert page.count(token) == 1 + len(snippets.PAGES)
    server = json.loads(shown(page, "MCP: json"))["mcpServers"]["memory"]
    assert server["url"] == "http://testserver/mcp"
    assert server["headers"]["Authorization"] == f"Bearer {token}"
    assert shown(page, "Python: python") + "\n" == blocks("python")[0]
    assert token not in admin.page("/staff/connect")


def test_a_bad_name_is_explained(admin):
    response = admin.post("/staff/connect", {"agent_name": "<b>"})
    assert (response.status_code, "letters, digits" in response.text) == (400, True)


def test_the_http_pages_examples_run(live_server, agent):
    names = {"MEMORYCONSOLE_URL": live_server.url, "MEMORYCONSOLE_KEY": agent.token}
    names["no_proxy"] = "*"
    script = "\necho\n".join(blocks("http", "sh"))
    printed = subprocess.check_output(["sh", "-c", script], env=os.environ | names, text=True)
    assert "whippet" in json.loads(printed.splitlines()[-1])["content"]
