"""Chat completions, as OpenAI, Ollama and llama.cpp serve them."""

from typing import Any

import openai

from memoryconsole.lib import outbound
from memoryconsole.llm import transport
from memoryconsole.llm.client import Cause, Failure, Model
from memoryconsole.llm.schemas import Schema


def complete(model: Model, messages: list[dict[str, str]], schema: Schema | None) -> str:
    request: dict[str, Any] = {
        "model": model.name,
        "messages": messages,
        "max_completion_tokens": transport.ANSWER_TOKENS,
    }
    if schema:
        request["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": True, "schema": schema},
        }
    if model.provider.endswith(".openai.com"):
        # A copy kept there is beyond erasure's reach. Other hosts may reject the field.
        request["store"] = False
    options = outbound.sdk_options(model.url, model.key)
    with openai.OpenAI(**options, timeout=model.timeout) as client:
        create = client.chat.completions.with_streaming_response.create
        return _reply(transport.call(openai, create, request, model.timeout))


def _reply(body: object) -> str:
    match body:
        case {"choices": [{"finish_reason": "content_filter"}]}:
            raise Failure(Cause.REFUSED)
        case {"choices": [{"message": {"refusal": str(refusal)}}]} if refusal:
            raise Failure(Cause.REFUSED)
        case {"choices": [{"finish_reason": "length"}]}:
            raise Failure(Cause.TOO_LONG)
        case {"choices": [{"message": {"content": str(content)}}]}:
            return content
    raise Failure(Cause.MALFORMED)
