from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser

from memoryconsole.server.embedded import downloads
from memoryconsole.server.embedded.programs import program


class Command(BaseCommand):
    help = "Download the encoder, the embedder and the reranker now, as when building an image."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--programs",
            action="store_true",
            help="also PostgreSQL and Valkey, which serve, backup and restore use",
        )

    def handle(self, *args: Any, programs: bool, **options: Any) -> str:
        if programs:
            program(settings.HOME, "pg_dump")
        if not downloads.prepare_models():
            raise CommandError("A model could not be fetched.")
        return f"The models are ready. Downloads are in {settings.MODEL_CACHE}."
