"""Schemathesis makes requests from the OpenAPI document, and holds the answers against it.

It calls the WSGI application in this process, which is kept off the network meanwhile.
"""

import socket
import uuid
from collections import Counter
from functools import cached_property

import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
from hypothesis import given
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.proof.effort import EFFORT, seeded, trying
from tests.support import Agent, as_owner, run_jobs

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
EXAMPLES = {GenerationMode.POSITIVE: 5, GenerationMode.NEGATIVE: 3}
ABSENT = object()
SCOPES = ["team:support", "environment:crm"]


def fresh():
    return uuid.uuid4().hex[:8]


class World:
    """A person with things to name. What an operation uses up is made anew for each request."""

    def __init__(self, host, proposer):
        self.host, self.proposer, self.subject = host, proposer, f"person-{fresh()}"
        self.memory = self.remember("Keeps bees")
        self.host.say("chat", ("user", "Hello"), ("assistant", "Hi"), subject=self.subject)

    def post(self, path, /, **body):
        return self.host.ok("POST", path, {"subject": self.subject, **body})

    def remember(self, content="", source="user", **fields):
        content = content or f"Note {fresh()}"
        return self.host.remember(content, source, subject=self.subject, **fields)["id"]

    def first(self, path):
        return self.host.ok("GET", path, subject=self.subject)["results"][0]["id"]

    def thread(self):
        name = fresh()
        self.host.say(name, ("user", "I keep bees."), subject=self.subject)
        return name

    def question(self):
        self.remember(source="inference")
        return self.first("questions")

    def conflict(self):
        key = fresh()
        self.remember(key=key)
        self.remember(source={"type": "tool", "ref": "crm"}, key=key)
        return self.first("conflicts")

    def document(self):
        self.post("documents", path="notes", content=fresh(), source={"type": "user"}, lifetime=60)
        return "notes"

    def as_person(self, path, **body):
        return self.host.ok("POST", path, body, headers={"Memory-Person": self.subject})

    def replaced(self):
        key = fresh()
        old, new = self.remember(key=key), self.remember(key=key)
        self.host.ok("DELETE", f"memories/{new}")
        return old

    def assistant(self):
        as_owner("UPDATE tenants_tenant SET personal_keys = true")
        as_owner("UPDATE tenants_key SET revoked_at = now() WHERE personal")  # they are limited
        return self.as_person("me/assistants", name="Laptop")["assistant"]["id"]

    def upload(self):
        as_owner("UPDATE transfer_import SET state = 'undone'")  # previews are limited
        return self.as_person("me/imports", text="Keeps bees")["id"]

    def stranger(self):
        return World(self.host, self.proposer).subject

    @cached_property
    def recall(self):
        return self.post("recall", query="bees")["id"]

    @cached_property
    def procedure(self):
        return self.proposer.remember("Greet first", kind="procedure", subject=self.subject)["id"]

    @cached_property
    def export(self):
        started = self.post("exports")
        run_jobs()
        return started["id"]

    @cached_property
    def erasure(self):
        started = self.post("erasures", subject=self.stranger())
        run_jobs()
        return started["id"]


def real_values(operation, w):
    """By name, what gets a request past 404, or past a rule that a schema cannot state."""
    said = {"content": f"Note {fresh()}", "source": {"type": "user"}}
    special = {
        "write_memories": lambda: {"items": [{"subject": w.subject, **said}]},
        "correct_memory": lambda: {"id": w.remember(), "If-Match": '"1"', **said},
        "delete_memory": lambda: {"id": w.remember()},
        "control_memory": lambda: {"paused": True},
        "post_evidence": lambda: {"id": w.procedure, "version": 1},
        "write_document": lambda: said,
        "list_documents": lambda: {"path": w.document()},
        "delete_document": lambda: {"path": w.document()},
        "renew_documents": lambda: {"paths": [w.document()]},
        "recall": lambda: {"search": ["memories", "messages"], "threshold": 0, "query": "bees"},
        "get_recall": lambda: {"id": w.recall},
        "report_action": lambda: {"recall": w.recall},
        "append_messages": lambda: {"messages": [{"role": "user", "content": "Hello"}]},
        "clear_thread": lambda: {"thread": w.thread()},
        "close_thread": lambda: {"thread": w.thread()},
        "set_state": lambda: {"thread": w.thread(), "If-Match": '"0"'},
        "build_context": lambda: {"token_budget": 2000},
        "fork_thread": lambda: {"to": fresh()},
        "hand_off_thread": lambda: {"to": fresh()},
        "set_switches": lambda: {"may_learn": True},
        "create_console_link": lambda: {"recall": w.recall, "embed": False, "return_url": ABSENT},
        "list_questions": lambda: {"id": w.question()},
        "answer_question": lambda: {"id": w.question()},
        "list_conflicts": lambda: {"id": w.conflict()},
        "settle_conflict": lambda: {"id": w.conflict(), "keep": None},
        "close_scope": lambda: {"scope": "project:kitchen"},
        "reopen_scope": lambda: {"scope": "project:kitchen"},
        "start_erasure": lambda: {"subject": w.stranger()},
        "get_erasure": lambda: {"id": w.erasure},
        "get_export": lambda: {"id": w.export},
        "download_export": lambda: {"id": w.export},
        "share_export": lambda: {"id": w.export},
        "revoke_export_share": lambda: {"id": w.export},
        "get_request": lambda: {"id": w.post("requests", right="access")["id"]},
        "restore_version": lambda: {"id": w.remember(), "If-Match": '"1"', "number": 1},
        "reinstate_memory": lambda: {"id": w.replaced()},
        "preview_deletion": lambda: {"memory": w.memory, "thread": ABSENT, "topic": ABSENT},
        "connect_assistant": lambda: {"id": w.assistant()},
        "disconnect_assistant": lambda: {"id": w.assistant()},
        "erase_own_data": lambda: {"Memory-Person": w.stranger()},
        "upload_import": lambda: {"text": "Keeps bees", "files": ABSENT, "encoding": ABSENT},
        "get_import": lambda: {"id": w.upload()},
        "change_import": lambda: {"id": w.upload(), "action": "discard"},
        "list_import_rows": lambda: {"id": w.upload()},
        "set_system_version": lambda: {"name": "crm"},
    }.get(operation.definition.raw["operationId"], dict)()
    usual = {"subject": w.subject, "id": w.memory, "Idempotency-Key": fresh()}
    usual |= {"scope": ABSENT, "cursor": ABSENT}
    usual["Memory-Person"] = w.subject if operation.path.split("/")[3] == "me" else ABSENT
    return usual | ({"thread": "chat"} if "{thread}" in operation.path else {}) | special


