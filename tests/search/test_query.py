from datetime import UTC, datetime

import pytest

from memoryconsole.search import intents
from memoryconsole.search.intents import Intent
from memoryconsole.search.query import MOST_WORDS, parse
from memoryconsole.text import encoder
from tests.search.scope import NOW


def days(text):
    return [
        tuple(datetime.fromtimestamp(each, UTC).date().isoformat() for each in period)
        for period in parse(text, NOW).periods
    ]


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("in May 2023", "2023-05-01", "2023-06-01"),
        ("on May 3, 2023?", "2023-05-03", "2023-05-04"),
        ("the 8th of December, 2023", "2023-12-08", "2023-12-09"),
        ("on 2024-02-29", "2024-02-29", "2024-03-01"),
        ("am 3. März 2024", "2024-03-03", "2024-03-04"),
        ("el 3 de mayo de 2024", "2024-05-03", "2024-05-04"),
        ("24.12.2024", "2024-12-24", "2024-12-25"),
        ("12/24/2024", "2024-12-24", "2024-12-25"),
        ("在2024年5月做了什么", "2024-05-01", "2024-06-01"),
        ("back in 2021.", "2021-01-01", "2022-01-01"),
        ("the last week of May 2023", "2023-05-01", "2023-06-01"),
        ("yesterday", "2025-06-17", "2025-06-18"),
        ("What did I eat today?", "2025-06-18", "2025-06-19"),
        ("last week", "2025-06-09", "2025-06-16"),
        ("last month", "2025-05-01", "2025-06-01"),
        ("last Wednesday", "2025-06-11", "2025-06-12"),
        ("last weekend", "2025-06-14", "2025-06-16"),
        ("three days ago", "2025-06-15", "2025-06-16"),
        ("in the last 10 days", "2025-06-08", "2025-06-19"),
    ],
)
def test_a_named_time_is_a_period(text, start, end):
    assert days(text) == [(start, end)]


def test_a_date_without_a_year_stands_for_recent_years():
    assert days("on 3 June")[-2:] == [("2024-06-03", "2024-06-04"), ("2025-06-03", "2025-06-04")]
    assert ("2023-03-01", "2023-04-01") in days("in March")


@pytest.mark.parametrize(
    "text",
    [
        "May I ask what April likes?",
        "I may go",
        "a friend of June's",
        "What shall I cook today?",
        "INC-2023 and v1.2019",
        "30 February 2023",
        "her last name",
    ],
)
def test_what_only_looks_like_a_date_is_none(text):
    assert days(text) == []


def test_asking_when():
    assert parse("When did she move?", NOW).asks_when
    assert parse("In which year did she move?", NOW).asks_when
    assert not parse("What does she do when it rains?", NOW).asks_when


@pytest.mark.parametrize(
    ("intent", "texts"),
    [
        (Intent.ADVICE, ["Suggest a film", "Buche mir einen Flug", "Je cherche un hôtel à Nice"]),
        (Intent.OWN, ["Do I have a tattoo?", "¿Cuál es mi trabajo?", "私の仕事は何ですか"]),
        (Intent.ANSWER, ["Which book did you recommend?", "Was hast du dazu gesagt?"]),
        (Intent.RECALL, ["Where does Mira live?", "Wann ist Tom umgezogen?"]),
        (Intent.GENERAL, ["Why does ice float?", "Qui était Napoléon ?", "Was ist ein Quasar?"]),
    ],
)
def test_what_a_query_is_after(intent, texts):
    encoder.fetch()
    assert [text for text in texts if intents.of(text)[intent] < 0.5] == []


def test_a_long_query_keeps_its_identifiers_and_its_end():
    filler = " ".join(f"w{a}{b}" for a in "bcdfghjklm" for b in "bcdfghjklm")
    query = parse(f"INC-20931 is the one. {filler}. Who has the oboe?", NOW)
    assert {"inc20931", "obo"} <= set(query.terms)
    assert len(query.terms) == MOST_WORDS + 1
