"""The knowledge graph of MCP's reference memory server: its file, or what `read_graph` returns."""

from collections.abc import Iterator, Sequence

from django.utils.translation import gettext as _

from memoryconsole.imports.entries import Entry, Format, Options, Reading, check_size
from memoryconsole.imports.formats.records import Fields, Placed, row_at, sample, unwrapped
from memoryconsole.lib.errors import Invalid

PARTS = ("entities", "relations")
RELATION = ("relation_type", "relationtype")


def recognises(values: Sequence[Placed]) -> bool:
    rows = (row.keys() for row in sample(values, *PARTS))
    return any({"name", "observations"} <= row or row & set(RELATION) for row in rows)


def read(values: Sequence[Placed], options: Options) -> Reading:
    reading = Reading(Format.MCP)
    reading.note(_("A graph has no owner, and is often about other people too. Check the rows."))
    for place, record in unwrapped(values, *PARTS):
        with row_at(reading, place):
            reading.add(*_entries(place, Fields(record)))
    return reading


def _entries(place: str, row: Fields) -> Iterator[Entry]:
    if relation := row.text(*RELATION):
        if not row.text("from") or not row.text("to"):
            raise Invalid(_("A relation needs both from and to."))
        yield Entry(place=place, text=_words(f"{row.text('from')} {relation} {row.text('to')}"))
        return
    if not (name := row.text("name")):
        raise Invalid(_("This is neither an entity nor a relation."))
    if not (observations := row.each("observations")):
        yield Entry(place=place, text=_words(name), skipped=_("It has no observations."))
    check_size(rows=len(observations), characters=len(name) * len(observations))
    about = {"entity": name, "entity_type": row.text("entity_type", "entitytype")}
    for each in observations:
        if isinstance(each, str) and each.strip():
            yield Entry(place=place, text=f"{_words(name)}: {each.strip()}", metadata=about)
        else:
            yield Entry(place=place, fault=_("An observation must be text."))


def _words(name: str) -> str:
    return name.replace("_", " ")
