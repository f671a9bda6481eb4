"""Anthropic's Messages API."""

from typing import Any

import anthropic

from memoryconsole.lib import outbound
from memoryconsole.llm import transport
from memoryconsole.llm.client import Cause, Failure, Model
from memoryconsole.llm.schemas import Schema

# The version whose answers _reply reads.
API_VERSION = "2026-10-21"


def complete(model: Model, messages: list[dict[str, str]], schema: Schema | None) -> str:
    # This API rejects an empty message, and takes the system's words apart from the rest.
    messages = [each for each in messages if each["content"].strip()]
    request: dict[str, Any] = {
        "model": model.name,
        "messages": [each for each in messages if each["role"] != "system"],
    }
    if system := [each["content"] for each in messages if each["role"] == "system"]:
        request["system"] = "\n\n".join(system)
    if schema:
        request["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
    options = outbound.sdk_options(model.url, model.key, {"anthropic-version": API_VERSION})
    with anthropic.Anthropic(**options, timeout=model.timeout, open_telemetry=False) as client:
        create = client.messages.with_streaming_response.create
        with outbound.within(model.timeout):
            return _reply(transport.call(anthropic, create, request))


def _reply(body: object) -> str:
    match body:
        case {"stop_reason": "refusal"}:
            raise Failure(Cause.REFUSED)
        case {"stop_reason": "max_tokens" | "model_context_window_exceeded"}:
            raise Failure(Cause.TOO_LONG)
        case {"stop_reason": "end_turn" | "stop_sequence", "content": list(blocks)}:
            return "".join(map(_text, blocks))
    raise Failure(Cause.MALFORMED)


def _text(block: object) -> str:
    match block:
        case {"type": "text", "text": str(text)}:
            return text
    return ""
