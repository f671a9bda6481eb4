from typing import Any

from memoryconsole.tenants import storage
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.management.base import TenantCommand, describe_storage


class Command(TenantCommand):
    help = "Measure what a tenant's memories and threads take, and print it beside its limit."

    def act(self, actor: Actor, options: dict[str, Any]) -> str:
        return describe_storage(actor.tenant, storage.measure())
