"""A LangGraph store: its items as JSON, or the rows of its PostgreSQL table."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

from django.utils.translation import gettext as _

from memoryconsole.imports.entries import Entry, Format, Options, Reading
from memoryconsole.imports.formats.records import Fields, Placed, read_each, sample, unwrapped
from memoryconsole.lib.errors import Invalid

SEARCH_DEFAULT = 10


def is_header(names: Collection[str]) -> bool:
    return "key" in names and "value" in names and ("namespace" in names or "prefix" in names)


def recognises(values: Sequence[Placed]) -> bool:
    return any(map(is_header, sample(values, "items")))


def read(values: Sequence[Placed], options: Options) -> Reading:
    records = list(unwrapped(values, "items"))
    namespaces = [_labels(Fields.of(row)) for _place, row in records]
    if options.subject_label is None and not any(options.subject in n for n in namespaces):
        example = next(filter(None, namespaces), [])[:10]
        choices = (
            _("%(number)d for “%(label)s”") % {"number": number, "label": label[:40]}
            for number, label in enumerate(example, 1)
        )
        raise Invalid(
            _("Say which label of a namespace names the person: %s, or 0 for none.")
            % ", ".join(choices),
            field="subject_label",
        )
    reading = read_each(Reading(Format.LANGGRAPH), records, partial(_entry, options))
    if any(entry.text for entry in reading.entries):
        reading.note(
            _(
                "Items of plain text become ordinary memories. To go on reading them through "
                "LangGraph’s store, choose to keep every item as a document."
            )
        )
    if len(records) == SEARCH_DEFAULT and "score" in Fields.of(records[0][1]):
        reading.note(
            _("It has exactly 10 items, which is where search stops unless given a limit.")
        )
    return reading


def _labels(row: Fields) -> list[str]:
    namespace = row.first("namespace", "prefix")
    labels = namespace.strip().split(".") if isinstance(namespace, str) else namespace
    sound = isinstance(labels, list) and all(type(each) in (str, int) for each in labels)
    return [str(each) for each in labels] if sound else []


def _entry(options: Options, place: str, row: Fields) -> Entry:
    labels, key, value = _labels(row), row.text("key"), row.json_object("value")
    if not labels or not key:
        raise Invalid(_("An item needs a namespace and a key."))
    if isinstance(row.get("namespace"), list):  # not a cell, so any spaces are its own
        key = str(row["key"])
    position = options.subject_label
    if position is None:
        if options.subject not in labels:
            return Entry(place=place, skipped=_("Its namespace does not name this subject."))
        position = labels.index(options.subject) + 1
    if position > len(labels):
        raise Invalid(_("Its namespace has no label %d.") % position)
    subject = labels.pop(position - 1) if position else ""
    name = "/".join(each.replace("%", "%25").replace("/", "%2F") for each in [*labels, key])
    entry = Entry(
        place=place,
        id=name,
        subject=subject,
        date=row.first("updated_at", "created_at"),
        expiry=row.first("expires_at"),
    )
    content = value if options.documents else _content(value)
    if isinstance(content, str):
        entry.text = content
    elif content:
        entry.path, entry.value = f"/store/{name}", value
    else:
        entry.skipped = _("It is empty.")
    return entry


def _content(value: dict[str, Any]) -> Any:
    """Return the item's text if it is in one of LangMem's two shapes, or else its value."""
    fields = Fields(value)
    if fields.keys() == {"kind", "content"} and isinstance(fields["content"], dict):
        fields = Fields(fields["content"])
    text_alone = fields.keys() == {"content"} and isinstance(fields["content"], str | None)
    return fields["content"] if text_alone else value
