from playwright.sync_api import expect

from tests.browser.steps import follow, go, press
from tests.support import member_link, run_jobs


def test_cases_are_made_in_the_debugger_or_uploaded_and_are_run_and_charted(
    visit, check_page, tenant, agent
):
    agent.remember("Keeps bees")
    page = visit(member_link(tenant, "reviewer@example.com", "reviewer")[1])
    go(page, "Recall")
    page.get_by_label("Query").fill("Any hives?")
    page.get_by_label("Subject id").fill("mira")
    press(page, "Recall")
    check_page(page)
    press(page, "Should come back")
    expect(page.get_by_text("This question is kept as a case.")).to_be_visible()
    check_page(page)
    follow(page, "Cases")
    follow(page, "Upload cases")
    rows = b"subject;query;should return;should not return\nmira;Bees?;Keeps bees\n"
    rows += b"mira;Any bees?;;Keeps bees\nnobody;Bees?;Keeps bees"
    file = {"name": "cases.csv", "mimeType": "text/csv", "buffer": rows}
    page.get_by_label("A CSV or JSON Lines file").set_input_files(file)
    press(page, "Upload")
    expect(page.get_by_text("Line 4")).to_be_visible()
    check_page(page)
    go(page, "Recall")
    follow(page, "Runs")
    press(page, "Run the cases")
    expect(page.get_by_text("0 of 3 done")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("Came back, and should not have")).to_be_visible()
    check_page(page)
    follow(page, "Any bees?")
    check_page(page)
    go(page, "Recall")
    follow(page, "Runs")
    expect(page.get_by_role("img", name="Over time")).to_be_visible()
    check_page(page)
