"""Which calendar dates a message's words can stand for, given the day it was sent."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from itertools import pairwise

import regex

from memoryconsole.llm import figures, grounding
from memoryconsole.llm.text import WORD
from memoryconsole.text import relative_dates
from memoryconsole.text.relative_dates import MONTHS, SEASONS, WEEKDAYS

# (year,), (year, month) or (year, month, day).
Period = tuple[int, ...]

MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTHS, 1)}

MONTH = rf"(?P<month>{'|'.join(f'{name}|{name[:3]}' for name in MONTHS)}|sept)"
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
YEAR = r"(?P<year>(?:19|20)\d\d)"
OF = "(?:of |de )?"
# Other languages' words for these are found by their cosine.
NEAR = ["yesterday", "today", "tomorrow"]
NEAR += [f"{step} {unit}" for step in ("last", "next") for unit in ("week", "month", "year")]
TRANSLATES = 0.8


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE | re.ASCII)


ABSOLUTE = [
    _words(rf"{YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?"),
    _words(rf"{DAY} {OF}{MONTH},? {OF}{YEAR}"),
    _words(rf"{MONTH} (?:{DAY},? )?{OF}{YEAR}"),
    _words(rf"(?<![-/.]){YEAR}"),
]
YEARLESS = [_words(rf"{DAY} {OF}{MONTH}"), _words(rf"{MONTH}(?: {DAY})?")]


def without(text: str, known: set[Period]) -> str:
    """Remove the known dates from the text. Any other date stays, to be judged by its numbers."""
    text = _english_months(text)
    for pattern in ABSOLUTE:
        text = pattern.sub(lambda found: ";" if _period(found) in known else found[0], text)
    return text


def are_known(text: str, known: set[Period]) -> bool:
    """Whether each written-out date is known whole, and not pieced together from several."""
    text = _english_months(text)
    periods = (_period(found) for pattern in ABSOLUTE[1:3] for found in pattern.finditer(text))
    return all(period in known for period in periods)


def meant(text: str, today: date | None = None) -> set[Period]:
    """Return every date that the text gives or implies, with the month and year that hold it."""
    text = _english_months(text)
    periods: list[Period] = []
    for pattern in ABSOLUTE:
        periods += map(_period, pattern.finditer(text))
        text = pattern.sub(";", text)
    if today:
        text = "; ".join([text, *_translated(text)])
        periods += [*_relative(text, today), *_yearless(text, today)]
        periods = periods or [_day(today)]
    return {period[:length] for period in periods for length in (1, 2, 3)}


def _english_months(text: str) -> str:
    def english(word: regex.Match[str]) -> str:
        value = figures.value(word[0])
        return value.title() if value in MONTHS and value != word[0] else word[0]

    return WORD.sub(english, text)


def _translated(text: str) -> Iterator[str]:
    """Yield "last year" for "letztes Jahr", and the like, unless the text has English ones."""
    words = [] if any(relative_dates.find(text)) else WORD.findall(text)
    for phrase in [*words, *map(" ".join, pairwise(words))]:
        cosine, english = max((grounding.cosine(phrase, each), each) for each in NEAR)
        if cosine >= TRANSLATES:
            yield english


def _relative(text: str, today: date) -> Iterator[Period]:
    """Yield periods that are no more exact than what was said: "last year" gives no month."""
    for phrase in relative_dates.find(text):
        with suppress(OverflowError, ValueError):  # the sender sets a message's time
            day, unit = phrase.day(today), phrase.unit
            if unit in WEEKDAYS:
                # People differ on which Friday "next Friday" is.
                weeks = {
                    -1: (-1, 0),
                    1: (0, 1),
                    0: (0, 1, 2) if day.weekday() == today.weekday() else (0, 1),
                }
                yield from (_day(day + timedelta(weeks=n)) for n in weeks[phrase.steps])
            elif unit in ("week", "weekend"):
                yield from (_day(day + timedelta(n - day.weekday())) for n in range(7))
            elif unit in SEASONS:  # in December, last summer was this year
                yield from ((day.year,), (today.year,))
            else:
                yield _day(day)[: 1 if unit == "year" else 2 if unit in ("month", *MONTHS) else 3]


def _yearless(text: str, today: date) -> Iterator[Period]:
    for pattern in YEARLESS:
        for found in pattern.finditer(text):
            if found[0] != "may":
                for year in range(today.year - 1, today.year + 2):
                    yield _period(found, year)


def _day(day: date) -> Period:
    return day.year, day.month, day.day


def _period(found: re.Match[str], year: int = 0) -> Period:
    parts = {"year": str(year)} | found.groupdict()
    words = filter(None, map(parts.get, ("year", "month", "day")))
    return tuple(int(word) if word.isdigit() else MONTH_NUMBERS[word[:3].lower()] for word in words)
