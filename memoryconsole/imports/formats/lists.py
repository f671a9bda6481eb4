"""A list that was copied from an assistant's settings, or that an assistant wrote on request."""

import re
from contextlib import suppress

from django.utils.translation import gettext as _

from memoryconsole.gate.vocabulary import Kind
from memoryconsole.imports import dates
from memoryconsole.imports.entries import Entry, Format, Reading, check_size, extended, line
from memoryconsole.lib import tabular
from memoryconsole.lib.errors import Invalid

MARK = re.compile(r"(?:[-*+•·◦▪–—]|\d{1,5}[.)])\s+|[•◦▪]")
BRACKETED = re.compile(r"\**\[([^\]]{0,60})\](?!\()\**\s*[-–—.:]?\s*")
BARE_DATE = re.compile(r"(\d{1,4}[./-]\d\d?[./-]\d{2,4})\s*[-–—:\t]\s*")
HEADING = re.compile(r"#{1,6}\s+(.*)|\*\*([^*]{1,80})\*\*:?|([^\W\d][^.!?:]{0,40}):")
SECTIONS = {"instructions", "identity", "career", "projects", "preferences"}
PREFERENCES = re.compile(r"instruction|preference", re.IGNORECASE)
RULE = re.compile(r"[\W_]+")
# What comes along when a settings page is selected and copied.
LABEL = re.compile(
    r"""(?:saved[ ]|manage[ ])?memor(?:y|ies)(?:[ ]full|[ ]updated)? | manage | personali[sz]ation
    | (?:delete|clear)(?:[ ]all)? | (?:search|reference[ ]saved)[ ]memories | learn[ ]more
    | \d+%[ ]full | copy(?:[ ]code)? | edit | close | plaintext | markdown
    | chatgpt[ ](?:tries[ ]to[ ]remember|remembers|automatically)[ ].*""",
    re.VERBOSE | re.IGNORECASE,
)
OPENING = re.compile(r"(?:sure|of course|certainly|here(?: is| are|['’]s)|below)\b.*:", re.I)
CLOSING = re.compile(
    r"""(?:that|this|these|the[ ]above)(?:[ ]is|[ ]are|['’]s)
    [ ](?:every|all\b|the[ ](?:complete|full))
    | let[ ]me[ ]know[ ]if[ ]you | would[ ]you[ ]like[ ]me""",
    re.VERBOSE | re.IGNORECASE,
)


def read(text: str) -> Reading:
    reading = Reading(Format.LIST)
    reading.add(*entries(text))
    if any(entry.date for entry in reading.entries):
        reading.note(_("If an assistant wrote this list, it may have made up facts or dates."))
    return reading


def entries(text: str) -> list[Entry]:
    check_size(characters=len(text), lines=text.count("\n"))
    lines, inside = text.split("\n"), tabular.unfenced(text).split("\n")
    found: list[tuple[Entry, bool]] = []
    section, open_entry = "", None
    for number, (raw, kept) in enumerate(zip(lines, inside, strict=True), 1):
        words = " ".join(raw.replace("\u200b", "").split())
        if not words or RULE.fullmatch(words) or tabular.FENCE.fullmatch(raw):
            open_entry = None
        elif kept and (title := _heading(words)) is not None:
            section, open_entry = title, None
        elif open_entry and _continues(*open_entry, raw):
            open_entry[0].text = extended(open_entry[0].text, f" {words}")
        else:
            entry, marked = _entry(line(number), words, section)
            if not kept or (not marked and LABEL.fullmatch(words.rstrip("."))):
                entry.skipped = _remark()
            found.append((entry, marked))
            open_entry = None if entry.skipped else (entry, marked)
    _skip_remarks([each for each in found if not each[0].skipped])
    return [entry for entry, _marked in found]


def _remark() -> str:
    return _("This is a label or a remark, and not a memory.")


def _heading(words: str) -> str | None:
    mark = MARK.match(words)
    bare = words[mark.end() if mark else 0 :].strip("*: ")
    if bare.casefold() in SECTIONS:
        return bare
    found = HEADING.fullmatch(words)
    return found[found.lastindex or 0].strip("*: ")[:80] if found else None


def _continues(entry: Entry, marked: bool, raw: str) -> bool:
    """Return whether a line is the rest of the one above, which was wrapped."""
    words = raw.strip()
    if MARK.match(words) or BRACKETED.match(words) or BARE_DATE.match(words):
        return False
    unfinished = not entry.text.endswith((".", "!", "?"))
    wrapped = unfinished and words[0].islower() and not entry.text[:1].islower()
    return wrapped or (marked and raw[0].isspace())


def _entry(place: str, words: str, section: str) -> tuple[Entry, bool]:
    """Return the line's entry, and whether it has a number, a bullet or a date."""
    mark = MARK.match(words)
    entry = Entry(
        place=place,
        text=words[mark.end() if mark else 0 :],
        kind=Kind.PREFERENCE if PREFERENCES.search(section) else Kind.FACT,
        metadata={"section": section} if section else {},
    )
    dated = BRACKETED.match(entry.text) or BARE_DATE.match(entry.text)
    if dated and _means_a_date(dated[1]):
        entry.text = entry.text[dated.end() :]
        entry.date = None if dates.is_unknown(dated[1]) else dated[1]
        return entry, True
    return entry, bool(mark)


def _means_a_date(text: str) -> bool:
    """Tell a date, even a wrong one, from a tag such as [work], which is part of the text."""
    with suppress(Invalid):
        dates.parse(text)
        return True
    return bool(re.fullmatch(r"[\d\s./:-]{6,}", text))


def _skip_remarks(found: list[tuple[Entry, bool]]) -> None:
    """Skip what an assistant says before and after its list."""
    marked = [at for at, (_entry, mark) in enumerate(found) if mark]
    listed = len(marked) > len(found) / 2
    for at, (entry, mark) in enumerate(found):
        outside = listed and not marked[0] <= at <= marked[-1]
        opens = at == 0 and OPENING.fullmatch(entry.text)
        closes = at >= len(found) - 2 and CLOSING.match(entry.text)
        if not mark and (outside or opens or closes):
            entry.skipped = _remark()
