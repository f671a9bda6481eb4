"""Schedules the scrub in `serve`'s supervisor, since nothing that serves may act as the owner."""

import sys
import time as clock
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from django.core.management import CommandError
from django.db import DatabaseError, connection, transaction
from django.db.models import Max
from django.utils import timezone

from memoryconsole.ledger.models import Applied
from memoryconsole.privacy.models import Scrub
from memoryconsole.server.embedded.home import Home
from memoryconsole.server.embedded.processes import Child, say
from memoryconsole.server.embedded.services import owner_environment

CHECK_SECONDS = 60
RETRY_SECONDS = 20 * 60


@dataclass(frozen=True)
class Window:
    """Hours of the day, in UTC. They may span midnight."""

    opens: time
    closes: time

    @classmethod
    def parse(cls, text: str) -> "Window | None":
        if text == "off":
            return None
        with suppress(ValueError):
            opens, closes = (time.fromisoformat(part.strip()) for part in text.split("-"))
            if opens != closes and not (opens.tzinfo or closes.tzinfo):
                return cls(opens, closes)
        raise CommandError(
            f"MEMORYCONSOLE_SCRUB_WINDOW is {text!r}. Give two times in UTC, such as 02:00-05:00, "
            "or `off`."
        )

    def open_since(self, now: datetime) -> datetime | None:
        opened, closed = (_latest(each, now) for each in (self.opens, self.closes))
        return opened if opened > closed else None


def _latest(time_of_day: time, now: datetime) -> datetime:
    today = datetime.combine(now.astimezone(UTC), time_of_day, UTC)
    return today if today <= now else today - timedelta(days=1)


def is_due(window: Window, now: datetime) -> bool:
    """Return whether to scrub: once a window, after any deletion or failure since the last."""
    if (opened := window.open_since(now)) is None:
        return False
    last = Scrub.objects.filter(obstacle="").aggregate(at=Max("started_at"))["at"]
    if last is not None and last >= opened:
        return False
    since = last or datetime.min.replace(tzinfo=UTC)
    return (
        Applied.objects.filter(deleted=True, applied_at__gte=since).exists()
        or Scrub.objects.filter(started_at__gt=since).exists()
    )


class Nightly:
    """Runs the command as a child, so that the supervisor goes on supervising."""

    def __init__(self, home: Home, window: Window | None) -> None:
        self.window = window
        command = [sys.executable, "-m", "memoryconsole", "scrub"]
        self.child = Child(home, "scrub", command, env=owner_environment(home))
        self.next_check = 0.0

    def tick(self) -> None:
        if not self.window or self.child.running or clock.monotonic() < self.next_check:
            return
        self.child.stop()
        self.next_check = clock.monotonic() + CHECK_SECONDS
        if self.window.open_since(timezone.now()) and _check_due(self.window):
            say("Starting the nightly scrub.")
            self.next_check = clock.monotonic() + RETRY_SECONDS
            self.child.start()


def _check_due(window: Window) -> bool:
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            # Local, or a pooler would pass it to the session's next user.
            cursor.execute("SET LOCAL statement_timeout = '2s'")
            return is_due(window, timezone.now())
    except DatabaseError:
        return False  # it is restarting, or being restored
    finally:
        connection.close()
