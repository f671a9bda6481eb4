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

# A model's thinking counts as its answer. Each next limit is for a server that refuses the last.
ANSWER_TOKENS = (32_000, 16_000, 8_000, 4_000, 1_000)
# Ollama reads only the first, and OpenAI's reasoning models refuse it.
LIMIT, NEW_LIMIT = "max_tokens", "max_completion_tokens"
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
ABOUT_THE_LIMIT = re.compile(r"max_(?:\w+_)?tokens|in the (?:completion|output)|output tokens")
UNKNOWN_NAME = re.compile(r"unsupported.parameter|not supported", re.IGNORECASE)


def call(
    sdk: ModuleType,
    create: Callable[..., Any],
    request: dict[str, Any],
    limit_name: str = LIMIT,
) -> object:
    """Send a request with an SDK's streaming `create`, and return the JSON of the answer.

    The limit on the answer is lowered or renamed until the server takes it.
    """
    limits = list(ANSWER_TOKENS)
    try:
        while True:
            try:
                with create(**request, **{limit_name: limits[0]}) as response:
                    return json.loads(outbound.read(response.iter_bytes(), ANSWER_BYTES))
            except (sdk.BadRequestError, sdk.UnprocessableEntityError) as error:
                said = error.response.text
                if not ABOUT_THE_LIMIT.search(said) or len(limits) == 1:
                    raise
                if limit_name != NEW_LIMIT and NEW_LIMIT in said and UNKNOWN_NAME.search(said):
                    limit_name = NEW_LIMIT
                else:
                    del limits[0]
    except sdk.APIStatusError as error:
        raise _status_failure(error.response) from None
    except (sdk.APITimeoutError, httpx2.TimeoutException):
        raise Failure(Cause.TIMEOUT) from None
    except (sdk.APIError, httpx2.HTTPError):
        raise Failure(Cause.UNAVAILABLE) from None
    except outbound.Unreachable:
        raise Failure(Cause.TOO_LONG) from None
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
    wait = _retry_after(response.headers.get("Retry-After", ""))
    return Failure(cause, wait, bad_request=response.status_code in (400, 422))


def _retry_after(header: str) -> float | None:
    if (moment := parse_http_date_safe(header)) is not None:
        return min(max(moment - time.time(), 0), LONGEST_WAIT)
    with suppress(ValueError):
        if (seconds := float(header)) >= 0:
            return min(seconds, LONGEST_WAIT)
    return None
