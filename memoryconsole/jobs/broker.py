"""The broker carries wake-up calls, which name a queue and nothing else."""

import logging
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache

import redis
from celery import current_app
from django.conf import settings
from kombu.exceptions import OperationalError
from redis.backoff import NoBackoff
from redis.retry import Retry

logger = logging.getLogger(__name__)

ERRORS = (OperationalError, redis.RedisError)

_sender = ThreadPoolExecutor(1, "wake")
_unsent: set[str] = set()
_down = False


def client(timeout: float = 2) -> redis.Redis:
    return _client(settings.CELERY_BROKER_URL, timeout)


@cache
def _client(url: str, timeout: float) -> redis.Redis:
    url = url.replace("redis+socket://", "unix://").replace("virtual_host=", "db=")
    # One retry, for a connection that was opened before the broker restarted.
    again = Retry(NoBackoff(), 1, (redis.ConnectionError,))
    return redis.Redis.from_url(
        url, socket_timeout=timeout, socket_connect_timeout=timeout, retry=again
    )


def cause_of(error: BaseException) -> str:
    """Say why a call failed, in words that are safe to log: the error's own may quote the URL."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate was refused: {error.verify_message}"
    if isinstance(error.__context__, (ssl.SSLError, *ERRORS)):
        return cause_of(error.__context__)
    return type(error).__name__


def list_of(queue: str) -> str:
    return f"memoryconsole.{queue}"


def wake(queue: str) -> None:
    """Send a wake-up call in the background, so that a slow or dead broker holds up no request."""
    if queue not in _unsent:
        _unsent.add(queue)
        _sender.submit(copy_context().run, send, queue)


def send(queue: str) -> None:
    """Send a wake-up call unless one is waiting: a worker that takes one runs all that is due."""
    global _down
    _unsent.discard(queue)
    try:
        if not client().llen(list_of(queue)):
            current_app.send_task(
                "memoryconsole.jobs.tasks.work",
                kwargs={"queue": str(queue)},
                queue=list_of(queue),
                ignore_result=True,
                retry=False,
            )
        _down = False
    except ERRORS as error:
        if not _down:
            logger.warning(
                "The broker is down (%s). Jobs wait in the database until it is back.",
                cause_of(error),
            )
        _down = True
