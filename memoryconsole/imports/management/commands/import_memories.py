from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from memoryconsole.imports import files, imports
from memoryconsole.imports.entries import DateOrder, Format, Options
from memoryconsole.imports.management import steps
from memoryconsole.imports.models import Result, Row
from memoryconsole.lib.errors import Problem
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.management.base import (
    ENCODING_HINT,
    TenantCommand,
    add_encoding,
    subject_id,
)

UNEVENTFUL = (Result.STORED, Result.DUPLICATE)
HINTS = {
    "subject": "Give --subject ID, --subject-column NAME or --scope NAME.",
    "text_column": "Give --text-column NAME.",
    "subject_label": "Give --subject-label N.",
    "dates": "Give --dates dmy or --dates mdy.",
    "encoding": ENCODING_HINT,
    "reviewed": "See them with --preview, and then give --reviewed.",
}


class Command(TenantCommand):
    help = "Import memories from a file or folder. Bad rows are listed and fail it; the rest go in."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("path", type=Path, help="a file, a ZIP or a Claude Code memory folder")
        add("--preview", action="store_true", help="say what would happen, and store nothing")
        add("--subject", type=subject_id, help="whose they are; of several people's, only theirs")
        add("--text-column", metavar="NAME", help="the column that holds the text")
        add("--subject-column", metavar="NAME", help="the column that names the person; - for none")
        add("--date-column", metavar="NAME", help="the column that holds the date; - for none")
        add(
            "--subject-label",
            type=int,
            choices=range(100),
            metavar="N",
            help="which label of a LangGraph namespace names the person, from 1; 0 for none",
        )
        add("--documents", action="store_true", help="keep every LangGraph item as a document")
        add("--scope", help="such as team:support; with no subject, the memories are shared")
        add("--format", choices=Format.values, help="by default, worked out from the content")
        add("--dates", choices=DateOrder.values, help="how to read a date such as 01/02/2025")
        add_encoding(parser)
        add("--reviewed", action="store_true", help="you have checked rows that call for it")

    def handle(self, *args: Any, **options: Any) -> str:
        super().handle(*args, **options)
        preview = options["preview"]
        try:
            steps.finish(self, self.upload)
            with tenant_scope(self.upload.tenant_id):
                faults = self.report(preview=preview)
        finally:
            if preview:
                with tenant_scope(self.upload.tenant_id):
                    imports.discard(self.actor, self.upload.id)
        if faults:
            lead = "These rows would be left out." if preview else "These rows were left out."
            raise CommandError("\n".join([lead, *faults]))
        return ""

    def act(self, actor: Actor, options: dict[str, Any]) -> str:
        names = (each.name for each in fields(Options) if options.get(each.name) is not None)
        given = Options(**{name: options[name] for name in names})
        try:
            upload = imports.upload_files(actor, files.on_disk(options["path"]), given)
            if not options["preview"]:
                upload = imports.start(actor, upload.id, reviewed=options["reviewed"])
        except OSError as error:
            raise CommandError(f"Cannot read {error.filename}: {error.strerror}.") from error
        except Problem as problem:
            hint = HINTS.get(problem.field)
            said = f"{problem.detail} {hint}" if hint else str(problem)
            raise CommandError(_printable(said)) from None
        self.actor, self.upload = actor, upload
        return ""

    def report(self, *, preview: bool) -> list[str]:
        """Print what became of the rows, and return the faults."""
        upload, say = imports.get_import(self.actor, self.upload.id), self.stdout.write
        rows = list(imports.rows_of(upload))
        say(f"Read as: {upload.get_format_display()}.")
        for note in upload.notes:
            say(_printable(note))
        for row in rows:
            if row.result != Result.INVALID and (preview or _is_notable(row)):
                say(_describe(row))
        say(" ".join(f"{each.label}: {n:,}." for each, n in imports.counts(upload).items()))
        if preview:
            imports.record_read(self.actor, upload, rows)
            say("This was a preview. Nothing was stored.")
        elif upload.traces.exists():
            say(f"To undo it: memoryconsole undo_import {self.actor.tenant.slug} {upload.id}")
        faulty = (row for row in rows if row.result == Result.INVALID)
        return [_printable(f"{row.place}: {row.note}") for row in faulty]


def _is_notable(row: Row) -> bool:
    return row.shown_result not in UNEVENTFUL or bool(row.removed or row.reasons)


def _describe(row: Row) -> str:
    about = [
        row.subject and row.subject.external_id,
        *(row.details.get(name) for name in ("scope", "kind", "key", "path")),
        row.observed_at and row.observed_at.isoformat(timespec="seconds"),
        row.expires_at and f"until {row.expires_at.isoformat(timespec='seconds')}",
    ]
    lines = [f"{row.place}: {row.shown_result.label}. {row.explanation}".strip()]
    if row.content:
        lines.append(f"    [{', '.join(map(str, filter(None, about)))}] {row.content}")
    return "\n".join(map(_printable, lines))


def _printable(text: str) -> str:
    """Escape control characters, so that a file's text cannot steer the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
