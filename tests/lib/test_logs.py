import io
import json
import logging
import subprocess
import sys
import uuid

import pytest
from django.test import Client

from memoryconsole.jobs import queue
from memoryconsole.jobs.models import Job
from memoryconsole.lib import logs
from memoryconsole.tenants import subjects
from memoryconsole.tenants.isolation import tenant_scope
from tests.support import declare

# In two parts, since a traceback shows the lines of this file.
PRIVATE = "zz" + "private"


@pytest.fixture
def printed(monkeypatch):
    """What the product's own handler writes."""
    [handler] = [each for each in logging.getLogger().handlers if each.name == "stderr"]

    def start(formatter):
        monkeypatch.setattr(handler, "stream", io.StringIO())
        monkeypatch.setattr(handler, "formatter", formatter)
        return handler.stream.getvalue

    return start


@pytest.fixture
def lines(printed):
    text = printed(logs.JSON())
    yield lambda: [json.loads(line) for line in text().splitlines()]
    assert PRIVATE not in text().lower()


@pytest.fixture
def crash(agent, monkeypatch):
    def get_subject(actor, subject):
        raise ValueError(subject) from KeyError(subject)

    monkeypatch.setattr(subjects, "get_subject", get_subject)
    client = Client(
        raise_request_exception=False, headers={"Authorization": f"Bearer {agent.token}"}
    )
    return lambda: client.get(f"/api/v1/subjects/{PRIVATE}")


def test_a_request_has_one_line_with_its_route_and_key(agent, lines):
    answer = agent.send("GET", f"threads/{PRIVATE}/messages", subject=PRIVATE)
    [line] = lines()
    assert line["request_id"] == str(uuid.UUID(answer["X-Request-ID"]))
    assert (line["method"], line["status"]) == ("GET", answer.status_code)
    assert line["route"] == "/api/v1/threads/<text:thread>/messages"
    assert (line["tenant_id"], line["key_id"]) == (str(agent.tenant.id), str(agent.key.id))


@pytest.mark.parametrize(
    ("method", "path", "host", "logged"),
    [
        ("GET", f"/link/{PRIVATE}", "localhost", "GET /link/<str:token>"),
        ("POST", f"/link/{PRIVATE}", "localhost", "POST /link/<str:token>"),
        ("GET", f"/link/{PRIVATE}", f"{PRIVATE}.example", "GET /link/<str:token>"),
        ("GET", f"/{PRIVATE}?q={PRIVATE}", "localhost", "GET <no route>"),
        ("GET", f"/static/{PRIVATE}", "localhost", "GET /static/<file>"),
        (PRIVATE, "/readyz", "localhost", "OTHER /readyz"),
    ],
)
def test_a_refused_request_is_logged_without_its_words(db, lines, method, path, host, logged):
    answer = Client(enforce_csrf_checks=True).generic(method, path, headers={"Host": host})
    assert lines()[-1]["message"].startswith(f"{logged} {answer.status_code} in ")
    assert {line["request_id"] for line in lines()} == {answer["X-Request-ID"]}


def test_a_callers_id_is_kept_only_if_it_is_nothing_but_an_id(agent, lines):
    ids = [str(uuid.uuid4()), uuid.uuid4().hex, PRIVATE, f"{uuid.uuid4()}{PRIVATE}"]
    answers = [agent.send("GET", "status", headers={"X-Request-ID": id}) for id in ids]
    used = [answer["X-Request-ID"] for answer in answers]
    assert used[:2] == ids[:2]
    assert [line["request_id"] for line in lines()] == used
    assert len(set(used)) == 4


def test_a_crash_is_logged_without_the_path_or_the_message(crash, lines):
    answer = crash()
    assert (answer.status_code, answer["Content-Type"]) == (500, "application/problem+json")
    failure, request = lines()
    assert failure["request_id"] == request["request_id"] == answer["X-Request-ID"]
    for part in ("builtins.KeyError", "in get_subject", "builtins.ValueError"):
        assert part in failure["traceback"]
    assert (request["level"], request["route"]) == ("error", "/api/v1/subjects/<text:subject>")


def test_the_same_at_a_terminal(crash, printed):
    text = printed(logs.Text())
    id = crash()["X-Request-ID"]
    assert f"ERROR   [{id}] GET /api/v1/subjects/<text:subject> 500 in " in text()
    assert "\nbuiltins.ValueError\n" in text()
    assert PRIVATE not in text()


def test_a_warning_from_another_thread_has_the_requests_id(agent, embedder_down, lines):
    answer = agent.write(PRIVATE)
    [warning] = [line for line in lines() if line["logger"].endswith("embedder")]
    assert warning["request_id"] == answer["X-Request-ID"]


def test_a_job_that_no_request_started_hands_on_its_own_id(tenant, lines, monkeypatch):
    declare(monkeypatch, "first", lambda job: not queue.enqueue("second"))
    declare(monkeypatch, "second", lambda job: int(PRIVATE))
    with tenant_scope(tenant.id):
        first = queue.enqueue("first")
    queue.run(tenant.id, first.id)
    queue.run(tenant.id, Job.objects.get(kind="second").id)
    assert [(line["kind"], line["level"], line["request_id"]) for line in lines()] == [
        ("first", "info", str(first.id)),
        ("second", "error", str(first.id)),
    ]


def test_what_python_and_celery_would_print_in_full_is_logged_without_content():
    program = """
import logging, sys, threading, warnings
import memoryconsole.wsgi
from memoryconsole.celery import app
warnings.warn(sys.argv[1])
thread = threading.Thread(target=int, args=[sys.argv[1]])
thread.start()
thread.join()
def fails(): int(sys.argv[1])
app.task(fails).apply()
int(sys.argv[1])
"""
    printed = subprocess.run([sys.executable, "-c", program, PRIVATE], capture_output=True).stderr
    warning, *crashes = map(json.loads, printed.splitlines())
    assert warning["message"].endswith("UserWarning")
    assert [line["traceback"].rpartition("\n")[2] for line in crashes] == [
        "builtins.ValueError"
    ] * 3
    assert PRIVATE.encode() not in printed
