from django.apps import AppConfig


class PrivacyConfig(AppConfig):
    name = "memoryconsole.privacy"

    def ready(self) -> None:
        from memoryconsole.memories.delete import forget
        from memoryconsole.privacy import exports

        forget.deleted.connect(exports.refresh)
