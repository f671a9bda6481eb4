"""Reads phrases such as "yesterday", "last Friday" and "two weeks ago"."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

# Spelled out here because strftime follows the server's locale.
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
MONTHS, WEEKDAYS, NUMBERS = _MONTHS.split(), _WEEKDAYS.split(), _NUMBERS.split()
SEASONS = ["spring", "summer", "autumn", "fall", "winter"]
PARTS = ["morning", "afternoon", "evening", "night"]
VAGUE = {"couple of": 2, "few": 3}
COUNTS = {word: number for number, word in enumerate(NUMBERS)} | {"a": 1, "an": 1} | VAGUE
DAYS = {"day before yesterday": -2, "yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1}
DAYS |= {"day after tomorrow": 2}
FOREIGN = dict.fromkeys(["heute", "hoy", "oggi", "hoje", "vandaag"], 0)
FOREIGN |= dict.fromkeys(["gestern", "ayer", "ieri", "ontem", "gisteren"], -1)
STEPS = {"last": -1, "this past": -1, "this": 0, "next": 1, "on": 0, "": 0}

_COUNT, _UNIT = "|".join(["[0-9]{1,3}", *COUNTS]), "day|week|month|year"
_WEEKDAY = "|".join(WEEKDAYS)
PHRASE = re.compile(
    rf"\b(?:(?:the (?=day ))?(?P<day>{'|'.join(DAYS | FOREIGN)})(?: (?P<part>{'|'.join(PARTS)}))?"
    rf"|(?:past|the last|last(?= (?:{_COUNT}) )) (?:(?P<span>{_COUNT}) )?(?P<span_unit>{_UNIT})s?"
    rf"|(?:(?P<step>last|this past|this|next|on(?= (?:{_WEEKDAY}|weekend))) |(?={_WEEKDAY}))"
    rf"(?P<period>weekend|week|month|year|{'|'.join(PARTS + WEEKDAYS + MONTHS + SEASONS)})"
    rf"|(?P<roughly>about |around |roughly )?(?P<ahead>in )?(?P<count>{_COUNT}) (?P<unit>{_UNIT})s?"
    r"(?P<way> ago| from (?:now|today))?)\b",
    re.IGNORECASE | re.ASCII,
)


class Phrase(NamedTuple):
    # So many units from today. The unit can also be a weekday, month, season or part of a day.
    steps: int
    unit: str
    # In lower case, by the names in PHRASE.
    words: dict[str, str]
    match: re.Match[str]

    def day(self, today: date) -> date:
        """Return a day within the time that is meant. A name means the nearest, never today's."""
        step = self.steps or -1
        if self.unit in WEEKDAYS:
            return today + timedelta(
                step * (step * (WEEKDAYS.index(self.unit) - today.weekday()) % 7 or 7)
            )
        if self.unit in MONTHS:
            months = step * (step * (MONTHS.index(self.unit) + 1 - today.month) % 12 or 12)
            return today + relativedelta(months=months)
        if self.unit in ("month", "year", *SEASONS):
            return today + relativedelta(months=self.steps * (1 if self.unit == "month" else 12))
        return today + timedelta(self.steps * (7 if self.unit in ("week", "weekend") else 1))


def read(match: re.Match[str]) -> Phrase:
    words = {name: (value or "").lower() for name, value in match.groupdict().items()}
    if day := words["day"]:
        unit = words["part"] or ("night" if day == "tonight" else "day")
        return Phrase((DAYS | FOREIGN)[day], unit, words, match)
    if words["period"]:
        return Phrase(STEPS[words["step"]], words["period"], words, match)
    count = words["count"] or words["span"] or "1"
    ahead = words["way"] != " ago" and (words["ahead"] or words["way"])
    steps = (int(count) if count.isdigit() else COUNTS[count]) * (1 if ahead else -1)
    return Phrase(steps, words["unit"] or words["span_unit"], words, match)


def find(text: str) -> Iterator[Phrase]:
    return map(read, PHRASE.finditer(text))
