import subprocess
import sys

from tests.signin.steps import KIM, add_app, code_for, enter, is_in, sign_in, with_password
from tests.support import Visitor, as_owner, at_once, columns_holding, sweep

TOO_MANY = "Too many failed login attempts"
IN_ANOTHER_PROCESS = """
import django
django.setup()
from django.test import Client
client = Client(REMOTE_ADDR="192.0.2.1", HTTP_HOST="localhost")
for _ in range(3):
    page = client.post("/account/sign-in", {"login": "kim@example.com", "password": "no"}).text
    assert "not correct" in page
"""


def guess(times, email=KIM, **options):
    return [TOO_MANY in sign_in(email, "wrong", **options).last.text for _ in range(times)]


def test_five_wrong_passwords_stop_that_address_alone(kim):
    for email in (KIM, "nobody@example.com"):
        assert guess(5, email) + guess(1, email.upper()) == [False] * 5 + [True]
    assert TOO_MANY in sign_in().last.text
    assert is_in(sign_in(address="192.0.2.2"))


def test_web_processes_share_the_count(kim, monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "memoryconsole.settings")
    subprocess.run([sys.executable, "-c", IN_ANOTHER_PROCESS], check=True, timeout=120)
    assert guess(3) == [False, False, True]


def test_guesses_sent_at_once_get_no_more_tries(kim):
    stopped = [each for (each,) in at_once(*[lambda: guess(1)] * 8)] + guess(5)
    assert stopped.count(False) == 5


def test_a_right_password_is_not_counted_and_forgives_no_wrong_one(kim):
    assert guess(4) == [False] * 4
    assert all(is_in(sign_in()) for _ in range(2))
    assert guess(2) == [False, True]


def test_attempts_count_only_while_they_are_recent(kim):
    assert guess(6)[-1]
    as_owner("UPDATE signin_attempts SET expires = expires - interval '5 minutes'")
    assert is_in(sign_in())


def test_an_ipv6_network_is_one_address(kim):
    assert [guess(1, address=f"2001:db8::{n}")[0] for n in range(6)] == [False] * 5 + [True]
    assert is_in(sign_in(address="2001:db8:0:1::1"))


def test_a_login_that_is_turned_off_is_told_so_only_after_its_password(kim):
    as_owner("UPDATE tenants_user SET is_active = false")
    assert "not correct" in sign_in(password="wrong").last.text
    visitor = sign_in()
    assert visitor.last.redirect_chain[-1][0] == "/account/inactive"
    assert not is_in(visitor)


def test_one_address_cannot_try_many_logins(db):
    assert [guess(1, f"{n}@example.com")[0] for n in range(21)] == [False] * 20 + [True]


def test_guesses_from_everywhere_stop_all_but_the_owners_browser(tenant, kim):
    others = with_password(tenant, "admin", email="lee@example.com")
    for browser in (kim, others):
        browser.submit("/account/sign-out")
    for n in range(6):
        assert guess(5, address=f"198.51.100.{n}") == [False] * 5
    assert TOO_MANY in sign_in().last.text
    assert TOO_MANY in sign_in(visitor=others).last.text
    assert is_in(sign_in(visitor=kim))


def test_wrong_codes_are_counted_for_the_login_from_any_address(kim):
    key, _codes = add_app(kim)
    for n in range(5):
        assert "Incorrect code" in enter(sign_in(address=f"198.51.100.{n}"), "x")
    visitor = sign_in()
    assert TOO_MANY in enter(visitor, code_for(key))
    assert not is_in(visitor)


def test_the_counts_name_nobody_and_are_swept_away(tenant):
    guess(1, "zzguess@example.com", address="192.0.2.77")
    sweep()
    assert as_owner("SELECT 1 FROM signin_attempts")
    assert columns_holding("zzguess") | columns_holding("192.0.2.77") == set()
    as_owner("UPDATE signin_attempts SET expires = now()")
    sweep()
    assert as_owner("SELECT 1 FROM signin_attempts") == []


def test_bad_input_gets_the_form_back(db):
    for login, password in (("", ""), (KIM, ""), ("kim", "x"), (KIM, "\0"), ("\0@x.example", "x")):
        response = Visitor().post("/account/sign-in", {"login": login, "password": password})
        assert (response.status_code, bool(response.context["form"].errors)) == (200, True)
