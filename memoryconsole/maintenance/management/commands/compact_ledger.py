from typing import Any

from django.core.management import BaseCommand

from memoryconsole.ledger import compaction, packs


class Command(BaseCommand):
    help = "Move the ledger's entries into packs now. It is safe while the server runs."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> str:
        removed = compaction.compact()
        return f"Entries moved into packs: {removed}. Packs in the ledger: {len(packs.listed())}."
