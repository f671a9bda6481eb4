"""Dates as files spell them. One with no offset is UTC."""

import re
import reprlib
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache

from dateutil import parser
from django.conf import settings
from django.utils import translation
from django.utils.dates import MONTHS
from django.utils.translation import gettext as _

from memoryconsole.imports.entries import DateOrder
from memoryconsole.lib.errors import Invalid
from memoryconsole.lib.storable import YEARS

UNKNOWN = re.compile(
    r"|unknown(?: date)?|date unknown|no date|undated|n/?a|none|null|\\n|[-–—?？]|yyyy-mm-dd"
)
NUMERIC = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)(?![\d:])")
NUMBER = re.compile(r"\d+(?:\.\d+)?")
# dateutil would read GMT+2 as POSIX does: two hours behind.
NAMED_OFFSET = re.compile(r"(?:gmt|utc) ?(?=[+-]\d)")
EAST_ASIAN = re.compile(r"(\d{4}) ?年 ?(\d\d?) ?月 ?(\d\d?) ?日")
# As in "2 de marzo de 2025" and "1er mars 2025".
FILLER = re.compile(r"\bde\b|(?<=\d)er\b")
WORD = re.compile(r"[^\W\d]+")
SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
LONGEST = 60


def is_unknown(value: object) -> bool:
    return value is None or bool(UNKNOWN.fullmatch(_plain(value)))


def _plain(value: object) -> str:
    return " ".join(_spelled(value)[: LONGEST + 1].casefold().split())


def _spelled(value: object) -> str:
    return reprlib.repr(value) if isinstance(value, dict | list) else str(value)


def _day_and_month(value: object) -> tuple[int, int]:
    """Return the two numbers before the year, in the order written, or else zeros."""
    found = NUMERIC.search(_plain(value))
    return (int(found[1]), int(found[3])) if found else (0, 0)


def is_ambiguous(value: object) -> bool:
    first, second = _day_and_month(value)
    return first != second and max(first, second) <= 12


def order_shown_by(values: Iterable[object]) -> str:
    """Return the order that dates such as 25/12/2025 give away, if they all agree."""
    pairs = [pair for pair in map(_day_and_month, values) if min(pair) <= 12 < max(pair)]
    orders = {DateOrder.DAY_FIRST if first > 12 else DateOrder.MONTH_FIRST for first, _ in pairs}
    return orders.pop() if len(orders) == 1 else ""


def parse(value: object, order: str = "", *, end_of_day: bool = False) -> datetime | None:
    if is_unknown(value):
        return None
    text = _plain(value)
    try:
        if NUMBER.fullmatch(text) and len(text) not in (4, 8):
            moment = _from_number(float(text), end_of_day)
        else:
            moment = _from_words(text, order, end_of_day)
        if moment.year in YEARS and len(text) <= LONGEST and type(value) in (str, int, float):
            return moment.astimezone(UTC)
    except (ValueError, ArithmeticError, OSError):
        pass
    shown = _spelled(value)[:LONGEST]
    raise Invalid(_("“%s” is not a date. Write it as 2025-12-31, with any time after it.") % shown)


def _from_number(number: float, end_of_day: bool) -> datetime:
    if 20_000 <= number < 80_000:  # a spreadsheet's count of days
        rest = timedelta(days=1, seconds=-1) if end_of_day and number.is_integer() else timedelta()
        return SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400)) + rest
    if number < 10**8:
        raise ValueError
    return datetime.fromtimestamp(number / 1000 if number >= 10**11 else number, UTC)


def _from_words(text: str, order: str, end_of_day: bool) -> datetime:
    text = FILLER.sub("", EAST_ASIAN.sub(r"\1-\2-\3 ", text))
    text = WORD.sub(lambda word: _months().get(word[0], word[0]), text)
    text = NAMED_OFFSET.sub(" ", text).upper()
    day_first = order == DateOrder.DAY_FIRST and bool(NUMERIC.search(text))
    # What the text leaves out comes from the default, and so differs between the two.
    early, late = (
        parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone)
        for default in (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 1, 1, 23, tzinfo=UTC))
    )
    if early.year != late.year:
        raise ValueError
    return late.replace(minute=59, second=59) if end_of_day and early != late else early


@cache
def _months() -> dict[str, str]:
    """Return each month's English name, by its name in each language of the console."""
    found = {}
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            for number, name in MONTHS.items():
                found[str(name).casefold()] = parser.parserinfo.MONTHS[number - 1][0]
    return found


def _zone(name: str | None, offset: int | None) -> tzinfo:
    if name and offset is None:  # such as IST, which is three zones
        raise ValueError
    return timezone(timedelta(seconds=offset or 0))
