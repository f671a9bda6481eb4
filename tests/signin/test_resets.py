import re
from datetime import timedelta

import pytest

from memoryconsole.signin import throttle
from memoryconsole.tenants.setup import create_tenant
from tests import fakes
from tests.signin.steps import KIM, add_app, enter, is_in, outcomes, sign_in
from tests.support import Visitor, as_owner, member_link, run_jobs

NEW = fakes.password(1) * 2


@pytest.fixture(autouse=True)
def smtp(settings):
    settings.EMAIL_HOST, settings.PUBLIC_URL = "mail.example", "http://localhost"


def ask(email=KIM, **options):
    return Visitor(**options).post("/account/reset", {"email": email}, follow=True)


def emailed_link(mailoutbox, **options):
    ask(**options)
    run_jobs()
    return re.search(r"http\S+", mailoutbox[-1].body)[0]


def choose(link, visitor, password=NEW):
    form = visitor.get(link)["Location"]
    return visitor.post(form, {"password1": password, "password2": password}, follow=True).text


def test_a_reset_works_once_and_puts_everyone_else_out(tenant, kim, mailoutbox):
    _member, unspent = member_link(tenant, KIM)
    assert 'href="/account/reset"' in Visitor().page("/account/sign-in")
    link = emailed_link(mailoutbox, HTTP_HOST="127.0.0.1")
    assert link.startswith("http://localhost/account/reset/")
    assert "too short" in choose(link, Visitor(), "x1")
    assert (is_in(kim), Visitor().get(unspent).status_code) == (True, 200)

    visitor = Visitor()
    assert "Your password is changed" in choose(link, visitor)
    assert (is_in(kim), Visitor().get(unspent).status_code) == (False, 410)
    assert not is_in(visitor)
    assert "no longer works" in Visitor().page(link)
    assert not is_in(sign_in())
    assert is_in(sign_in(password=NEW))
    assert outcomes("login.password_changed") == ["", "reset"]


def test_a_reset_reaches_every_tenant_of_the_login(kim, mailoutbox):
    _member, unspent = member_link(create_tenant("other"), KIM, "reviewer")
    assert Visitor().get(unspent).status_code == 200
    assert "Your password is changed" in choose(emailed_link(mailoutbox), Visitor())
    assert Visitor().get(unspent).status_code == 410
    assert outcomes("login.password_changed").count("reset") == 2


def test_a_link_runs_out_and_cannot_be_made_up(kim, mailoutbox, settings):
    link = emailed_link(mailoutbox)
    assert Visitor().get(link).status_code == 302
    for made_up in (link + "0", "/account/reset/nobody/nothing", "/account/reset/0/set-password"):
        assert "no longer works" in Visitor().page(made_up)
    settings.PASSWORD_RESET_TIMEOUT = -1
    assert "no longer works" in Visitor().page(link)


def test_the_answers_do_not_tell_who_has_a_login(kim, mailoutbox):
    known, unknown = ([ask(email) for _ in range(4)] for email in (KIM, "nobody@example.com"))
    assert [each.status_code for each in known] == [200, 200, 200, 429]
    assert [each.text for each in known] == [each.text for each in unknown]
    assert mailoutbox == []  # no page waited for the mail server
    run_jobs()
    assert [message.to for message in mailoutbox] == [[KIM]]


def test_a_login_that_is_turned_off_gets_no_email(kim, mailoutbox):
    as_owner("UPDATE tenants_user SET is_active = false")
    assert "Check your email" in ask().text
    run_jobs()
    assert mailoutbox == []


def test_without_a_mail_server_the_page_says_whom_to_ask(kim, mailoutbox, settings):
    settings.EMAIL_HOST = ""
    for page in (Visitor().page("/account/reset"), ask().text):
        assert "cannot send email" in page
    run_jobs()
    assert mailoutbox == []


def test_a_reset_does_not_get_past_the_second_factor(kim, mailoutbox):
    _key, codes = add_app(kim)
    choose(emailed_link(mailoutbox), Visitor())
    visitor = sign_in(password=NEW)
    assert not is_in(visitor)
    enter(visitor, codes[0])
    assert is_in(visitor)


def test_a_reset_gets_its_owner_past_the_throttle(kim, mailoutbox, monkeypatch):
    monkeypatch.setitem(throttle.LIMITS, "email", [(5, timedelta(hours=1))])
    visitor = Visitor()
    for _ in range(5):
        sign_in(password="wrong", visitor=visitor)
    assert not is_in(sign_in(visitor=visitor))
    choose(emailed_link(mailoutbox), visitor)
    assert is_in(sign_in(password=NEW, visitor=visitor))
