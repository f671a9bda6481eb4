"""Endpoints that fail, hang or trickle, called through the real SDKs."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from memoryconsole.lib import breaker
from memoryconsole.llm import client
from memoryconsole.search import embedder

HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture
def skip(monkeypatch):
    """Stops the breaker's clock. Call the result to move it on."""
    steps = []
    monkeypatch.setattr(breaker, "monotonic", lambda: sum(steps))
    return steps.append


def embeds(seconds=60):
    return embedder.embed_within(["bees"], seconds=seconds) != [None]


def test_a_failing_embedder_is_left_alone_until_it_is_back(endpoint, agent, skip):
    endpoint.use()
    # Neither a text that is refused nor a caller in a hurry shows that it is down.
    for _ in range(breaker.OUTAGES):
        endpoint.respond(400, {})
        endpoint.stall()
        assert (embeds(), embeds(seconds=0.15)) == (False, False)
    assert embeds()

    for _ in range(breaker.OUTAGES + 1):
        endpoint.respond(503, {})
    assert not any(embeds() for _ in range(10))
    agent.remember("Keeps bees")
    assert agent.recall("bees") == ["Keeps bees"]
    assert len(endpoint.script) == 1

    skip(breaker.PAUSE_SECONDS)
    assert (embeds(), len(endpoint.script), embeds()) == (False, 0, False)

    skip(breaker.PAUSE_SECONDS)
    meanwhile = []
    endpoint.before_answering = lambda: meanwhile.append(embeds())
    assert (embeds(), meanwhile, embeds()) == (True, [False], True)


def test_no_request_joins_those_that_an_embedder_keeps_waiting(endpoint, skip):
    endpoint.use()
    arrived, release = threading.Semaphore(0), threading.Event()

    def hang(handler):
        arrived.release()
        release.wait(60)
        handler.send(400, {})

    endpoint.script.extend([hang] * breaker.MOST_UNANSWERED)
    with ThreadPoolExecutor(breaker.MOST_UNANSWERED) as pool:
        try:
            for _ in range(breaker.MOST_UNANSWERED):
                pool.submit(embeds)
                assert arrived.acquire(timeout=30)
            assert embeds()
            skip(3)
            assert not embeds()
            # A job's call is made, and its answer shows that the endpoint is only busy.
            assert embedder.embed(["bees"])
            assert embeds()
        finally:
            release.set()


def test_a_failing_model_is_left_alone_until_it_is_back(model, skip):
    causes = ["refused", "too_long", "malformed", *["unavailable"] * breaker.OUTAGES]
    for cause in causes:
        model.fail(cause)
    for cause in [*causes, "unavailable"]:
        with pytest.raises(client.Failure, match=cause):
            client.chat(HELLO)
    assert len(model.requests) == len(causes)
    skip(breaker.PAUSE_SECONDS)
    assert client.chat(HELLO) == "OK."


@pytest.mark.parametrize(
    "start",
    [b"HTTP/1.0 200 OK\r\nPadding: ", b"HTTP/1.0 503 Busy\r\n\r\n", b"HTTP/1.0 200 OK\r\n\r\n"],
    ids=["headers", "error", "body"],
)
def test_the_deadline_covers_a_trickle(start, endpoint, model, settings):
    finished = []

    def trickle(handler):
        """Each byte is in time. It ends early if the caller hangs up."""
        handler.wfile.write(start)
        for _ in range(500):
            time.sleep(0.02)
            handler.wfile.write(b"x")
        finished.append(handler)

    endpoint.use()
    settings.EMBEDDER_TIMEOUT = settings.MODEL_TIMEOUT = 0.15
    endpoint.script.append(trickle)
    with pytest.raises(embedder.Unavailable, match="took too long"):
        embedder.embed(["bees"])
    # An SDK may report the status of an error whose text was cut off.
    for api in ("openai", "anthropic"):
        model.use(api)
        model.script.append(trickle)
        with pytest.raises(
            client.Failure, match="timeout|unavailable" if b"503" in start else "timeout"
        ):
            client.chat(HELLO)
    assert not finished
