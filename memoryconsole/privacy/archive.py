"""Writes an export's ZIP, in flat memory and never to a file. docs/formats.md has the format."""

import io
import json
import zipfile
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from itertools import islice
from typing import Any, TextIO

from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection
from django.db.models import BigIntegerField, F, Func, OuterRef, Q, QuerySet, Subquery
from django.db.models.expressions import RawSQL
from django.template.loader import get_template, render_to_string
from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from pgvector.django import HalfVectorField

from memoryconsole.catalogue.registry import Table, tables
from memoryconsole.gate.vocabulary import Kind, SourceType, Topic
from memoryconsole.lib import spreadsheets
from memoryconsole.memories import visibility
from memoryconsole.memories.models import Memory, Revision, Status
from memoryconsole.privacy import disclosure, information
from memoryconsole.privacy.disclosure import Disclosure
from memoryconsole.privacy.models import Export, Finding, Part
from memoryconsole.tenants.models import Subject
from memoryconsole.threads.models import Attachment, Message

TYPE = "memoryconsole.export"
FORMAT = 1
PART_BYTES = 1024 * 1024
CHUNK = 1000
# An attachment may be megabytes.
CHUNK_WITH_FILES = 4
# As decimals, vectors would be most of the ZIP. This is their big-endian 16-bit floats in base64.
VECTOR = "replace(encode(substr(halfvec_send(shown_{0}), 5), 'base64'), chr(10), '') AS {0}"
PLAIN = 'shown_{0} AS "{0}"'
# Article 20 covers what the person gave or was seen to do, and not what was inferred.
PROVIDED = (SourceType.CONSOLE, SourceType.USER, SourceType.SYSTEM, SourceType.IMPORT)

Row = dict[str, Any]
Query = tuple[str, Sequence[Any]]


class _Parts(io.RawIOBase):
    def __init__(self, export: Export) -> None:
        self.export, self.count, self.size = export, 0, 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        Part.objects.create(export=self.export, number=self.count, data=bytes(data))
        self.count, self.size = self.count + 1, self.size + len(data)
        return len(data)


