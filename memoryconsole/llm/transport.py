"""The HTTP beneath both SDKs: how much to read, how long to wait, and what an error means."""

import json
import logging
import re
import time
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

import httpx2
from django.utils.http import parse_http_date_safe

from memoryconsole.lib import outbound
from memoryconsole.llm.client import Cause, Failure

logger = logging.getLogger(__name__)

# Leaves room for a model that thinks before it answers.
ANSWER_TOKENS = 4096
ANSWER_BYTES = 1024 * 1024
LONGEST_WAIT = 3600
BY_STATUS = {
    401: Cause.UNAUTHORISED,
    402: Cause.UNAUTHORISED,
    403: Cause.UNAUTHORISED,
    408: Cause.TIMEOUT,
    413: Cause.TOO_LONG,
    429: Cause.RATE_LIMITED,
    504: Cause.TIMEOUT,
}
# Servers answer 400 to both of these, and tell them apart only in words.
OVERFLOW = re.compile(r"context[ _](?:length|size|window|limit)|prompt is too long", re.IGNORECASE)
FILTERED = re.compile(r"content[ _](?:filter|policy)|invalid_prompt", re.IGNORECASE)


def call(
    sdk: ModuleType, create: Callable[..., Any], request: dict[str, Any], timeout: float
) -> object:
    """Send a request with an SDK's streaming `create`, and return the JSON of the answer."""
    deadline = time.monotonic() + timeout
    try:
        with create(**request) as response:
            return json.loads(outbound.read(response.iter_bytes(), ANSWER_BYTES, deadline))
    except sdk.APIStatusError as error:
        raise _status_failure(error.response) from None
    except (sdk.APITimeoutError, httpx2.TimeoutException):
        raise Failure(Cause.TIMEOUT) from None
    except (sdk.APIError, httpx2.HTTPError):
        raise Failure(Cause.UNAVAILABLE) from None
    except outbound.Unreachable as error:
        raise Failure(Cause.TIMEOUT if error.code == "timeout" else Cause.TOO_LONG) from None
    except (ValueError, RecursionError):
        raise Failure(Cause.MALFORMED) from None


def _status_failure(response: httpx2.Response) -> Failure:
    # The status alone: the body may quote the prompt.
    logger.warning("The model's endpoint answered with status %d.", response.status_code)
    if response.status_code in BY_STATUS:
        cause = BY_STATUS[response.status_code]
    elif OVERFLOW.search(response.text):
        cause = Cause.TOO_LONG
    elif FILTERED.search(response.text):
        cause = Cause.REFUSED
    else:
        cause = Cause.UNAVAILABLE
    return Failure(cause, _retry_after(response.headers.get("Retry-After", "")))


def _retry_after(header: str) -> float | None:
    if (moment := parse_http_date_safe(header)) is not None:
        return min(max(moment - time.time(), 0), LONGEST_WAIT)
    with suppress(ValueError):
        if (seconds := float(header)) >= 0:
            return min(seconds, LONGEST_WAIT)
    return None
