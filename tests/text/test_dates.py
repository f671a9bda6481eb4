from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryconsole.text.dates import resolve

# A Monday, and still Sunday in UTC.
AT = datetime.fromisoformat("2023-05-08T00:30+08:00")
RESOLVED = {
    "I moved yesterday": "I moved on 7 May 2023",
    "Yesterday I moved. Today, I rest.": "On 7 May 2023 I moved. On 8 May 2023, I rest.",
    "Today is my birthday": "8 May 2023 is my birthday",
    "Ill since yesterday": "Ill since 7 May 2023",
    "Due by tomorrow": "Due by 9 May 2023",
    "I fly the day after tomorrow": "I fly on 10 May 2023",
    "I fly tomorrow morning": "I fly on the morning of 9 May 2023",
    "I fly tonight": "I fly on the night of 8 May 2023",
    "I sang last night": "I sang on the night of 7 May 2023",
    "I left 3 days ago": "I left on 5 May 2023",
    "I left two weeks ago": "I left in the week of 24 April 2023",
    "I left six months ago": "I left in November 2022",
    "I left a year ago": "I left in 2022",
    "I left about ten years ago": "I left around 2013",
    "I leave in 3 days": "I leave on 11 May 2023",
    "I'm moving in two weeks": "I'm moving in the week of 22 May 2023",
    "Back 2 days from now": "Back on 10 May 2023",
    "I saw her last week": "I saw her in the week of 1 May 2023",
    "I start next month": "I start in June 2023",
    "Married earlier this year": "Married earlier in 2023",
    "We hiked last weekend": "We hiked on the weekend of 6 May 2023",
    "We hike this weekend": "We hike on the weekend of 13 May 2023",
    "We met last Friday": "We met on 5 May 2023",
    "We met last Monday": "We met on 1 May 2023",
    "We meet next Friday": "We meet on 12 May 2023",
    "We met last May": "We met in May 2022",
}
UNCHANGED = [
    "the last week of May",
    "My last year at school",
    "In her last month there",
    "Yesterday by the Beatles",
    "I love Yesterday",
    "Yesterday is my favourite song",
    "Tomorrow Never Dies",
    "USA Today",
    'The word "tomorrow"',
    "today's menu",
    "Call date.today() or open /news/today",
    "I read it in two days",
    "I can build it in 3 weeks",
    "twenty two years ago",
    "2-3 days ago",
    "1.5 years ago",
    "more than two years ago",
    "a few days ago",
    "a week from tomorrow",
    "this Friday",
    "this may help",
    "last summer",
    "Ich bin gestern umgezogen. 我昨天搬家了。",
]
_WORDS = """yesterday Yesterday today Today tomorrow tonight last Last next this week weekend year
    night Friday May in two 3 a days weeks ago from now of the by is will about . , İ day after"""
PHRASES = st.lists(st.sampled_from(_WORDS.split()), max_size=10).map(" ".join)


@pytest.mark.parametrize(("text", "resolved"), RESOLVED.items())
def test_a_clear_relative_date_becomes_absolute(text, resolved):
    assert resolve(text, AT) == resolved
    assert resolve(resolved, AT) == resolved


@pytest.mark.parametrize("text", UNCHANGED)
def test_what_is_not_clearly_a_date_stays(text):
    assert resolve(text, AT) == text


def test_the_senders_offset_decides_the_day():
    assert resolve("I moved yesterday", AT.astimezone(UTC)) == "I moved on 6 May 2023"


@pytest.mark.parametrize(
    ("text", "at"),
    [("yesterday, last year", datetime.min), ("tomorrow, next month", datetime.max)],  # noqa: DTZ901
)
def test_a_date_beyond_the_calendar_stays(text, at):
    assert resolve(text, at.replace(tzinfo=AT.tzinfo)) == text


@settings(max_examples=150)
@given(text=PHRASES | st.text(), at=st.datetimes(timezones=st.just(UTC)))
def test_resolving_twice_changes_nothing_more(text, at):
    once = resolve(text, at)
    assert resolve(once, at) == once
