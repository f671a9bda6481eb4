"""Chat completions, as OpenAI, Ollama and llama.cpp serve them."""

import time
from typing import Any

import httpx2
import openai

from memoryconsole.lib import outbound
from memoryconsole.llm import transport
from memoryconsole.llm.client import Model
from memoryconsole.llm.failures import Cause, Failure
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
    client = openai.OpenAI(
        base_url=model.url,
        api_key=outbound.PLACEHOLDER_KEY,
        timeout=model.timeout,
        max_retries=0,
        http_client=outbound.http_client(model.provider, model.key),
    )
    deadline = time.monotonic() + model.timeout
    try:
        with client, client.chat.completions.with_streaming_response.create(**request) as response:
            return _reply(transport.read_json(response.iter_bytes(), deadline))
    except openai.APIStatusError as error:
        raise transport.status_failure(error.response) from None
    except (openai.APIError, httpx2.HTTPError) as error:
        raise transport.connection_failure(error) from None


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
