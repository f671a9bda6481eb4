from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from memoryconsole.evaluation.upload import upload
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.management.base import ENCODING_HINT, TenantCommand, add_encoding


class Command(TenantCommand):
    help = "Add evaluation cases from a file. Bad rows are listed and fail it; the rest go in."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=Path, help="CSV or JSON Lines")
        add_encoding(parser)

    def handle(self, *args: Any, **options: Any) -> str:
        self.stdout.write(super().handle(*args, **options))
        if self.problems:
            lines = (f"line {line}: {problem}" for line, problem in self.problems)
            raise CommandError("\n".join(["These rows were left out.", *lines]))
        return ""

    def act(self, actor: Actor, options: dict[str, Any]) -> str:
        try:
            with options["file"].open("rb") as file:
                data = file.read(limits.CASE_FILE_BYTES + 1)
        except OSError as error:
            raise CommandError(f"Cannot read {options['file']}: {error.strerror}.") from error
        try:
            done = upload(actor, data, options["encoding"])
        except Invalid as problem:
            if problem.field == "encoding":
                raise CommandError(f"{problem.detail} {ENCODING_HINT}") from None
            raise
        self.problems = done.problems
        ignored = ", ".join(done.ignored_columns)
        return f"New cases: {done.made}. Rows that joined a case: {done.joined}." + (
            f" Columns ignored: {ignored}." if ignored else ""
        )
