"""The stretches of time that a query names."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from memoryconsole.text import relative_dates
from memoryconsole.text.relative_dates import Phrase

# English, then German, French, Spanish, Italian, Portuguese, Dutch and Swedish where they differ.
_MONTHS = """
    january jan januar janvier enero gennaio janeiro januari
    february feb februar février febrero febbraio fevereiro februari
    march mar märz mars marzo março maart
    april apr avril abril aprile
    may mai mayo maggio maio mei maj
    june jun juni juin junio giugno junho
    july jul juli juillet julio luglio julho
    august aug août agosto augustus augusti
    september sep sept septembre septiembre settembre setembro
    october oct oktober octobre octubre ottobre outubro
    november nov novembre noviembre novembro
    december dec dezember décembre diciembre dicembre dezembro
"""
MONTHS = {
    name: number
    for number, line in enumerate(_MONTHS.strip().splitlines(), 1)
    for name in line.split()
}
UNITS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "year": relativedelta(years=1),
}
# A month or day without a year stands for that date in each of these years.
YEARS_BACK = 10
MOST_NAMED = 4

_YEAR = r"(?:19[7-9]|20[0-9])[0-9]"
_DAY = r"[0-3]?[0-9]"
_NTH = r"(?:st|nd|rd|th|er|\.)?"
# May, March and June are also a verb or a name, so a month alone needs one of these before it.
_LEAD = r"in|during|of|last|this|early|late|mid|around|since|im|en|em|nel|a|i"
ALSO_WORDS = frozenset(["may", "march", "mar", "mars", "jan", "mayo"])
NUMERIC = re.compile(
    rf"(?<![\w.-])({_YEAR})[-/](1[0-2]|0?[1-9])(?:[-/]({_DAY}))?(?![0-9-])"
    rf"|({_YEAR})年(?:([01]?[0-9])月(?:({_DAY})日)?)?"
)
YEAR_LAST = re.compile(rf"(?<![\w.-])({_DAY})([./])({_DAY})\2({_YEAR})\b")
WRITTEN = re.compile(
    rf"\b(?:(?P<lead>{_LEAD})[ -])?(?:(?P<before>{_DAY}){_NTH} ?(?:of |de )?)?"
    rf"(?P<month>{'|'.join(MONTHS)})\b(?!['’]s)\.?"
    rf"(?: (?:the )?(?P<after>{_DAY}){_NTH}\b)?(?:,? ?(?:of |de )?(?P<year>{_YEAR})\b)?"
)
YEAR = re.compile(rf"(?<![\w.#-])({_YEAR})(?![\w-]|\.[0-9])")
PAST = re.compile(
    r"\b(?:did|was|were|had|said|told|earlier|so far|\w{2,}[^\We]ed"
    r"|war|hatte|gesagt|fue|dije|ho|fatto|foi|disse|heb)\b"
)
DIGIT = re.compile(r"[0-9]")
LETTERS = re.compile(r"[^\W\d]+")
# Most queries have neither a digit nor one of these, and are spared the patterns above.
CUES = {*MONTHS, *relative_dates.DAYS, *relative_dates.FOREIGN, *relative_dates.WEEKDAYS}
CUES |= {"ago", "past", "last", "this", "weekend"}


class Period(NamedTuple):
    """In epoch seconds. The end is not part of it."""

    start: float
    end: float


def named(text: str, now: datetime) -> tuple[Period, ...]:
    """Return the periods that the text names. Days begin in the time zone of `now`."""
    text = " ".join(text.lower().split())
    if not DIGIT.search(text) and CUES.isdisjoint(LETTERS.findall(text)):
        return ()
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    found = []
    for year, month, day in islice(_dates(text), MOST_NAMED):
        unit = UNITS["day" if day else "month" if month else "year"]
        for each in [year] if year else range(now.year - YEARS_BACK, now.year + 1):
            with suppress(ValueError):  # no such day
                start = today.replace(each, month or 1, day or 1)
                found.append((start, start + (timedelta(1) if day else unit)))
    # In "the last week of May", the words do not count back from today.
    if not found:
        phrases = filter(_looks_back, islice(relative_dates.find(text), MOST_NAMED))
        found = [_relative(each, today) for each in phrases]
    return tuple(Period(start.timestamp(), end.timestamp()) for start, end in found)


def _dates(text: str) -> Iterator[tuple[int, int, int]]:
    """Yield each date's year, month and day, with 0 for what is not given."""
    years = set()
    for match in NUMERIC.finditer(text):
        year, month, day = (int(part or 0) for part in match.groups()[0 if match[1] else 3 :][:3])
        years.add(year)
        yield year, month, day
    for first, mark, second, last in YEAR_LAST.findall(text):
        years.add(int(last))
        yield int(last), int(second), int(first)
        if mark == "/":  # either order
            yield int(last), int(first), int(second)
    lone = [int(year) for year in YEAR.findall(text)]
    may_name_a_month = not MONTHS.keys().isdisjoint(LETTERS.findall(text))
    for match in WRITTEN.finditer(text) if may_name_a_month else ():
        day = int(match["before"] or match["after"] or 0)
        doubtful = match["month"] in ALSO_WORDS and match["lead"] in ("a", "i", "of", "this")
        if day or match["year"] or (match["lead"] and not doubtful):
            # "Between 3 May and 9 May 2023" gives its year once.
            year = int(match["year"] or (lone[-1] if lone else 0))
            years.add(year)
            yield year, MONTHS[match["month"]], day
    yield from ((year, 0, 0) for year in lone if year not in years)


def _looks_back(phrase: Phrase) -> bool:
    words = phrase.words
    bare = (words["count"] and not words["way"]) or (words["period"] and not words["step"])
    if bare or phrase.steps > 0 or phrase.unit in relative_dates.MONTHS + relative_dates.SEASONS:
        return False
    # The day in "What shall I cook today?" says nothing about when the answer was stored.
    return phrase.steps < 0 or bool(PAST.search(phrase.match.string))


def _relative(phrase: Phrase, today: datetime) -> tuple[datetime, datetime]:
    day, weekend = timedelta(1), phrase.unit == "weekend"
    then = today + (
        (phrase._replace(unit="saturday") if weekend else phrase).day(today.date()) - today.date()
    )
    if phrase.words["span_unit"]:
        return then, today + day
    start = {
        "week": then - then.weekday() * day,
        "month": then.replace(day=1),
        "year": then.replace(month=1, day=1),
    }.get(phrase.unit, then)
    return start, start + UNITS.get(phrase.unit, (1 + weekend) * day)
