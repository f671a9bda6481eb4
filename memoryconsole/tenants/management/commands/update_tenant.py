from argparse import SUPPRESS, BooleanOptionalAction
from typing import Any

from django.core.management import CommandParser

from memoryconsole.tenants import personal_keys, setup, storage
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.management.base import (
    TenantCommand,
    add_branding,
    describe_storage,
    size_or_none,
)


class Command(TenantCommand):
    help = "Change a tenant's name, logo, way back, personal keys or storage limit."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_branding(parser)
        parser.add_argument(
            "--personal-keys",
            action=BooleanOptionalAction,
            help="let people connect assistants of their own; turning it off revokes their keys",
        )
        parser.add_argument(
            "--storage-limit",
            type=size_or_none,
            default=SUPPRESS,
            metavar="SIZE",
            help="refuse new writes past this size, such as 500MB or 1.5GB; `none` removes it",
        )

    def act(self, actor: Actor, options: dict[str, Any]) -> str:
        said = f"Updated tenant {actor.tenant.slug}."
        # First, because measuring is slow and what follows locks the tenant's row.
        if "storage_limit" in options:
            storage.set_limit(actor, options["storage_limit"])
            if actor.tenant.storage_limit is None:
                said += " It has no storage limit."
            else:
                said += f"\n{describe_storage(actor.tenant, actor.tenant.storage_used)}"
        setup.update_tenant(
            actor, name=options["name"], return_url=options["return_url"], logo=options["logo"]
        )
        if options["personal_keys"] is not None:
            personal_keys.allow(actor, on=options["personal_keys"])
        return said
