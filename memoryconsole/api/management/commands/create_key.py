from datetime import timedelta
from typing import Any

from django.core.management import CommandError, CommandParser
from django.utils import timezone

from memoryconsole.gate.vocabulary import DECLARABLE
from memoryconsole.tenants import keys
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.management.base import TenantCommand, subject_id

LONGEST_DAYS = 36_500


class Command(TenantCommand):
    help = "Make a key for an agent and print it. It cannot be shown again."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--agent", required=True, help="its name; people see this")
        parser.add_argument("--can", required=True, help="any of read,write,link,privacy")
        parser.add_argument("--subject", type=subject_id, help="limit it to this one subject")
        parser.add_argument(
            "--scope", action="append", help="also grant a scope, or all of a type: project:*"
        )
        parser.add_argument(
            "--shared-only",
            action="store_true",
            help="limit it to the shared scopes named by --scope, so that it reaches no person",
        )
        parser.add_argument(
            "--source",
            action="append",
            choices=[each.value for each in DECLARABLE],
            help="limit the source types that it may declare",
        )
        parser.add_argument("--days", type=float, help="expire it after this many days")
        parser.add_argument(
            "--ask-person",
            action="store_true",
            help="hold a model's writes for the person's yes, unless the host names their thread",
        )

    def act(self, actor: Actor, options: dict[str, Any]) -> str:
        days = options["days"]
        if days is not None and not 0 < days <= LONGEST_DAYS:
            raise CommandError(f"--days must be above 0 and at most {LONGEST_DAYS}.")
        return keys.create_key(
            actor,
            agent_name=options["agent"],
            permissions=[each.strip() for each in options["can"].split(",")],
            subject=options["subject"] or "",
            shared_only=options["shared_only"],
            scope_names=options["scope"] or (),
            source_types=options["source"] or (),
            expires_at=timezone.now() + timedelta(days=days) if days else None,
            asks_person=options["ask_person"],
        )[1]
