from playwright.sync_api import expect

from tests.browser.steps import follow, go, press
from tests.support import member_link, pass_days, run_jobs


def test_a_red_figure_leads_to_its_chart_its_rows_and_the_memory(visit, check_page, tenant, agent):
    memory = agent.remember("Keeps bees")
    pass_days(181)
    link = member_link(tenant, "admin@example.com", "admin")[1]
    page = visit(link, viewport={"width": 360, "height": 740})
    go(page, "Health")
    press(page, "Measure now")
    expect(page.get_by_text("A worker has been asked")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("1 health figure is red")).to_be_visible(timeout=15_000)
    check_page(page)
    follow(page, "Stale facts")
    expect(page.get_by_role("img", name="Stale facts over time: from 100%")).to_be_visible()
    page.get_by_text("As a table").click()
    check_page(page)
    follow(page, memory["id"][:8])
    expect(page.get_by_text("Keeps bees")).to_be_visible()
    go(page, "Audit")
    check_page(page)
