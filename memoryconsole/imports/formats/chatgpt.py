"""The traces of memory in the conversations of ChatGPT's export. It has no list of memories."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from django.utils.translation import gettext as _

from memoryconsole.imports.entries import Entry, Format, Options, Reading
from memoryconsole.imports.formats import lists
from memoryconsole.imports.formats.records import Fields, Placed, row_at
from memoryconsole.lib.errors import Invalid

FORGET = re.compile(r"(?:please )?(?:forget|remove|delete)\b", re.IGNORECASE)


def recognises(values: Sequence[Placed]) -> bool:
    return any("mapping" in Fields.of(value) for _place, value in values)


def read(values: Sequence[Placed], options: Options) -> Reading:
    reading = Reading(Format.CHATGPT, needs_review=True)
    reading.note(
        _("These are traces from old conversations. Some may since have been changed or deleted.")
    )
    # Each conversation may repeat the whole list.
    snapshots: set[str] = set()
    earliest: dict[str, tuple[float, Entry]] = {}
    for number, (_place, conversation) in enumerate(values, 1):
        place = _("conversation %d") % number
        with row_at(reading, place):
            for at, message in _messages(Fields(conversation)):
                for entry in _traces(reading, message, snapshots):
                    if entry.text not in earliest or 0 < at < earliest[entry.text][0]:
                        dated = replace(entry, place=place, date=entry.date or at or None)
                        earliest[entry.text] = at, dated
    if not earliest:
        raise Invalid(
            _(
                "These conversations hold no saved memories. In ChatGPT, open Settings, "
                "Personalization, Manage memories, and paste that list here instead."
            )
        )
    reading.add(*(entry for _at, entry in earliest.values()))
    return reading


def _messages(conversation: Fields) -> Iterator[tuple[float, Fields]]:
    for node in conversation.json_object("mapping").values():
        message = Fields.of(Fields.of(node).get("message"))
        at = message.get("create_time") or conversation.get("create_time")
        yield at if isinstance(at, int | float) else 0, message


def _traces(reading: Reading, message: Fields, snapshots: set[str]) -> Iterator[Entry]:
    content = Fields.of(message.get("content"))
    if content.get("content_type") == "user_editable_context":
        reading.note(_("Custom instructions are not memories, and are left out."))
    if (snapshot := content.text("model_set_context")) not in snapshots:
        snapshots.add(snapshot)
        yield from lists.entries(snapshot)
    if message.get("recipient") == "bio":
        for part in content.each("parts"):
            if isinstance(part, str) and (text := part.strip()):
                why = _("This asked ChatGPT to forget something.") if FORGET.match(text) else ""
                yield Entry(place="", text=text, skipped=why)
