from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from memoryconsole.tenants import links, members
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.management.base import TenantCommand, subject_id
from memoryconsole.tenants.models import Role


class Command(TenantCommand):
    help = "Give someone a login and print a one-time sign-in link. Run it again for a new link."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("email")
        parser.add_argument("--name", default="")
        parser.add_argument("--role", action="append", choices=Role.values, help="repeatable")
        parser.add_argument("--subject", type=subject_id, help="whose memory is theirs")

    def act(self, actor: Actor, options: dict[str, Any]) -> str:
        member = members.save_member(
            actor,
            options["email"],
            name=options["name"],
            roles=options["role"] or (),
            subject=options["subject"] or "",
        )
        if members.is_shared(member.user, actor.tenant):
            self.stderr.write(
                "This login also opens another tenant, whose admin may have set it up. "
                "Whoever holds it can now open this one too."
            )
        base: str = settings.PUBLIC_URL or settings.HOME.url
        query = "" if member.user.has_usable_password() else f"?{links.FIRST}"
        return base + links.create_member_link(actor, member)[1] + query
