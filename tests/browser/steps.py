from playwright.sync_api import expect


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def go(page, name):
    """Open an entry of the staff's sidebar, which a phone keeps behind a button."""
    page.wait_for_load_state()
    if (menu := page.get_by_role("button", name="Menu")).is_visible():
        menu.click()
    follow(page.get_by_role("navigation", name="Main"), name)


def told(page, text):
    expect(page.locator("#messages")).to_contain_text(text)
