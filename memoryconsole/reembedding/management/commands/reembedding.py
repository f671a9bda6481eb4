from typing import Any

from django.core.management import BaseCommand

from memoryconsole.reembedding import reembed, reindex
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Tenant


class Command(BaseCommand):
    help = "Show how far each tenant has got with new vectors or terms. `serve` does the work."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> str:
        lines = []
        for tenant in Tenant.objects.filter(fenced_at=None).order_by("slug"):
            with tenant_scope(tenant.id):
                progress = reembed.under_way()
                left = reindex.outdated_memories().count(), reindex.outdated_messages().count()
            if any(left):
                lines.append(
                    f"{tenant.slug}: {left[0]:,} memories and {left[1]:,} messages "
                    "wait for new search terms."
                )
            if progress:
                lines.append(
                    f"{tenant.slug}: {progress.memories_done:,} of {progress.memories:,} memories "
                    f"and {progress.messages_done:,} of {progress.messages:,} messages, "
                    f"to {progress.label}. {progress.failure}".strip()
                )
        return "\n".join(lines) or "Nothing is being re-embedded."
