from django.apps import AppConfig


class EmbeddedConfig(AppConfig):
    name = "memoryconsole.server.embedded"

    def ready(self) -> None:
        # Every process that queues a job needs the configured Celery app.
        import memoryconsole.celery  # noqa: F401
