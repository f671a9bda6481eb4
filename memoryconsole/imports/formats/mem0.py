"""What `get_all` returns, from Mem0's platform or from its library."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from memoryconsole.imports.entries import Entry, Format, Options, Reading
from memoryconsole.imports.formats import table
from memoryconsole.imports.formats.records import Fields, Placed, read_each, sample, unwrapped

# Any of these beside `memory` tells it from a plain file.
MARKS = {"hash", "categories", "agent_id", "app_id", "run_id", "session_id", "replaced_by"}
LIBRARY_DEFAULT = 20


def recognises(values: Sequence[Placed]) -> bool:
    rows = sample(values, "results")
    wrapped = "results" in Fields.of(values[0][1])
    return any({"id", "memory"} <= row.keys() and (wrapped or MARKS & row.keys()) for row in rows)


def read(values: Sequence[Placed], options: Options) -> Reading:
    reading = read_each(Reading(Format.MEM0), unwrapped(values, "results"), _entry)
    last, rows = Fields.of(values[-1][1]), len(reading.entries)
    count = last.get("count")
    if last.first("next") or (type(count) is int and count > rows):
        reading.note(_("This is one page of several. Import the other pages too."))
    elif count is None and rows == LIBRARY_DEFAULT:
        reading.note(
            _("It has exactly 20 rows, which is where get_all stops unless given a larger top_k.")
        )
    if last.first("relations"):
        reading.note(_("Its graph relations are not imported."))
    return reading


def _entry(place: str, row: Fields) -> Entry:
    categories = row.first("categories")
    if isinstance(categories, str):  # in CSV
        categories = [name for each in categories.split(",") if (name := each.strip(" []\"'"))]
    own = {
        "agent_id": row.text("agent_id"),
        "app_id": row.text("app_id"),
        "run_id": row.text("run_id", "session_id"),
        "categories": categories,
    }
    own = {name: value for name, value in own.items() if value}
    subject = row.text(*table.SUBJECT)
    return Entry(
        place=place,
        text=row.text("memory"),
        id=row.text("id"),
        subject=subject,
        scope=f"agent:{own['agent_id']}" if "agent_id" in own and not subject else "",
        metadata=row.json_object("metadata") | ({"mem0": own} if own else {}),
        date=row.first("updated_at", "created_at"),
        expiry=row.first("expiration_date"),
        skipped=_("Mem0 had replaced it.") if row.first("replaced_by") else "",
    )
