"""Counts each key's requests in the broker, which every web process shares."""

import logging
import math
import time
import uuid

from django.conf import settings
from redis import RedisError

from memoryconsole.jobs import broker
from memoryconsole.lib.errors import RateLimited

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 0.5
# After a failure the broker is left alone for this long, so that requests do not each wait for it.
REST_SECONDS = 5

# A key's window opens with its first request. Returns 0, or the milliseconds until it closes.
COUNT = """
local count = redis.call('INCR', KEYS[1])
if count == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
if count <= tonumber(ARGV[1]) then return 0 end
return math.max(redis.call('PTTL', KEYS[1]), 1)
"""

_resting_until = 0.0


def admit(key_id: uuid.UUID) -> None:
    """Count one request, and refuse it if the key is over its limit."""
    if (rate := settings.RATE_LIMIT) and (wait := _count(key_id, rate.requests, rate.seconds)):
        seconds = math.ceil(wait / 1000)
        raise RateLimited(
            f"This key has used its {rate.requests:,} requests for the {rate.period}, so nothing "
            f"was done. Try again in {seconds:,} second{'' if seconds == 1 else 's'}.",
            retry_after=seconds,
        )


def _count(key_id: uuid.UUID, requests: int, seconds: int) -> int:
    """Return the milliseconds to wait, or 0. While the broker is down there is no limit."""
    global _resting_until
    now, was_down = time.monotonic(), bool(_resting_until)
    if now < _resting_until:
        return 0
    if was_down:
        _resting_until = now + REST_SECONDS  # one request tries again, and the others go by
    try:
        name = f"memoryconsole.rate.{key_id}.{seconds}"
        wait = broker.client(TIMEOUT_SECONDS).execute_command(  # type: ignore[no-untyped-call]
            "EVAL", COUNT, 1, name, requests, seconds * 1000
        )
    except RedisError as error:
        _resting_until = time.monotonic() + REST_SECONDS
        if not was_down:
            cause = broker.cause_of(error)
            logger.warning("The broker failed (%s). Keys have no rate limit meanwhile.", cause)
        return 0
    if was_down:
        _resting_until = 0.0
        logger.warning("The broker is back, and so are rate limits.")
    return int(wait)
