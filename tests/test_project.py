import re
from pathlib import Path

from django.core.management import call_command, get_commands

from memoryconsole import cli

ROOT = Path(__file__).parents[1]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_no_migration_is_missing(db):
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)


def test_djangos_checks_pass():
    call_command("check", "--fail-level=WARNING")


def test_every_link_between_the_docs_leads_to_a_page_and_a_heading():
    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_settings_page_names_every_variable_that_is_read():
    def variables(*files):
        return set(re.findall(r"MEMORYCONSOLE_\w+", "".join(each.read_text() for each in files)))

    read = variables(*ROOT.glob("memoryconsole/settings/*.py"))
    # That one is set by start-up, for the processes that it runs.
    assert read - variables(ROOT / "docs/settings.md") == {"MEMORYCONSOLE_DATABASE_ROLE"}


def test_the_usage_and_the_docs_name_every_command():
    ours = {name for name, app in get_commands().items() if app.startswith("memoryconsole")}
    ours.remove("makemessages")  # for scripts/translate
    assert set(re.findall(r"^  (\w+)", cli.USAGE, re.MULTILINE)) == {*ours, "migrate"}
    docs = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    assert [name for name in ours if not re.search(rf"(`|memoryconsole ){name}\b", docs)] == []
