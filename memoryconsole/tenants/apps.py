from django.apps import AppConfig
from django.db.models.signals import post_migrate


class TenantsConfig(AppConfig):
    name = "memoryconsole.tenants"

    def ready(self) -> None:
        from memoryconsole.tenants import row_security

        post_migrate.connect(row_security.install, sender=self)
