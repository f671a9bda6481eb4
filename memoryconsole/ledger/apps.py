from django.apps import AppConfig


class LedgerConfig(AppConfig):
    name = "memoryconsole.ledger"

    def ready(self) -> None:
        from memoryconsole.ledger import entries
        from memoryconsole.tenants import storage
        from memoryconsole.tenants.isolation import before_commit

        before_commit.connect(entries.flush)
        entries.deleted.connect(storage.after_deletion)
