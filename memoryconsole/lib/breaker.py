"""Stops calling an endpoint that is down, so that it holds up few threads.

Each process keeps its own count, which then depends on no other server.
"""

import logging
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

logger = logging.getLogger(__name__)

OUTAGES = 3
PAUSE_SECONDS = 10
# Half of a web process's threads.
MOST_UNANSWERED = 4


class Paused(Exception):
    """The call was not made."""


class Breaker:
    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = threading.Lock()
        self._outages = 0  # since the last success
        self._failed_at = self._answered_at = -math.inf
        self._under_way: list[float] = []  # when each began, oldest first

    @contextmanager
    def calling(
        self, is_outage: Callable[[Exception], bool], *, patience: float = math.inf
    ) -> Iterator[None]:
        """Count the block's success or outage, or raise `Paused` instead of running it.

        A call is also paused while several others have had no answer for `patience` seconds.
        They would take much longer to fail, and every thread could join them meanwhile.
        """
        with self._lock:
            if self._is_paused(began := monotonic(), patience):
                raise Paused
            self._under_way.append(began)
        try:
            yield
        except Exception as error:
            if is_outage(error):
                self._note_outage()
            raise
        else:
            self._note_success()
        finally:
            with self._lock:
                self._under_way.remove(began)

    def _is_paused(self, now: float, patience: float) -> bool:
        if self._outages >= OUTAGES:
            # After the pause, one call at a time finds out whether it is back.
            return now < self._failed_at + PAUSE_SECONDS or bool(self._under_way)
        if len(self._under_way) < MOST_UNANSWERED:
            return False
        return now > max(self._under_way[0], self._answered_at) + patience

    def _note_outage(self) -> None:
        with self._lock:
            self._outages, self._failed_at = self._outages + 1, monotonic()
            if self._outages == OUTAGES:
                logger.error("The %s keeps failing, so calls to it are paused.", self._name)

    def _note_success(self) -> None:
        with self._lock:
            if self._outages >= OUTAGES:
                logger.warning("The %s answers again.", self._name)
            self._outages, self._answered_at = 0, monotonic()


breakers: dict[tuple[str, str], Breaker] = {}


def of(name: str, url: str) -> Breaker:
    """Return this process's breaker for an endpoint. The name is for the log."""
    return breakers.setdefault((name, url), Breaker(name))
