from tests.browser.steps import follow, press
from tests.support import member_link


def as_admin(visit, tenant, width):
    link = member_link(tenant, "admin@acme.example", "admin")[1]
    return visit(link, viewport={"width": width, "height": 800})


def test_a_sections_heading_and_tabs_stay_put(visit, tenant):
    page = as_admin(visit, tenant, 1280)
    follow(page, "Settings")
    page.wait_for_load_state()
    tabs = page.get_by_role("navigation", name="Settings")
    seen = []
    for address in [link.get_attribute("href") for link in tabs.get_by_role("link").all()]:
        page.goto(address)
        seen.append((page.inner_text("h1"), tabs.bounding_box()["y"]))
    assert len(seen) > 2
    assert set(seen) == {("Settings", seen[0][1])}


def is_cut_off(box):
    return box.evaluate("box => box.scrollWidth > box.clientWidth")


def test_a_new_key_is_shown_whole_on_a_phone(visit, tenant):
    page = as_admin(visit, tenant, 375)
    page.goto("/staff/connect")
    press(page, "Make a key")
    key = page.get_by_label("Key", exact=True)
    assert key.inner_text().startswith("mck_")
    assert not is_cut_off(key)


def test_the_audit_trail_fits_a_desktop(visit, tenant):
    email = "someone.with.a.rather.long.address@customer-relations.eu.acme.example"
    page = visit(member_link(tenant, email, "admin")[1])
    page.goto("/staff/audit")
    trail = page.locator(".scroll")
    assert email in trail.inner_text()
    assert not is_cut_off(trail)
