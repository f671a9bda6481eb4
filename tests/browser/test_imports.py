from playwright.sync_api import expect

from tests.browser.steps import follow, go, press
from tests.support import member_link, run_jobs

PHONE = {"width": 360, "height": 740}
PASTED = """Saved memories
[2025-03-14] - Keeps bees on the roof of her building.
Lives in Seattle
Has a tortoise named Folio.
Has type 2 diabetes."""


def after_the_worker(page, text):
    expect(page.get_by_role("progressbar")).to_be_visible()
    run_jobs()
    expect(page.get_by_role("heading", name=text)).to_be_visible()


def test_a_person_pastes_previews_imports_and_undoes(as_mira, check_page, agent):
    agent.remember("Lives in Dublin")
    page = as_mira(viewport=PHONE)
    follow(page, "Import")
    check_page(page)
    page.get_by_label("Paste your memories").fill(PASTED)
    press(page, "Preview")
    after_the_worker(page, "This is what would happen")
    tortoise = page.get_by_role("listitem").filter(has_text="tortoise")
    tortoise.get_by_role("button", name="Leave out").click()
    expect(tortoise).to_contain_text("Left out")
    check_page(page)
    press(page, "Import 2 rows")
    after_the_worker(page, "The import is finished")
    check_page(page)
    assert sorted(agent.recall()) == ["Keeps bees on the roof of her building.", "Lives in Seattle"]
    press(page, "Undo this import")
    after_the_worker(page, "What it added has been removed")
    assert agent.recall() == ["Lives in Dublin"]


def test_an_admin_uploads_a_folders_files_and_is_asked_whose_they_are(visit, check_page, tenant):
    page = visit(member_link(tenant, "admin@example.com", "admin")[1])
    go(page, "Imports")
    texts = {"MEMORY.md": b"- [Units](units.md)", "units.md": b"Measures in millimetres."}
    files = [{"name": n, "mimeType": "text/markdown", "buffer": t} for n, t in texts.items()]
    page.get_by_label("File", exact=True).set_input_files(files)
    press(page, "Preview")
    expect(page.get_by_text("does not say whose memories")).to_be_visible()
    check_page(page)
    page.get_by_label("File", exact=True).set_input_files(files)
    page.get_by_label("Subject id").fill("mira")
    press(page, "Preview")
    after_the_worker(page, "This is what would happen")
    expect(page.get_by_text("Measures in millimetres.")).to_be_visible()
    check_page(page)


def test_an_admin_chooses_the_columns_and_edits_a_row(at_desk, check_page, agent):
    page = at_desk("admin", viewport=PHONE)
    go(page, "Imports")
    table = b"Customer,Remark,Seen\nmira,Keeps bees,2025-03-14\nmira,Has a tortiose,2025-04-01"
    file = {"name": "customers.csv", "mimeType": "text/csv", "buffer": table}
    page.get_by_label("File", exact=True).set_input_files(file)
    press(page, "Preview")
    after_the_worker(page, "None of these rows can go in")
    check_page(page)
    page.get_by_label("holds the text").select_option(label="Remark")
    page.get_by_label("names the person").select_option(label="Customer")
    page.get_by_label("holds the date").select_option(label="Seen")
    press(page, "Use these columns")
    follow(page.get_by_role("listitem").filter(has_text="tortiose"), "Edit")
    expect(page.get_by_label("Date")).to_have_value("2025-04-01")
    check_page(page)
    page.get_by_label("What should it say?").fill("Has a tortoise")
    press(page, "Save")
    expect(page.get_by_role("listitem").filter(has_text="tortoise")).to_contain_text("Edited")
    press(page, "Import 2 rows")
    after_the_worker(page, "The import is finished")
    known = {each["content"]: each["observed_at"][:10] for each in agent.list()}
    assert known == {"Keeps bees": "2025-03-14", "Has a tortoise": "2025-04-01"}
