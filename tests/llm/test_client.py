import io
import json
import logging
import socket
import time
import traceback

import pytest
from django.utils.http import http_date

from memoryconsole.llm import ask
from memoryconsole.llm.client import Cause, Failure, chat, configured
from tests.model_server import RETRY_AFTER, answering_at_most, error, reasoning

HELLO = [{"role": "user", "content": "I keep bees"}]


def failure(call=lambda: chat(HELLO)):
    with pytest.raises(Failure) as caught:
        call()
    return caught.value


def test_chat_sends_system_messages_as_each_api_expects(either):
    system = {"role": "system", "content": "Be brief."}
    either.answer("Lovely.")
    assert chat([system, *HELLO]) == "Lovely."
    [request] = either.requests
    assert request["model"] == "scripted"
    if either.api == "openai":
        assert request["messages"] == [system, *HELLO]
    else:
        assert (request["system"], request["messages"]) == ("Be brief.", HELLO)


def test_unstorable_characters_go_neither_out_nor_in(either):
    either.answer("Love\x00ly\ud800.")
    assert chat([{"role": "user", "content": "I keep\x00 bees\udfff"}]) == "Lovely."
    assert either.requests[0]["messages"] == HELLO


@pytest.mark.parametrize("cause", Cause)
def test_each_failure_is_named_and_not_retried(either, cause):
    either.fail(cause)
    failed = failure()
    assert failed.cause == cause
    assert failed.retry_after == (RETRY_AFTER if cause == Cause.RATE_LIMITED else None)
    assert len(either.requests) == 1
    assert chat(HELLO) == "OK."


def test_error_responses(either):
    for status, body, cause in [
        (400, error("Too much.", "context_length_exceeded"), Cause.TOO_LONG),
        (400, error("prompt is too long: 9 tokens > 8 maximum"), Cause.TOO_LONG),
        (400, error("the request exceeds the available context size"), Cause.TOO_LONG),
        (400, error("Filtered.", "content_filter"), Cause.REFUSED),
        (400, error("Output blocked by content filtering policy"), Cause.REFUSED),
        (403, error("Not for this key."), Cause.UNAUTHORISED),
        (404, error("No such model."), Cause.UNAVAILABLE),
        (502, b"<html>Bad gateway</html>", Cause.UNAVAILABLE),
        (200, b"not JSON", Cause.MALFORMED),
        (200, b"\xff\xfe\xfd", Cause.MALFORMED),
        (200, {"choices": [], "content": None}, Cause.MALFORMED),
        (
            200,
            {"choices": [{"message": 1}], "stop_reason": "end_turn", "content": [1]},
            "malformed",
        ),
        (200, b" " * 2_000_000, Cause.TOO_LONG),
    ]:
        either.respond(status, body)
        assert failure().cause == cause, (status, str(body)[:80])


def test_a_reasoning_model_has_room_to_think(model):
    model.quirks.append(reasoning)
    model.answer("Lovely.")
    assert chat(HELLO) == "Lovely."


def test_the_limit_on_the_answer_falls_to_what_the_model_allows(either):
    either.quirks.append(answering_at_most(8192))
    assert chat(HELLO) == "OK."
    assert either.requests[-1]["max_tokens"] == 8000
    either.quirks.append(answering_at_most(0))
    assert failure().cause == Cause.UNAVAILABLE


def test_a_content_filter_is_a_refusal(model):
    model.script.append(lambda handler: handler.complete("Half", finish_reason="content_filter"))
    assert failure().cause == Cause.REFUSED


def test_a_models_thinking_is_not_its_reply(model):
    model.use("anthropic")
    blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Lovely."}]
    model.respond(200, {"content": blocks, "stop_reason": "end_turn"})
    assert chat(HELLO) == "Lovely."


def test_retry_after_may_be_a_date_or_nonsense(model):
    for header, seconds in [
        (http_date(time.time() + 100), pytest.approx(100, abs=10)),
        ("99999999", 3600),
        ("nan", None),
        ("soon", None),
    ]:
        model.respond(429, error("Slow down."), {"Retry-After": header})
        assert failure().retry_after == seconds


def test_a_dead_port_is_unavailable(either, settings):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        settings.MODEL_URL = f"http://127.0.0.1:{held.getsockname()[1]}"
        assert failure().cause == Cause.UNAVAILABLE


def test_a_connection_lost_midway_is_unavailable(either):
    either.respond(200, b'{"cho', {"Content-Length": "500"})
    assert failure().cause == Cause.UNAVAILABLE


def test_a_redirect_is_not_followed(either):
    either.respond(307, b"", {"Location": f"{either.url}/elsewhere"})
    assert failure().cause == Cause.UNAVAILABLE
    assert len(either.requests) == 1


def test_nothing_is_sent_without_a_model(model, settings):
    assert (configured().name, configured().provider) == ("scripted", "127.0.0.1")
    assert settings.MODEL_KEY not in repr(configured())
    settings.MODEL = ""
    assert configured() is None
    assert failure().cause == Cause.UNAVAILABLE
    assert model.requests == []


def test_the_sdks_own_variables_have_no_effect(either, settings, monkeypatch, tmp_path):
    names = "API_KEY ADMIN_KEY AUTH_TOKEN ORG_ID PROJECT_ID PROFILE"
    for maker in ("OPENAI", "ANTHROPIC"):
        for name in names.split():
            monkeypatch.setenv(f"{maker}_{name}", "stray")
        monkeypatch.setenv(f"{maker}_BASE_URL", f"{either.url}/stray")
        monkeypatch.setenv(f"{maker}_CONFIG_DIR", str(tmp_path))
        monkeypatch.setenv(f"{maker}_CUSTOM_HEADERS", "authorization: stray\nX-Team: stray")
    monkeypatch.setenv("http_proxy", either.url)
    monkeypatch.setenv("no_proxy", "")
    key = settings.MODEL_KEY
    chat(HELLO)
    settings.MODEL_KEY = ""
    chat(HELLO)
    assert [sent.get("authorization") for sent in either.headers] == [f"Bearer {key}", None]
    assert "stray" not in json.dumps([either.headers, either.requests])


def test_no_words_reach_a_log_or_an_exception(either, caplog, monkeypatch):
    # At the root, where the product's handler is: caplog also hears loggers that stop short of it.
    log = io.StringIO()
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(log)])
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, either.api)
    either.respond(400, error("Cannot read: I keep bees"))
    either.answer('{"reflection": "Keeps bees')
    episodes = [HELLO[0]["content"]] * 2
    failures = [failure(lambda: ask.reflect(episodes)) for _ in range(2)]
    assert "bees" in json.dumps(either.requests)
    assert "status 400" in log.getvalue()
    assert "bees" not in log.getvalue()
    assert "bees" not in str([traceback.format_exception(each) for each in failures])
