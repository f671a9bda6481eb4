"""An OpenAI-compatible embeddings endpoint, as OpenAI, Ollama and llama.cpp serve it."""

import json
import math
import time
from collections.abc import Sequence
from functools import cached_property
from urllib.parse import urlsplit

import httpx2
import numpy as np
import openai

from memoryconsole.lib import breaker, outbound
from memoryconsole.search.embedders.base import Choice, Embedder, Rows, Unavailable, Unfit

# About the 512 tokens that a model in this process reads.
MOST_CHARS = 2_000
FEWEST_CHARS = 125
ANSWER_BYTES = 16 * 1024 * 1024
# Servers have no one way to say that a text is too long.
MAYBE_TOO_LONG = (400, 413, 422, 500)
# A caller that waited less than this has not shown that the endpoint is down.
PATIENCE_SECONDS = 2
TOO_SLOW = "The embedding endpoint took too long to answer."
TOO_LARGE = "The embedding endpoint's answer was too large."
PAUSED = "The embedding endpoint is not answering, so calls to it are paused."


class Refused(Exception):
    pass


class Outage(Exception):
    """Any other text would have failed too."""


class Endpoint(Embedder):
    batch = 32

    def __init__(self, choice: Choice) -> None:
        super().__init__(choice, choice.model)
        self.provider = urlsplit(choice.url).hostname or ""
        self._client = openai.OpenAI(**outbound.sdk_options(choice.url, choice.key))

    @cached_property
    def name(self) -> str:
        choice = self.choice
        return self.identity("endpoint", choice.url.rstrip("/"), choice.model, choice.dimensions)

    def embed(self, texts: Sequence[str], *, query: bool, seconds: float | None) -> Rows:
        deadline = time.monotonic() + (seconds or math.inf)
        # Only a request has a time limit. A job's batches are slow, and hold no web thread.
        patience = PATIENCE_SECONDS if seconds else math.inf
        # An empty text is refused.
        cut = [text[:MOST_CHARS] or " " for text in texts]
        batches = (cut[at : at + self.batch] for at in range(0, len(cut), self.batch))
        guard = breaker.of("embedding endpoint", self.choice.url)
        try:
            with guard.calling(lambda error: isinstance(error, Outage), patience=patience):
                return np.concatenate([self._embed_shortening(each, deadline) for each in batches])
        except breaker.Paused:
            raise Unavailable(PAUSED) from None
        except Outage as outage:
            raise Unavailable(*outage.args) from None

    def _embed_shortening(self, texts: list[str], deadline: float) -> Rows:
        """Embed the texts, halving any that is refused as too long, so that it blocks no others."""
        try:
            return self._ask(texts, deadline)
        except Refused as refusal:
            if max(map(len, texts)) <= FEWEST_CHARS:
                raise _status_error(refusal.args[0]) from None
        if len(texts) == 1:
            return self._embed_shortening([texts[0][: len(texts[0]) // 2]], deadline)
        return np.concatenate([self._embed_shortening([text], deadline) for text in texts])

    def _ask(self, texts: list[str], deadline: float) -> Rows:
        seconds = min(max(deadline - time.monotonic(), 0.001), self.choice.timeout)
        create = self._client.embeddings.with_streaming_response.create
        try:
            with (
                outbound.within(seconds),
                create(
                    model=self.label, input=texts, encoding_format="float", timeout=seconds
                ) as response,
            ):
                body = outbound.read(response.iter_bytes(), ANSWER_BYTES)
        except outbound.Unreachable:
            raise Unavailable(TOO_LARGE) from None
        except openai.APIStatusError as error:
            # The status alone: the body may quote the text.
            status = error.status_code
            raise Refused(status) if status in MAYBE_TOO_LONG else _status_error(status) from None
        except (openai.APITimeoutError, httpx2.TimeoutException):
            hurried = seconds < min(PATIENCE_SECONDS, self.choice.timeout)
            raise (Unavailable if hurried else Outage)(TOO_SLOW) from None
        except (openai.APIError, httpx2.HTTPError):
            raise Outage("The embedding endpoint could not be reached.") from None
        return self._rows(body, len(texts))

    def _rows(self, body: bytes, count: int) -> Rows:
        try:
            data = json.loads(body)["data"]
            by_index = {each.get("index", at): each["embedding"] for at, each in enumerate(data)}
            rows = np.array([by_index[at] for at in range(count)], np.float32)
            _count, dimensions = rows.shape
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise Unavailable("The embedding endpoint's answer could not be read.") from None
        if dimensions != self.choice.dimensions:
            raise Unfit(
                f"The endpoint's vectors have {dimensions} dimensions, and "
                f"MEMORYCONSOLE_EMBEDDER_DIMENSIONS says {self.choice.dimensions}."
            )
        return rows


def _status_error(status: int) -> Outage | Unavailable:
    hint = " Check MEMORYCONSOLE_EMBEDDER_KEY." if status in (401, 403) else ""
    kind = Outage if status > 500 or status in (408, 429) else Unavailable
    return kind(f"The embedding endpoint answered with status {status}.{hint}")
