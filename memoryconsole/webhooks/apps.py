from django.apps import AppConfig


class WebhooksConfig(AppConfig):
    name = "memoryconsole.webhooks"

    def ready(self) -> None:
        from memoryconsole.tenants.events import announced
        from memoryconsole.webhooks import outbox

        announced.connect(outbox.add)
