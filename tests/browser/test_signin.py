from playwright.sync_api import expect

from tests.signin.conftest import provider, running_provider  # noqa: F401
from tests.signin.steps import KIM, PASSWORD, code_for
from tests.support import member_link

NARROW = {"viewport": {"width": 360, "height": 740}}


def test_an_admin_requires_a_second_factor_adds_one_and_signs_in_with_it(tenant, visit, check_page):
    page = visit(member_link(tenant, KIM, "admin")[1], **NARROW)
    page.goto("/staff/sign-in")
    check_page(page)
    page.get_by_role("button", name="Require it").click()
    page.get_by_role("link", name="Add an authenticator app").click()
    check_page(page)
    page.get_by_label("Authenticator code").fill(code_for(page.locator("pre").inner_text()))
    page.get_by_role("button", name="Turn on").click()
    recovery_code = page.get_by_role("group", name="Recovery codes").inner_text().split()[0]
    page.get_by_role("link", name="I have saved them").click()
    page.get_by_role("link", name="Account").click()
    check_page(page)
    page.get_by_role("link", name="Choose a password").click()
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Save password").click()

    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Email").fill(KIM)
    page.get_by_label("Password").fill(PASSWORD)
    check_page(page)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("Code").fill(recovery_code)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()


def test_staff_and_people_sign_in_at_the_provider(
    provider,  # noqa: F811
    browser,
    live_server,
    settings,
    admin,
    host,
):
    # The two are different sites, localhost and 127.0.0.1, so the cookies' rules apply.
    settings.PUBLIC_URL = live_server.url
    host.remember("Keeps bees")
    provider.set_up(admin)
    provider.knows("u1", email=admin.member.user.email, email_verified=True)
    with browser.new_context(base_url=live_server.url, java_script_enabled=False) as context:
        page = context.new_page()
        for way, account, sees in (
            ("Sign in as staff", "u1", "Settings"),
            ("See my memory", "mira", "Keeps bees"),
        ):
            page.goto("/sign-in/acme")
            page.get_by_role("link", name=way).click()
            page.get_by_placeholder("sub").fill(account)
            page.get_by_role("button", name="Authorize").click()
            expect(page.get_by_role("link", name=sees).first).to_be_visible()
