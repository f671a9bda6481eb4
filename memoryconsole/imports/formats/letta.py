"""Letta's memory blocks, by themselves or in an agent file. Each becomes a document."""

from collections import Counter
from collections.abc import Sequence

from django.utils.translation import gettext as _

from memoryconsole.imports.entries import Entry, Format, Options, Reading
from memoryconsole.imports.formats.records import Fields, Placed, read_each, sample, unwrapped

# The second is an older agent file's.
BLOCKS = ("blocks", "core_memory")


def recognises(values: Sequence[Placed]) -> bool:
    if {"agents", "blocks"} <= Fields.of(values[0][1]).keys():
        return True
    rows = sample(values, *BLOCKS)
    return any(
        "value" in row and ("label" in row or str(row.get("id")).startswith("block-"))
        for row in rows
    )


def read(values: Sequence[Placed], options: Options) -> Reading:
    reading = read_each(Reading(Format.LETTA), unwrapped(values, *BLOCKS), _entry)
    if any(name in Fields.of(value) for _place, value in values for name in BLOCKS):
        reading.note(_("Only its blocks are imported. An agent file holds no archival memory."))
    paths = Counter(entry.path for entry in reading.entries if entry.path)
    for number, entry in enumerate(reading.entries, 1):
        if paths[entry.path] > 1:
            entry.path += f"-{entry.id or number}"
            if entry.about == "person":
                reading.needs_review = True
                reading.note(_("Several blocks are labelled human. Check that all are one person."))
    return reading


def _entry(place: str, block: Fields) -> Entry:
    label, description = block.text("label", "id"), block.text("description")
    entry = Entry(
        place=place,
        text=block.text("value"),
        id=block.text("id"),
        path=f"/letta/{label.strip('/') or 'block'}",
        metadata=block.json_object("metadata")
        | ({"description": description} if description else {}),
        date=block.first("updated_at", "created_at"),
        skipped="" if block.text("value") else _("It is empty."),
    )
    if (role := label.casefold().rpartition("/")[2]) in ("human", "persona"):
        entry.about = "person" if role == "human" else "agent"
    return entry
