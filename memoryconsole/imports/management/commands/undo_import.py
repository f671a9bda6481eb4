import uuid
from typing import Any

from django.core.management import CommandParser

from memoryconsole.imports import imports, undoing
from memoryconsole.imports.management import steps
from memoryconsole.imports.models import Import
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.management.base import TenantCommand


class Command(TenantCommand):
    help = "Take back what an import added, and bring back what it replaced."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument("id", nargs="?", type=uuid.UUID, help="the import")
        which.add_argument("--list", action="store_true", help="list the imports, newest first")
        parser.add_argument(
            "--preview", action="store_true", help="say what would go, and change nothing"
        )

    def handle(self, *args: Any, **options: Any) -> str:
        self.undone: Import | None = None
        said = super().handle(*args, **options)
        if self.undone:
            steps.finish(self, self.undone)
        return said

    def act(self, actor: Actor, options: dict[str, Any]) -> str:
        if options["list"]:
            return "\n".join(
                f"{each.id}  {each.created_at:%Y-%m-%d %H:%M}  {each.format:11}  "
                f"{each.size:6,} rows  {each.state}"
                for each in imports.visible_to(actor)
            )
        effect = undoing.effect(imports.get_import(actor, options["id"]))
        if options["preview"]:
            return (
                f"Memories that would go: {effect.going:,}. That have another source, and would "
                f"stay: {effect.staying:,}. This was a preview. Nothing was changed."
            )
        self.undone = imports.undo(actor, options["id"])
        return (
            f"Undone. Memories removed: {effect.going:,}. "
            f"That have another source, and stay: {effect.staying:,}."
        )
