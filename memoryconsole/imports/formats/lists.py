"""A list that was copied from an assistant's settings, or that an assistant wrote on request."""

import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress

from django.utils.translation import gettext as _

from memoryconsole.gate.vocabulary import Kind
from memoryconsole.imports import dates
from memoryconsole.imports.entries import Entry, Format, Reading, check_size, line
from memoryconsole.imports.formats import markdown
from memoryconsole.lib import tabular
from memoryconsole.lib.errors import Invalid

BULLET = re.compile(r"^(?:[•・●]\s*|[·–—]\s+)")
# What word processors give the second and third levels.
INNER_BULLET = re.compile(r"^[◦○▪■]\s*")
QUOTED = re.compile(r"^>(?: |$)")
TABBED_DATE = re.compile(r"^([\d./-]{6,10}) *\t")
BRACKETED = re.compile(r"\**[\[【]([^\]】]{0,60})[\]】](?!\()\**\s*(?:[-–—.:：](?!\d))?\s*")
BARE_DATE = re.compile(r"(\d{1,4}[./-]\d\d?[./-]\d{2,4})\s*(?:[-–—:：](?!\d))\s*")
RULE = re.compile(r"[-=_*~—–─ ]+|[-•]")
# The headings of Claude's prompt for other assistants.
PREFERENCES = {"instructions", "preferences"}
# What comes along when ChatGPT's settings are copied, or a heading that lost its markup.
LABELS = {"manage memories", "delete all", *markdown.STANDARD_HEADINGS}


def read(text: str) -> Reading:
    reading = Reading(Format.LIST)
    for entry in entries(text):
        reading.add(entry)
    if any(entry.date for entry in reading.entries):
        reading.note(_("If an assistant wrote this list, it may have made up facts or dates."))
    if any(entry.left_out for entry in reading.entries):
        reading.note(
            _("Labels, and lines outside the code block, are left out unless you put them back.")
        )
    return reading


def entries(text: str) -> Iterator[Entry]:
    check_size(characters=len(text), lines=text.count("\n"))
    source, outside = _as_markdown(text)
    label = ""
    for block in markdown.lines(source, lambda text: bool(_leading_date(text))):
        is_label = block.text.casefold() in LABELS
        label = block.text if is_label else label
        sections = {each.casefold() for each in block.context or [label]}
        dated = _leading_date(block.text)
        words = block.text[dated.end() if dated else 0 :]
        yield Entry(
            place=line(block.line),
            text=words and markdown.in_context(words, block.context),
            kind=Kind.PREFERENCE if sections & PREFERENCES else Kind.FACT,
            metadata=dict(block.metadata),
            date=dated[1] if dated and not dates.is_unknown(dated[1]) else None,
            left_out=is_label or block.line in outside,
        )


def _as_markdown(text: str) -> tuple[str, set[int]]:
    """Return the text as Markdown, and the lines outside the code block if that holds the list."""
    lines: list[str] = []
    inside: set[int] = set()
    outside: set[int] = set()
    above, in_block, in_snippet = "", False, False
    plain = text.replace("\u200b", "").replace("\xa0", " ")
    for number, raw in enumerate(textwrap.dedent(plain).split("\n"), 1):
        is_fence = bool(tabular.FENCE.fullmatch(raw.strip()))
        if in_snippet or (is_fence and not in_block and _takes_a_snippet(above, raw)):
            in_snippet ^= is_fence
            lines.append(f"    {raw}")
        elif is_fence:
            in_block = not in_block
            lines.append("***")
        else:
            lines.append(_tidied(raw))
            if raw.strip():
                (inside if in_block else outside).add(number)
        above = lines[-1].strip() or above
    return "\n".join(lines), outside if len(inside) >= len(outside) else set()


def _takes_a_snippet(above: str, fence: str) -> bool:
    """Return whether a code block is part of the entry above it, and not around the list."""
    is_entry = markdown.MARKER.match(above) or _leading_date(above)
    return bool(is_entry) and (above.endswith(":") or fence.startswith(("  ", "\t")))


def _tidied(raw: str) -> str:
    raw = TABBED_DATE.sub(r"\1 - ", QUOTED.sub("", raw)).expandtabs(4)
    words, indent = " ".join(raw.split()), " " * (len(raw) - len(raw.lstrip()))
    if RULE.fullmatch(words):
        return "***"
    return indent + INNER_BULLET.sub("  - ", BULLET.sub("- ", words))


def _leading_date(text: str) -> re.Match[str] | None:
    found = BRACKETED.match(text) or BARE_DATE.match(text)
    return found if found and _means_a_date(found[1]) else None


def _means_a_date(text: str) -> bool:
    """Tell a date, even a wrong one, from a tag such as [work] or [45210], which is text."""
    if text.isdecimal() and len(text) not in (4, 8):
        return False
    with suppress(Invalid):
        dates.parse(text)
        return True
    return bool(re.fullmatch(r"[\d\s./:-]{6,}", text))
