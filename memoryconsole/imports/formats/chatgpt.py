"""The traces of memory in the conversations of ChatGPT's export. It has no list of memories."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from memoryconsole.imports.entries import Entry, Format, Options, Reading, check_size
from memoryconsole.imports.formats import lists
from memoryconsole.imports.formats.records import Fields, Placed, row_at
from memoryconsole.lib.errors import Invalid

# Before each dated entry of a snapshot.
BEFORE_ENTRY = re.compile(r"\n(?=\d+\. \[)")
NUMBER = re.compile(r"^\d+\. ")
# How ChatGPT tells its memory tool to forget.
FORGET = re.compile(r"(?:please )?(?:forget|remove|delete)\b", re.IGNORECASE)


class _Seen:
    """What has been read. Each conversation may repeat the whole list."""

    def __init__(self) -> None:
        self._entries: dict[str, list[Entry]] = {}
        self._length = 0

    def entries(self, text: str) -> list[Entry]:
        if text not in self._entries:
            self.count(text)
            self._entries[text] = list(lists.entries(text))
        return self._entries[text]

    def count(self, text: str) -> None:
        self._length += len(text)
        check_size(characters=self._length)


def recognises(values: Sequence[Placed]) -> bool:
    return any("mapping" in Fields.of(value) for _place, value in values)


def read(values: Iterable[Placed], options: Options) -> Reading:
    reading = Reading(Format.CHATGPT, needs_review=True)
    reading.note(
        _("These are traces from old conversations. Some may since have been changed or deleted.")
    )
    seen = _Seen()
    earliest: dict[str, tuple[float, Entry]] = {}
    for number, (_place, conversation) in enumerate(values, 1):
        place = _("conversation %d") % number
        with row_at(reading, place):
            for at, message in _messages(Fields(conversation)):
                for entry in _traces(reading, message, seen):
                    if entry.text not in earliest or 0 < at < earliest[entry.text][0]:
                        dated = replace(entry, place=place, date=entry.date or at or None)
                        earliest[entry.text] = at, dated
            check_size(rows=len(earliest))
    if not earliest:
        raise Invalid(
            _(
                "These conversations hold no saved memories. In ChatGPT, open Settings, "
                "Personalization, Manage memories, and paste that list here instead."
            )
        )
    reading.add(*(entry for _at, entry in earliest.values()))
    return reading


def _messages(conversation: Fields) -> Iterator[tuple[float, dict[str, Any]]]:
    for node in conversation.json_object("mapping").values():
        # Plain lookups, since an export has millions of these.
        if isinstance(node, dict) and isinstance(message := node.get("message"), dict):
            at = message.get("create_time") or conversation.get("create_time")
            yield at if isinstance(at, int | float) else 0, message


def _traces(reading: Reading, message: dict[str, Any], seen: _Seen) -> Iterator[Entry]:
    if not isinstance(content := message.get("content"), dict):
        return
    if content.get("content_type") == "user_editable_context":
        reading.note(_("Custom instructions are not memories, and are left out."))
    if content.get("model_set_context"):
        for each in BEFORE_ENTRY.split(Fields(content).text("model_set_context")):
            # Its number changes as others are deleted.
            yield from seen.entries(NUMBER.sub("1. ", each.strip()))
    if message.get("recipient") == "bio":
        for part in Fields(content).each("parts"):
            if isinstance(part, str) and (text := part.strip()):
                seen.count(text)
                if forgets := bool(FORGET.match(text)):
                    reading.note(_("Requests to forget are left out unless you put them back."))
                yield Entry(place="", text=text, left_out=forgets)