def places(operation, document):
    """For each name that the operation takes, the part of a request that it goes in."""
    parts = {"path": "path_parameters", "query": "query", "header": "headers"}
    raw = operation.definition.raw
    found = {each["name"]: parts[each["in"]] for each in raw.get("parameters", [])}
    for media in raw.get("requestBody", {}).get("content", {}).values():
        body = document["components"]["schemas"][media["schema"]["$ref"].rpartition("/")[2]]
        found = dict.fromkeys(body["properties"], "body") | found
    return found


def can_be_invalid(operation):
    """Any text will do for a person's id in a path."""
    raw = operation.definition.raw
    return "requestBody" in raw or any(
        each["in"] != "path" or each["schema"] != {"type": "string"}
        for each in raw.get("parameters", [])
    )


def exercise(operation, mode, world, statuses):
    where = places(operation, operation.schema.raw_schema)

    @seeded(operation.label)
    @trying(EXAMPLES[mode] * EFFORT)
    @given(operation.as_strategy(mode), st.data())
    def send(case, data):
        real = {k: v for k, v in real_values(operation, world).items() if k in where}
        # The real values would hide the generated ones, so each takes its turn to be left out.
        real.pop(
            data.draw(st.none() | st.sampled_from([None, *real]), label="left as generated"), None
        )
        if mode == GenerationMode.POSITIVE and "body" in where.values():
            case.media_type = "application/json"
            case.body = case.body if isinstance(case.body, dict) else {}
        for name, value in real.items():
            part = getattr(case, where[name])
            if where[name] != "body" or isinstance(part, dict):
                given_values = {**(part or {}), name: value}.items()
                setattr(case, where[name], {k: v for k, v in given_values if v is not ABSENT})
        response = case.call(headers={"Authorization": f"Bearer {world.host.token}"})
        statuses[response.status_code] += 1
        case.validate_response(response, checks=CHECKS)

    send()


@pytest.fixture(autouse=True)
def offline(db, monkeypatch):
    """Generated text can look like an address. No route may look one up, or call it."""
    tried, connect = [], socket.socket.connect

    def refuse(*arguments, **options):
        tried.append(arguments)
        raise OSError("This test has no network.")

    def connect_locally(self, address):
        return connect(self, address) if self.family == socket.AF_UNIX else refuse(address)

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", connect_locally)
    yield
    assert not tried


@pytest.fixture
def schema(db):
    # Given here, so that no schemathesis.toml that lies about is read.
    config = schemathesis.Config.from_dict(
        {
            "generation": {"with-security-parameters": False},
            "analysis": {"constants": {"enabled": False}},
        }
    )
    application = get_wsgi_application()
    return schemathesis.openapi.from_wsgi("/api/openapi.json", application, config=config)


@pytest.mark.usefixtures("without_meaning")
def test_every_operation_answers_as_the_document_says(schema, tenant, subtests):
    host = Agent(tenant, "App", can="read,write,link,privacy", scopes=SCOPES)
    proposer, total = Agent(tenant, "Coach"), Counter()
    operations = [each.ok() for each in schema.get_all_operations()]
    assert len(operations) == sum(map(len, schema.raw_schema["paths"].values())) > 50
    for operation in operations:
        with subtests.test(operation.label):
            world, statuses = World(host, proposer), Counter()
            exercise(operation, GenerationMode.POSITIVE, world, statuses)
            if can_be_invalid(operation):
                exercise(operation, GenerationMode.NEGATIVE, world, statuses)
            total += statuses
            assert min(statuses) < 300, f"It was never reached: {dict(statuses)}"
    print(len(operations), "operations:", dict(sorted(total.items())))
