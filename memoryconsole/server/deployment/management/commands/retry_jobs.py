from typing import Any

from django.core.management import BaseCommand

from memoryconsole.jobs import queue


class Command(BaseCommand):
    help = "Run again the jobs that were stopped because they kept hanging."

    def handle(self, *args: Any, **options: Any) -> str:
        return f"Stopped jobs that will run again: {queue.retry_stopped()}."
