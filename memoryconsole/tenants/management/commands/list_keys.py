from typing import Any

from memoryconsole.tenants import keys
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.management.base import TenantCommand


class Command(TenantCommand):
    help = (
        "List a tenant's keys: id, last characters, agent, permissions and state, "
        "and then the scopes of a key that is limited to shared ones."
    )

    def act(self, actor: Actor, options: dict[str, Any]) -> str:
        rows = [
            (
                str(key.id),
                f"...{key.hint}",
                key.agent.name,
                ",".join(key.permissions),
                "live" if key.is_live else "revoked" if key.revoked_at else "expired",
                *([f"shared only: {', '.join(key.scopes)}"] if key.shared_only else []),
            )
            for key in keys.all_keys()
        ]
        return "\n".join("\t".join(row) for row in rows)
