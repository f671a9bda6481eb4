import re
import socket

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from memoryconsole.api import rate_limit
from memoryconsole.jobs import broker
from memoryconsole.settings.rates import read_rate
from tests.routes.test_every_route import routes
from tests.server.embedded.installation import eventually
from tests.support import Agent, at_once


@pytest.fixture
def limit(settings, monkeypatch):
    monkeypatch.setattr(rate_limit, "_resting_until", 0.0)
    monkeypatch.setattr(rate_limit, "TIMEOUT_SECONDS", 30)  # a busy machine is no outage
    return lambda text: setattr(settings, "RATE_LIMIT", read_rate(text))


def status(agent):
    return agent.send("GET", "status").status_code


def test_past_its_limit_a_key_is_told_when_to_return_and_nothing_is_done(tenant, agent, limit):
    limit("2/hour")
    assert [agent.write(text).status_code for text in ("Keeps bees", "Sails")] == [201, 201]
    refused = agent.write("Plays chess", headers={"Idempotency-Key": "once"})
    assert (refused.status_code, refused["Content-Type"]) == (429, "application/problem+json")
    assert 3000 < int(refused["Retry-After"]) <= 3600
    assert refused.json()["code"] == "rate_limited"
    assert "2 requests for the hour" in refused.json()["detail"]

    same_agent = Agent(tenant, agent.name)
    assert len(same_agent.list()) == 2
    limit("off")
    assert agent.write("Plays chess", headers={"Idempotency-Key": "once"}).status_code == 201


def test_every_door_that_takes_a_key_shares_the_count(agent, limit):
    limit("1/hour")
    assert status(agent) == 200
    doors = [(route, view) for route, view in routes() if hasattr(view, "cls")]
    assert {"api", "mcp", "mem0"} <= {route.partition("/")[0] for route, _view in doors}
    for route, _view in doors:
        path = re.sub(r"<.*?>", str(agent.key.id), re.sub(r"<int:.*?>", "1", route))
        answer = agent.send("POST", f"/{path}", {})
        assert (answer.status_code, answer.json()["code"]) == (429, "rate_limited"), route
        assert int(answer["Retry-After"]) > 0


def test_requests_at_once_are_counted_exactly(agent, limit):
    limit("5/hour")
    assert sorted(at_once(*[lambda: status(agent)] * 8)) == [200] * 5 + [429] * 3


def test_a_key_that_keeps_asking_is_let_in_again(agent, limit):
    limit("1/second")
    refused = eventually(lambda: agent.send("GET", "status").get("Retry-After"))
    assert refused == "1"
    eventually(lambda: status(agent) == 200)


def test_a_dead_key_is_always_told_so(agent, limit):
    limit("1/hour")
    agent.token = agent.token[:-8] + "a" * 8
    assert [status(agent), status(agent)] == [401, 401]


@pytest.mark.parametrize("outage", ["refuses", "hangs"])
def test_without_the_broker_requests_pass_until_it_is_back(
    agent, limit, settings, monkeypatch, caplog, outage
):
    limit("1/hour")
    assert [status(agent), status(agent)] == [200, 429]
    asked, client, url = [], broker.client, settings.CELERY_BROKER_URL
    with socket.socket() as port, monkeypatch.context() as patch:
        port.bind(("127.0.0.1", 0))
        if outage == "hangs":
            port.listen()
        settings.CELERY_BROKER_URL = f"redis://127.0.0.1:{port.getsockname()[1]}"
        patch.setattr(rate_limit, "REST_SECONDS", 3600)
        patch.setattr(broker, "client", lambda timeout: asked.append(1) or client(0.05))
        assert [status(agent) for _ in range(3)] == [200] * 3
        assert len(asked) == 1
        rate_limit._resting_until = 1.0  # the rest is over
        assert (status(agent), len(asked)) == (200, 2)
    assert caplog.text.count("no rate limit") == 1

    settings.CELERY_BROKER_URL, rate_limit._resting_until = url, 1.0
    assert [status(agent), status(agent)] == [429, 429]
    assert caplog.text.count("The broker is back") == 1


def test_the_default_allows_200_a_second(settings):
    assert settings.RATE_LIMIT.requests / settings.RATE_LIMIT.seconds >= 200


@pytest.mark.parametrize(
    ("text", "rate"), [("250", (250, "second")), (" 90 / Min", (90, "minute")), ("OFF", None)]
)
def test_a_limit_is_read(text, rate):
    assert read_rate(text) == rate


@pytest.mark.parametrize("text", ["0", "-5/second", "1.5", "10/day", "10/", "many"])
def test_a_limit_that_makes_no_sense_is_named(text):
    with pytest.raises(ImproperlyConfigured, match="MEMORYCONSOLE_RATE_LIMIT"):
        read_rate(text)


def test_every_operation_declares_429(db):
    paths = Client().get("/api/openapi.json").json()["paths"]
    answers = [each["responses"]["429"] for methods in paths.values() for each in methods.values()]
    assert answers
    for answer in answers:
        assert "Retry-After" in answer["headers"]
        assert "application/problem+json" in answer["content"]
