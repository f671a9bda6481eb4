"""The operator's language model, if there is one. Any call may raise Failure."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from memoryconsole.lib import breaker
from memoryconsole.llm import schemas
from memoryconsole.llm.text import clean, clip

ANTHROPIC_URL = "https://api.anthropic.com"
REPLY_CHARS = 20_000


class Cause(models.TextChoices):
    TIMEOUT = "timeout", _("The model took too long to answer")
    REFUSED = "refused", _("The model declined to answer")
    RATE_LIMITED = "rate_limited", _("The model's provider is limiting requests")
    MALFORMED = "malformed", _("The model's answer could not be read")
    TOO_LONG = "too_long", _("The request or its answer was too long for the model")
    UNAUTHORISED = "unauthorised", _("The model's provider did not accept the key")
    UNAVAILABLE = "unavailable", _("The model could not be reached, or reported an error")


class Failure(Exception):
    """A failed call. It holds nothing of the prompt or the answer, so it is safe to log or show."""

    def __init__(
        self, cause: Cause, retry_after: float | None = None, *, bad_request: bool = False
    ) -> None:
        super().__init__(cause.value)
        self.cause = cause
        self.retry_after = retry_after
        # Whether the same request with other messages in it might succeed.
        self.may_be_the_input = bad_request or cause in (Cause.REFUSED, Cause.TOO_LONG)


@dataclass(frozen=True, kw_only=True)
class Model:
    name: str
    api: str
    url: str
    key: str = field(repr=False)
    timeout: float

    @property
    def provider(self) -> str:
        """Return the host that receives people's words."""
        return urlsplit(self.url).hostname or ""


def configured() -> Model | None:
    # "openai" names a protocol that many hosts speak, so it has no default address.
    url = settings.MODEL_URL or (ANTHROPIC_URL if settings.MODEL_API == "anthropic" else "")
    if not (settings.MODEL and url):
        return None
    return Model(
        name=settings.MODEL,
        api=settings.MODEL_API,
        url=url,
        key=settings.MODEL_KEY,
        timeout=settings.MODEL_TIMEOUT,
    )


def chat(messages: Sequence[dict[str, str]]) -> str:
    """Return the reply to messages, each with a role (system, user or assistant) and content."""
    return clip(_complete(messages, None), REPLY_CHARS)


def structured(instructions: str, data: object, schema: schemas.Schema) -> dict[str, Any]:
    """Return an answer of the schema's shape. The caller must still check what it says."""
    messages = [
        {"role": "system", "content": instructions},
        {"role": "user", "content": json.dumps(data, ensure_ascii=False)},
    ]
    try:
        answer: dict[str, Any] = json.loads(_complete(messages, schema))
    except (ValueError, RecursionError):
        raise Failure(Cause.MALFORMED) from None
    if not schemas.fits(answer, schema):
        raise Failure(Cause.MALFORMED)
    return answer


def choose(
    instructions: str, data: object, keys: Collection[str], options: Sequence[str]
) -> list[str]:
    """Return the option that the model chooses for each key, in order."""
    answer = structured(instructions, data, schemas.choices(keys, options))
    if any(answer[key] not in options for key in keys):
        raise Failure(Cause.MALFORMED)
    return [answer[key] for key in keys]


def _complete(messages: Sequence[dict[str, str]], schema: schemas.Schema | None) -> str:
    if (model := configured()) is None:
        raise Failure(Cause.UNAVAILABLE)
    # An SDK is slow to import, and most processes never need one.
    if model.api == "anthropic":
        from memoryconsole.llm.anthropic_api import complete
    else:
        from memoryconsole.llm.openai_api import complete

    cleaned = [{"role": each["role"], "content": clean(each["content"])} for each in messages]
    try:
        with breaker.of("model's endpoint", model.url).calling(_is_outage):
            reply = complete(model, cleaned, schema)
    except breaker.Paused:
        raise Failure(Cause.UNAVAILABLE) from None
    if reply := clean(reply).strip():
        return reply
    raise Failure(Cause.MALFORMED)


def _is_outage(error: Exception) -> bool:
    if not isinstance(error, Failure) or error.may_be_the_input:
        return False
    return error.cause in (Cause.TIMEOUT, Cause.UNAVAILABLE)
