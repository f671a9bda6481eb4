"""A scripted model on loopback, speaking OpenAI's protocol and Anthropic's."""

import json
import sys
import threading
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.conf import settings as django_settings
from django.db import connections

from memoryconsole.llm.client import Cause

RETRY_AFTER = 7
TIMEOUT = 10


class ScriptedModel(ThreadingHTTPServer):
    """Gives what was queued, in order, and after that the emptiest answer that is valid."""

    daemon_threads = False  # closing waits for them

    def __init__(self, settings):
        super().__init__(("127.0.0.1", 0), Handler)
        self.settings = settings
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = deque()
        self.requests = []
        self.headers = []
        self.errors = []
        self.before_answering = None
        # Each is called with the handler and the request, and returns True if it has answered.
        self.quirks = []
        settings.MODEL, settings.MODEL_TIMEOUT = "scripted", TIMEOUT
        settings.MODEL_KEY = "-".join(["scripted", "key"])
        self.use("openai")

    def use(self, api):
        self.api = self.settings.MODEL_API = api
        self.settings.MODEL_URL = self.url + ("/v1" if api == "openai" else "")

    def answer(self, value):
        """Queue a structured answer (a dict) or a chat reply (a str)."""
        text = value if isinstance(value, str) else json.dumps(value)
        self.script.append(lambda handler: handler.complete(text))

    def respond(self, status, body, headers=None):
        """Queue any HTTP response."""
        self.script.append(lambda handler: handler.send(status, body, headers))

    def fail(self, cause):
        """Queue a failure. A timeout also shortens the wait, until that request arrives."""
        match Cause(cause):
            case Cause.TIMEOUT:
                self.settings.MODEL_TIMEOUT = 0.3
                self.script.append(Handler.stall)
            case Cause.REFUSED:
                self.script.append(Handler.refuse)
            case Cause.TOO_LONG:
                self.script.append(Handler.truncate)
            case Cause.MALFORMED:
                self.respond(200, b"<html>Welcome</html>", {"Content-Type": "text/html"})
            case Cause.RATE_LIMITED:
                self.respond(429, error("Slow down."), {"Retry-After": str(RETRY_AFTER)})
            case Cause.UNAUTHORISED:
                self.respond(401, error("Unknown key."))
            case Cause.UNAVAILABLE:
                self.respond(503, error("Overloaded."))

    def handle_error(self, request, client_address):
        self.errors.append(sys.exception())


class Handler(BaseHTTPRequestHandler):
    timeout = 15
    usage = None

    def do_POST(self):
        model = self.server
        path = self.path.removesuffix("?beta=true")
        assert path == {"openai": "/v1/chat/completions"}.get(model.api, "/v1/messages")
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model.requests.append(request)
        model.headers.append({name.lower(): value for name, value in self.headers.items()})
        if model.before_answering:
            try:
                model.before_answering()
            finally:
                connections.close_all()
        with suppress(ConnectionError):
            if any(quirk(self, request) for quirk in model.quirks):
                return
            if model.script:
                model.script.popleft()(self)
            elif schema := schema_of(request):
                self.complete(json.dumps(emptiest(schema)))
            else:
                self.complete("OK.")

    def complete(self, text, finish_reason="stop", stop_reason="end_turn", refusal=None):
        if self.server.api == "openai":
            message = {"role": "assistant", "content": text, "refusal": refusal}
            choice = {"index": 0, "message": message, "finish_reason": finish_reason}
            body = {"object": "chat.completion", "created": 0, "choices": [choice]}
            body["usage"] = self.usage
        else:
            blocks = [{"type": "text", "text": text}] if text else []
            body = {"type": "message", "role": "assistant", "content": blocks}
            body["stop_reason"] = stop_reason
        self.send(200, {"id": "1", "model": "scripted", **body})

    def stall(self):
        if Handler.stall not in self.server.script:
            # Assigned directly: an override made in this thread could outlast the test.
            django_settings.MODEL_TIMEOUT = TIMEOUT
        self.rfile.read(1)  # until the client hangs up

    def refuse(self):
        self.complete(None, stop_reason="refusal", refusal="I cannot help with that.")

    def truncate(self):
        self.complete('{"statements": [{"num', finish_reason="length", stop_reason="max_tokens")

    def send(self, status, body, headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        usual = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        self.send_response(status)
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


def rejecting(words, message="Filtered.", code="content_filter"):
    """A provider that answers 400 to any request with these words in it."""

    def quirk(handler, request):
        if words in json.dumps(request, ensure_ascii=False):
            handler.send(400, error(message, code))
            return True
        return False

    return quirk


def ollama(window):
    """It silently cuts the start of a long prompt, and without `max_tokens` may never stop."""

    def quirk(handler, request):
        assert "max_tokens" in request
        size = sum(len(each["content"].encode()) for each in request["messages"]) // 4
        handler.usage = {"prompt_tokens": size if size <= window else window // 2 + 2}
        if size > window:
            handler.complete(json.dumps(emptiest(schema_of(request))))
            return True
        return False

    return quirk


def reasoning(handler, request):
    """One of OpenAI's reasoning models, which thinks for 20,000 tokens."""
    if "max_tokens" in request:
        message = (
            "Unsupported parameter: 'max_tokens' is not supported with this model. "
            "Use 'max_completion_tokens' instead."
        )
        handler.send(400, error(message, "unsupported_parameter"))
    elif request["max_completion_tokens"] < 20_000:
        handler.complete("", finish_reason="length")
    else:
        return False
    return True


def answering_at_most(limit):
    def quirk(handler, request):
        if (asked := request["max_tokens"]) > limit:
            handler.send(400, error(f"max_tokens is too large: {asked}."))
            return True
        return False

    return quirk


def error(message, code=None):
    return {"type": "error", "error": {"type": "error", "message": message, "code": code}}


def schema_of(request):
    if "response_format" in request:
        return request["response_format"]["json_schema"]["schema"]
    return request.get("output_config", {}).get("format", {}).get("schema")


def emptiest(schema):
    if schema["type"] == "object":
        return {name: emptiest(part) for name, part in schema["properties"].items()}
    return [] if schema["type"] == "array" else schema.get("enum", [""])[0]


@pytest.fixture
def model(settings):
    with ScriptedModel(settings) as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.shutdown()
    if server.errors:
        raise server.errors[0]
