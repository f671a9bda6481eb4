import string
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryconsole.gate.minimise import Minimiser, says_something
from tests import fakes
from tests.fakes import noise

HEX = "0123456789abcdef"
SECRETS = {
    "github": ("Deploys with {} on Fridays", fakes.github_token()),
    "aws": ("Uses {} for backups.", fakes.aws_key()),
    "jwt": ("Pasted {} into the chat", fakes.jwt()),
    "private key": ("The server has\n{}\ninstalled", fakes.private_key()),
    "model provider": ("Set it to {}, then restart", "sk" + "-ant-api03-" + noise(60)),
    "stripe": ("Billing runs on {}", "sk" + "_live_" + noise(40)),
    "slack": (
        "Bot: {}",
        "xox" + f"b-{noise(11, string.digits)}-{noise(12, string.digits)}-{noise(24)}",
    ),
    "google": ("Maps use {}", "AI" + "za" + noise(35)),
    "our own": ("Connects with {}", "mc" + "k_" + noise(64, "abcdefgh234567")),
    "after chinese": ("部署凭证为{}，请保密", "sk" + "-" + noise(40)),
    "chinese label": ("数据库凭证为{}。", noise(24)),
    "prose": ("My password is {}, and I like tea", fakes.password()),
    "plain word": ("The wifi password is {}.", "sun" + "shine"),
    "phrase": ("Her passphrase is {}, she says", " ".join(["purple", "otter", "lamp"])),
    "for a site": ("The password for the staging database is {}", fakes.password(1)),
    "changed": ("Changed my password to {} today", fakes.password(2)),
    "no verb": ("Log in as root with password {} first", fakes.password(3)),
    "quoted": ('password: "{}"', "open " + "sesame"),
    "german": ("Mein Passwort ist {}", fakes.password(4)),
    "variable": ("export DB_PASSWORD={}", fakes.password(5)),
    "camel case": ('{{"clientSecret": "{}"}}', noise(30)),
    "url": ("postgres://app:{}@db.example/app", fakes.password(6)),
    "url with at": ("https://app:{}@db.example/", noise(5) + "@" + noise(4)),
    "query": ("https://a.example/f?access_token={}&page=2", noise(20)),
    "header": ("Authorization: Bearer {}", noise(32)),
    "api key": ("The API key is {}", noise(32, HEX)),
    "pin": ("Card PIN is {}", noise(4, string.digits)),
    "value first": ("{} is the password for the laptop", fakes.password(7)),
    "word first": ("{} is the wifi password.", fakes.word_password()),
    "used as": ("Uses {} as her email password", fakes.word_password(1)),
    "changed to a word": ("Changed the router password to {}.", fakes.word_password(2)),
    "beside a user": ("Username mreyes, password {}.", fakes.word_password(3)),
    "relative clause": ("The password I use at work is {}", fakes.word_password(4)),
    "signs in with": ("Logs in as admin / {} every day", fakes.password(8)),
    "russian": ("Пароль от роутера: {}", fakes.word_password(5)),
    "italian": ("Il PIN della carta è {}.", noise(4, string.digits)),
    "lock": ("The code that opens the garage is {}.", noise(4, string.digits)),
    "pin first": ("{} is my PIN", noise(4, string.digits)),
    "option": ("psql --password {} --host db", fakes.word_password(6)),
    "netrc": ("machine a.example login sam password {}", fakes.word_password(7)),
    "xml": ("<password>{}</password>", fakes.word_password(8)),
    "sql": ("CREATE USER app IDENTIFIED BY '{}';", fakes.word_password(9)),
    "cookie": ("Cookie: sid={}; Secure", noise(32)),
    "token apart": ("The token that Sam made last week, {}, still works", noise(32)),
    "hex apart": ("Rotated the signing secret; the new one is {}", fakes.hex_key()),
    "unlabelled password": ("The note on the monitor says {}.", fakes.password(9)),
    "unlabelled token": ("Put {} in the header", noise(32)),
    "word apart": ("Asked for the password, she said it's {}", fakes.word_password()),
    "word before": ("{}, that's the wifi password", fakes.word_password(1)),
    "pair": ("Router login is admin / {}", fakes.word_password(2)),
    "short option": ("docker login -u ci -p {} registry.example", fakes.word_password(3)),
    "piped": ('echo "deploy:{}" | chpasswd', fakes.word_password(4)),
    "argument": ("define('DB_PASSWORD', '{}');", fakes.word_password(5)),
    "polish": ("Hasło do poczty to {}", fakes.word_password(6)),
    "digits first": ("{} opens the side door", noise(4, string.digits)),
    "passport first": ("{} is the number on my passport", fakes.passport()),
    "long value": ("secret={} for now", noise(700)),
    "passport in german": ("Meine Reisepassnummer lautet {}", fakes.passport()),
    "passport aside": ("Travels on her passport ({}) in May", fakes.passport()),
    "card": ("Pays with {} usually", fakes.card()),
    "spaced card": ("Card {}, expires soon", fakes.card("51", gap=" ")),
    "card after year": ("Since 2019 {} is the one", fakes.card(gap=" ")),
    "card then expiry": ("Use {} 1229", fakes.card(gap=" ")),
    "dashed card": ("Use {}.", fakes.card(gap="-")),
    "amex": ("Amex {}", fakes.card("37", 15)),
    "iban": ("Refunds go to {} from now on", fakes.bank_account(" ")),
    "compact iban": ("{} is hers", fakes.bank_account()),
    "ssn": ("Gave {} on the form", fakes.ssn()),
    "named ssn": ("SSN: {}", fakes.ssn().replace("-", "")),
    "passport": ("Passport number is {}, issued in Oslo", "C" + noise(8, string.digits)),
}
ORDINARY = [
    "Forgot her password twice last week",
    "The password is stored in 1Password",
    "The password was reset on Monday",
    "His password is too short, he says",
    "Password policy: at least 12 characters",
    "Uses a password manager",
    "The API key is in the OPENAI_API_KEY variable",
    "password: ${DB_PASSWORD}",
    "The token budget is 4000",
    "max_tokens=100000",
    "The secret is a pinch of nutmeg",
    "The key is under the flowerpot",
    "Wears a pin from 1984",
    "Uses Bitwarden as her password manager",
    "Changed her password to something longer",
    "Reset the password to regain access",
    "What is the password for the guest network?",
    "The hard part is the password.",
    "The login and password fields overlap",
    "The user forgot password again",
    "Signs in as sam2024@mail.example",
    "Changed her PIN in 2019.",
    "Changed her password after the trip to Barcelona.",
    "The password for the wiki is with Jonathan.",
    "Set the alarm for 0630 tomorrow",
    "Renewed her passport; the booking reference is AB123456",
    f"The trace id is {noise(32)}",
    noise(32),
    f"The key finding is in {noise(40, HEX)}",
    "The door alarm shows error code 4012.",
    "The login test is testUserCanSignInWith2Factors",
    "The login bug is in webapp#1234",
    f"The token bug was fixed in {noise(40, HEX)}",
    f"The key notes are at https://docs.example/d/{noise(32)}/edit",
    f"The session covered charge ch_{noise(24)}",
    "Knows scikit-learn and sk-learn-style-pipelines-and-transformers",
    f"Order number {fakes.card()} arrived",
    f"Tracking: {fakes.card(gap=' ')}",
    "Order 114-2837465-9182736 is late",
    f"Fixed in commit {noise(40, HEX)}",
    f"The idempotency key is {uuid.UUID(noise(32, HEX))}",
    "Ticket 41111111-1111-1111-1111-111111111111",
    "Call +44 20 7946 0958 or 415-555-0132",
    "Born 1984-03-12; passport expires 2031-05-01",
    "Logged at 1735137600000",
    "See https://example.com:8443/a@b?page=2",
    "Clones from git@example.com:team/repo.git",
]


