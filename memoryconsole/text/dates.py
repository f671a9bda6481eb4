"""Turns "yesterday" into a date, so that a memory means the same whenever it is read."""

import re
from datetime import date, datetime, timedelta

from memoryconsole.gate.phrases import Phrases
from memoryconsole.text import relative_dates
from memoryconsole.text.relative_dates import FOREIGN, SEASONS, VAGUE, WEEKDAYS
from memoryconsole.text.sentences import SENTENCE

MONTHS = [name.title() for name in relative_dates.MONTHS]
UNITS = dict.fromkeys(WEEKDAYS, "day") | dict.fromkeys(relative_dates.MONTHS, "month")
PHRASES = Phrases(
    COUNT="|".join([r"\d{1,3}", "a", *relative_dates.NUMBERS]), UNIT="day|week|month|year"
)
# The edges keep it out of code, paths, quoted titles and possessives.
RELATIVE = re.compile(
    rf"""(?<![\w./@#=:`"“'‘-])(?a:{relative_dates.PHRASE.pattern})(?![\w(/=`'’-]|\.\w)""",
    re.IGNORECASE,
)


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(PHRASES.expand(pattern), re.IGNORECASE)


# "The last week of May", "twenty two years ago", "a week from tomorrow".
NOT_AFTER = _compile(r"""(?:\b(?:the|my|your|his|its|our|their|every|each|a|very|no|this
    |(?:in|on|for|during|is|was) her|(?:UNIT)s? (?:from|ago|after|before))|\w['’]s) $""")
COUNT_NOT_AFTER = _compile(r"""(?:\d|\b(?:\w+ty|hundred|half|and|or|to|over|under|than|almost
    |nearly|least|most|COUNT)) $""")
# "Yesterday by the Beatles", "Tomorrow Never Dies".
TITLE_GOES_ON = re.compile(r" (?:by (?:the )?[A-Z]|[A-Z][a-z]+ [A-Z][a-z]|(?:is|was) \w+ .*song)")
# "I leave in two days" gives a date, and "I read it in two days" does not.
FUTURE = _compile(r"""\b(?:will|going to|due|(?:am|is|are) \w+ing|(?:start|begin|leave|arrive|expire
    |end|move|return)s?|is|fly|flies)\b|['’](?:ll\b|(?:m|re) \w+ing\b)""")
DURATION = _compile(r"""\b(?:can|could|was|were|did|had|first|best|worst|once|twice|times
    |(?:finish|complet|learn|build|do|done|read)(?:e|ed|ing)?)\b""")
# After these, and as a sentence's subject, a date takes no "on" or "in".
BARE_AFTER = _compile(r"""\b(?:since|until|till|by|from|for|before|after|of|on|in|than|to|during
    |through|about|around|is|between) $""")
BARE_BEFORE = _compile(r" (?:is|was|will be|has been)\b")
LOOK_AROUND = 40
CLOSING_DATE = re.compile(
    rf" (?:on|in)(?: the week of)?(?: (?P<day>\d\d?))? (?P<month>{'|'.join(MONTHS)})"
    r" (?P<year>\d{4})\.?$"
)


def resolve(text: str, at: datetime) -> str:
    """Replace clear relative dates, in the offset of `at` and no more precisely than was said."""
    return SENTENCE.sub(lambda sentence: _resolve_sentence(sentence[0], at.date()), text)


def _resolve_sentence(sentence: str, today: date) -> str:
    if not RELATIVE.search(sentence):
        return sentence
    resolved = _replace_all(sentence, today)
    # Where replacing one date changes how the next one reads, neither was clear.
    return resolved if _replace_all(resolved, today) == resolved else sentence


def _replace_all(sentence: str, today: date) -> str:
    future = bool(FUTURE.search(sentence)) and not DURATION.search(sentence)
    return RELATIVE.sub(lambda found: _replacement(found, today, future), sentence)


def _replacement(found: re.Match[str], today: date, future: bool) -> str:
    before = found.string[max(0, found.start() - LOOK_AROUND) : found.start()]
    after = found.string[found.end() : found.end() + LOOK_AROUND]
    opens = not before.strip(" \t-*•(") or before.endswith(": ")
    capital = found[0][0].isupper()
    if capital and (not opens or TITLE_GOES_ON.match(after)):
        return found[0]
    if NOT_AFTER.search(before) or after.startswith(" of "):
        return found[0]
    if found["count"] and (
        COUNT_NOT_AFTER.search(before) or not (found["way"] or (found["ahead"] and future))
    ):
        return found[0]
    if not _is_exact(phrase := relative_dates.read(found)):
        return found[0]
    try:
        preposition, name = _name(phrase.day(today), UNITS.get(phrase.unit, phrase.unit))
    except (OverflowError, ValueError):
        return found[0]
    if found["roughly"]:
        name = f"around {name}"
    elif not (BARE_AFTER.search(before) or (opens and BARE_BEFORE.match(after))):
        name = f"{preposition} {name}"
    return name[0].upper() + name[1:] if capital else name


def _is_exact(phrase: relative_dates.Phrase) -> bool:
    """Whether it names one time in English. "This Friday" may be past or to come."""
    words = phrase.words
    vague = words["span_unit"] or words["count"] in VAGUE or phrase.unit in SEASONS
    either_way = words["step"] == "on" or (phrase.unit in UNITS and not phrase.steps)
    return not (vague or either_way or words["day"] in FOREIGN)


def _name(day: date, unit: str) -> tuple[str, str]:
    if unit in ("week", "weekend"):
        day += timedelta(days=(5 if unit == "weekend" else 0) - day.weekday())
    month = f"{MONTHS[day.month - 1]} {day.year:04}"
    names = {
        "year": ("in", f"{day.year:04}"),
        "month": ("in", month),
        "week": ("in", f"the week of {day.day} {month}"),
        "day": ("on", f"{day.day} {month}"),
    }
    return names.get(unit, ("on", f"the {unit} of {day.day} {month}"))


def without_recent(text: str, at: datetime) -> str:
    """Drop a closing date that lies just before `at`: that is news, and not history."""
    found = CLOSING_DATE.search(text[-60:])
    if found:
        month = MONTHS.index(found["month"]) + 1
        months_ago = 12 * (at.year - int(found["year"])) + at.month - month
        coming = months_ago == 0 and int(found["day"] or 1) > at.day + 1
        if 0 <= months_ago <= 1 and not coming:
            return text.removesuffix(found[0])
    return text
