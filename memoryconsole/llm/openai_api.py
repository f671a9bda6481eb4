"""Chat completions, as OpenAI, Ollama and llama.cpp serve them."""

import math
from typing import Any

import openai

from memoryconsole.lib import outbound
from memoryconsole.llm import transport
from memoryconsole.llm.client import Cause, Failure, Model
from memoryconsole.llm.schemas import Schema
from memoryconsole.search import tokens

SMALLEST_WINDOW = 2048


def complete(model: Model, messages: list[dict[str, str]], schema: Schema | None) -> str:
    request: dict[str, Any] = {"model": model.name, "messages": messages}
    limit = transport.LIMIT
    if schema:
        request["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": True, "schema": schema},
        }
    if model.provider.endswith(".openai.com"):
        # A copy kept there is beyond erasure's reach. Other hosts may reject the field.
        request["store"], limit = False, transport.NEW_LIMIT
    options = outbound.sdk_options(model.url, model.key)
    with openai.OpenAI(**options, timeout=model.timeout) as client, outbound.within(model.timeout):
        create = client.chat.completions.with_streaming_response.create
        body = transport.call(openai, create, request, limit)
    if _was_cut(body, sum(tokens.estimate(each["content"]) for each in messages)):
        raise Failure(Cause.TOO_LONG)
    return _reply(body)


def _was_cut(body: object, estimate: int) -> bool:
    """Whether the server read only the end of the prompt, as Ollama does without saying so.

    It then counts a whole window, or half of one, and windows are usually powers of two.
    """
    match body:
        case {"usage": {"prompt_tokens": int(read)}} if read >= SMALLEST_WINDOW // 2:
            fills_a_window = abs(read - 2 ** round(math.log2(read))) <= 4
            return (fills_a_window and estimate > read) or estimate > 3 * read
    return False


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