@pytest.mark.parametrize("name", SECRETS)
def test_the_value_goes_and_the_rest_stays(name):
    template, secret = SECRETS[name]
    clean = Minimiser()
    assert clean.text(template.format(secret)) == template.format("[removed]")
    assert clean.reasons


@pytest.mark.parametrize("name", SECRETS)
def test_cleaned_text_is_not_cleaned_again(name):
    text, clean = SECRETS[name][0].format("[removed]"), Minimiser()
    assert (clean.text(text), clean.reasons) == (text, [])


@pytest.mark.parametrize("text", ORDINARY, ids=range(len(ORDINARY)))
def test_look_alikes_pass_untouched(text):
    assert Minimiser().text(text) == text


def test_a_private_key_that_was_cut_short_goes_too():
    assert Minimiser().text("Key: " + fakes.private_key()[:80]) == "Key: [removed]"


def test_metadata_is_cleaned_by_value_and_by_name():
    order = fakes.card(seed=1)
    metadata = {
        "db_password": "sun" + "shine",
        "notes": [{"text": f"use {fakes.github_token()}"}],
        "card": int(fakes.card()),
        fakes.aws_key(): True,
        "order_id": order,
        "max_tokens": 4000,
        "key": "home.city",
        "ratio": 0.5,
    }
    assert Minimiser().json(metadata) == {
        "db_password": "[removed]",
        "notes": [{"text": "use [removed]"}],
        "card": "[removed]",
        "[removed]": True,
        "order_id": order,
        "max_tokens": 4000,
        "key": "home.city",
        "ratio": 0.5,
    }


def test_a_label_alone_says_nothing():
    assert not says_something("My password is [removed]")
    assert not says_something("Credit card number: [removed].")
    assert says_something("Likes tea; password is [removed]")


@given(st.text(max_size=40), st.text(max_size=40))
def test_a_token_goes_whatever_surrounds_it(before, after):
    token = fakes.github_token()
    assert token not in Minimiser().text(f"{before} {token} {after}")
