from datetime import date, datetime

import pytest

from memoryconsole.privacy import clock
from memoryconsole.privacy.models import PrivacySettings, Request

day = date.fromisoformat
IDENTITY = {"identity_asked_on": "2026-06-11", "identity_given_on": "2026-06-16"}
CLARIFIED = {"clarification_asked_on": "2026-06-11", "clarification_given_on": "2026-06-16"}
EXTENDED = {"extended_on": "2026-02-01"}


def read(regime, received, today="2030-01-01", holidays=(), right="access", pauses=False, **days):
    dates = {name: day(value) for name, value in days.items()}
    request = Request(regime=regime, right=right, received_on=day(received), **dates)
    request.identity_pauses = pauses is True
    request.clarification_pauses = bool(pauses)
    return clock.read(request, PrivacySettings(holidays=map(day, holidays)), day(today))


@pytest.mark.parametrize(
    ("regime", "received", "case", "due"),
    [
        ("eu", "2027-03-05", {}, "2027-04-05"),
        ("eu", "2026-08-31", {}, "2026-09-30"),
        ("eu", "2026-01-31", {}, "2026-03-02"),
        ("eu", "2026-01-31", EXTENDED, "2026-04-30"),
        ("eu", "2028-01-31", {}, "2028-02-29"),
        ("eu", "2026-03-05", {"holidays": ["2026-04-06"]}, "2026-04-07"),
        ("eu", "2026-06-10", IDENTITY | {"pauses": True}, "2026-07-15"),
        ("uk", "2026-06-10", IDENTITY, "2026-07-16"),
        ("california", "2026-06-10", IDENTITY, "2026-07-24"),
        # A pause is the officer's decision, and overlapping ones count once.
        ("eu", "2026-06-10", IDENTITY, "2026-07-10"),
        ("eu", "2026-06-10", IDENTITY | CLARIFIED | {"pauses": True}, "2026-07-15"),
        ("eu", "2026-06-10", IDENTITY | {"pauses": "for clarification only"}, "2026-07-10"),
        # Paused days are added before the weekend is stepped over, not after.
        (
            "eu",
            "2026-01-31",
            {"identity_asked_on": "2026-02-02", "identity_given_on": "2026-02-03", "pauses": True},
            "2026-03-02",
        ),
        ("uk", "2026-01-31", {}, "2026-03-02"),
        ("uk", "2026-06-10", IDENTITY | {"fee_paid_on": "2026-06-22"}, "2026-07-22"),
        ("uk", "2026-06-10", IDENTITY | EXTENDED, "2026-09-16"),
        ("uk", "2026-06-10", CLARIFIED, "2026-07-16"),
        ("uk", "2026-06-10", CLARIFIED | {"right": "erasure"}, "2026-07-10"),
        ("california", "2026-06-11", {}, "2026-07-25"),  # a Saturday
        ("california", "2026-06-10", EXTENDED, "2026-09-07"),
        # Fifteen business days to opt out or to limit (11 CCR §7026(f) and §7027(g)).
        ("california", "2026-06-10", {"right": "objection"}, "2026-07-01"),
        ("california", "2026-06-13", {"right": "restriction"}, "2026-07-03"),
        (
            "california",
            "2026-06-10",
            {"right": "objection", "holidays": ["2026-06-19"]},
            "2026-07-02",
        ),
        # Proof counts from its arrival, wherever it was asked for.
        ("uk", "2026-06-10", {"identity_given_on": "2026-06-16"}, "2026-07-16"),
        ("uk", "2026-06-10", IDENTITY | {"identity_given_on": "2026-08-17"}, "2026-09-17"),
        # Nothing that begins after the deadline moves it.
        (
            "uk",
            "2026-06-10",
            {"identity_asked_on": "2026-07-10", "identity_given_on": "2026-07-14"},
            "2026-08-14",
        ),
        ("uk", "2026-06-10", {"identity_asked_on": "2026-09-06"}, "2026-07-10"),
        ("uk", "2026-06-10", {"identity_given_on": "2026-07-11"}, "2026-07-10"),
        ("uk", "2026-06-10", {"fee_paid_on": "2026-07-11"}, "2026-07-10"),
        ("uk", "2026-06-10", {"clarification_asked_on": "2026-07-11"}, "2026-07-10"),
        ("eu", "2026-06-10", {"identity_asked_on": "2026-07-11", "pauses": True}, "2026-07-10"),
        # A complaint is acknowledged within 30 days (Data Protection Act 2018, section 164A).
        ("uk", "2026-07-01", {"right": "complaint"}, "2026-07-31"),
        ("uk", "2026-07-02", {"right": "complaint"}, "2026-08-03"),
    ],
)
def test_due_dates(regime, received, case, due):
    assert read(regime, received, **case).due_on == day(due)


def test_a_stopped_clock_keeps_its_days_and_shows_the_date_without_the_pause():
    asked = {"identity_asked_on": "2026-06-11", "pauses": True}
    early, late = (
        read("eu", "2026-06-10", today, **asked) for today in ("2026-06-15", "2026-06-22")
    )
    assert (early.stopped, early.days_left, late.days_left) == (True, 29, 29)
    assert late.unpaused == day("2026-07-10")


def test_california_acknowledges_within_ten_business_days():
    assert read("california", "2026-06-10").acknowledge_by == day("2026-06-24")
    assert read("california", "2026-06-10", holidays=["2026-06-19"]).acknowledge_by == day(
        "2026-06-25"
    )


def test_the_day_is_the_tenants():
    moment = datetime.fromisoformat("2026-06-10T23:30Z")
    assert clock.day_of(PrivacySettings(time_zone="Europe/Berlin"), moment) == day("2026-06-11")