def write(export: Export) -> int:
    """Store the ZIP as the export's parts, and return its size."""
    shown, parts = Disclosure(export), _Parts(export)
    records = {table.name: _records(shown, table) for table in disclosure.exported()}
    listed = {"memories": _memories(shown), "messages": _messages(shown)}
    marks, parameters = shown.marks().query.sql_with_params()
    as_lists = [_as_json(rows) for rows in listed.values()]
    mentions = shown.rows(tables[Finding._meta.db_table]).filter(export=export)
    # In the order in which they are read below.
    results = _read_together(
        (f"SELECT array_agg(row_mark)::text FROM ({marks}) _marks", parameters),
        mentions.values("released").query.sql_with_params(),
        *records.values(),
        *as_lists * 3,
        chunk=CHUNK_WITH_FILES if shown.rows(tables[Attachment._meta.db_table]).exists() else CHUNK,
    )
    with (
        closing(results),
        io.BufferedWriter(parts, PART_BYTES) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        [held] = next(results)
        released, counts = list(next(results)), {}
        for name in records:
            with _text(archive, f"records/{name}.json") as file:
                counts[name] = _write_list(file, next(results))
        for name in listed:
            with _text(archive, f"{name}.json") as file:
                _write_list(file, next(results))
        for name, rows in listed.items():
            with _text(archive, f"{name}.csv") as file:
                header = rows.query.selected or ()
                spreadsheets.write(file, list(header), map(_cells, next(results)))
        summary = _summary(export, released, counts)
        with _text(archive, "export.json") as file:
            json.dump(summary, file, cls=DjangoJSONEncoder, ensure_ascii=False, indent=2)
        with _text(archive, "report.html") as file:
            file.writelines(_report(summary, results))
    export.parts.filter(number=0).update(marks=RawSQL("%s::bigint[]", [held]))
    return parts.size


def is_current(export: Export) -> bool:
    """Return whether all the text in the ZIP may still be exported. Newer text is ignored."""
    shown, first = Disclosure(export), export.parts.filter(number=0).exclude(marks=None)
    held = first.values(row_mark=Func("marks", function="unnest", output_field=BigIntegerField()))
    return first.exists() and not shown.awaits_purge() and not held.difference(shown.marks())[:1]


@contextmanager
def _text(archive: zipfile.ZipFile, name: str) -> Iterator[TextIO]:
    with io.TextIOWrapper(archive.open(name, "w", force_zip64=True), "utf-8", newline="") as file:
        yield file


def _write_list(file: TextIO, documents: Iterable[str]) -> int:
    count = 0
    file.write("[")
    for count, document in enumerate(documents, 1):
        file.write(f"{',' if count > 1 else ''}\n{document}")
    file.write("\n]\n")
    return count


def _read_together(*queries: Query, chunk: int) -> Generator[Iterator[str]]:
    """Yield each query's rows in turn. They run as one statement, and so see the same moment."""
    ended_by_null = (f"({sql}) UNION ALL SELECT NULL" for sql, _parameters in queries)
    parameters = [each for _sql, own in queries for each in own]
    with connection.chunked_cursor() as cursor:
        cursor.execute(" UNION ALL ".join(ended_by_null), parameters)
        chunks = iter(lambda: cursor.fetchmany(chunk), [])
        documents = (document for rows in chunks for (document,) in rows)
        for _query in queries:
            yield iter(documents.__next__, None)


def _as_json(rows: QuerySet[Any, Any], columns: str = "*") -> Query:
    """Return SQL for the rows as JSON, which PostgreSQL writes several times faster than Python."""
    query, parameters = rows.query.sql_with_params()
    chosen = f"SELECT {columns} FROM ({query}) _all"
    return f"SELECT row_to_json(_row)::text FROM ({chosen}) _row", parameters


def _records(shown: Disclosure, table: Table) -> Query:
    columns = (
        (VECTOR if isinstance(field, HalfVectorField) else PLAIN).format(name)
        for name, field in disclosure.fields(table).items()
    )
    # An annotation cannot have a field's name.
    values = {f"shown_{name}": value for name, value in shown.values(table).items()}
    return _as_json(shown.rows(table).values(**values), ", ".join(columns))


def _memories(shown: Disclosure) -> QuerySet[Revision, Any]:
    """Return one row for each version of their memories."""
    memory = visibility.with_status(Memory.objects.filter(id=OuterRef("memory")))
    shown_rows: QuerySet[Revision] = shown.rows(tables[Revision._meta.db_table])
    revisions = shown_rows.annotate(current=Q(memory__revision=F("id")))
    return revisions.order_by("memory__created_at", "memory", "-current", "-number").values(
        "memory_id",
        "number",
        "content",
        "kind",
        "created_at",
        "metadata",
        "current",
        status=Subquery(memory.values_list(F("status"))),
        deleted_at=F("memory__hidden_at"),
        scope=F("memory__scope__name"),
        path=F("memory__path"),
        expires_at=F("memory__expires_at"),
        source_type=F("source__type"),
        source_ref=F("source__ref"),
        quote=F("source__quote"),
        writer=F("agent__name"),
        provided=Q(source__type__in=PROVIDED),
        pinned=F("memory__pinned"),
    )


def _messages(shown: Disclosure) -> QuerySet[Message, Any]:
    messages = shown.rows(tables[Message._meta.db_table])
    return messages.order_by("thread__created_at", "thread", "position").values(
        "position",
        "role",
        "name",
        "content",
        "at",
        "metadata",
        "item",
        conversation=F("thread__external_id"),
    )


def _cells(document: str) -> Iterable[Any]:
    cells = json.loads(document).values()
    return (json.dumps(c, ensure_ascii=False) if isinstance(c, dict) else c for c in cells)


def _summary(export: Export, released: list[str], counts: dict[str, int]) -> Row:
    # Read after the marks were, so that any change in between makes the ZIP out of date.
    subject, decisions = Subject.objects.get(id=export.subject_id), export.findings.all()
    return {
        "type": TYPE,
        "format": FORMAT,
        "id": export.id,
        "created_at": timezone.now(),
        "subject": {
            "id": subject.external_id,
            "former_ids": list(subject.former_ids.values_list("external_id", flat=True)),
            "name": subject.name,
            "emails": subject.emails,
            "aliases": subject.aliases,
            "topics": subject.topics,
        },
        "information": information.about(export.tenant, subject),
        "mentions": {
            "released": released,
            "withheld": decisions.filter(decision=Finding.Decision.WITHHELD).count(),
            "waiting": decisions.filter(decision="").count(),
        },
        "records": counts,
    }


def _report(summary: Row, results: Iterator[Iterator[str]]) -> Iterator[str]:
    """Yield the report in pieces, with each long list in place of a comment in the template."""
    topics = [Topic(each).label for each in summary["subject"]["topics"]]
    rest: str = render_to_string("export/report.html", summary | {"topics": topics})
    for name, describe in (("memories", _about_memory), ("messages", _about_message)):
        before, _mark, rest = rest.partition(f"<!-- {name} -->")
        yield before
        template, remaining = get_template(f"export/{name}.html"), map(json.loads, next(results))
        while chunk := list(islice(remaining, CHUNK)):
            yield template.render({"rows": [row | {"about": describe(row)} for row in chunk]})
    yield rest


def _about_memory(row: Row) -> str:
    """Return a memory's caption. A template would take several times as long over each row."""
    words = _words(get_language())
    standing = words["deleted" if row["deleted_at"] else row["status"]]
    parts = [
        _minute(row["created_at"]),
        f"{words[row['kind']]}, {standing}" if row["current"] else words["version"] % row,
        words["pinned"] if row["current"] and row["pinned"] else "",
        row["scope"],
        row["path"],
        f"{row['source_type']} {row['source_ref']}".strip(),
        row["writer"],
        row["quote"] and f"“{row['quote']}”",
    ]
    return " · ".join(filter(None, parts))


def _about_message(row: Row) -> str:
    role = _words(get_language()).get(row["role"], row["role"])
    return " · ".join(filter(None, [_minute(row["at"]), role, row["name"]]))


@cache
def _words(language: str) -> dict[str, str]:
    """Return the captions' words in the active language, which is named for the cache."""
    return {name: str(label) for name, label in [*Kind.choices, *Status.choices]} | {
        "deleted": _("Deleted"),
        "pinned": _("Pinned"),
        "version": _("Version %(number)s"),
        "user": _("You"),
        "assistant": _("An assistant"),
        "tool": _("A tool"),
    }


def _minute(iso: str) -> str:
    return iso[:16].replace("T", " ")
