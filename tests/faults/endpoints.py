"""The embedder and the model, scripted on loopback. Each can be made to fail."""

import hashlib
import json
import threading
from collections import Counter
from contextlib import suppress
from http.server import ThreadingHTTPServer

from tests import model_server
from tests.faults.book import WORD

DIMENSIONS = 128
FAILURES = {
    "503": lambda handler: handler.send(503, model_server.error("Overloaded.")),
    "nonsense": lambda handler: handler.send(200, b"<html>Welcome</html>"),
    "hang-up": lambda handler: None,
    "silence": lambda handler: handler.rfile.read(1),
}


def hang(handler):
    handler.connection.settimeout(None)
    handler.rfile.read(1)  # until the caller gives up


class Endpoint(ThreadingHTTPServer):
    api = "openai"
    request_queue_size = 64

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.failure, self.failed = None, Counter()
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(model_server.Handler):
    def do_POST(self):
        with suppress(ConnectionError, TimeoutError, json.JSONDecodeError):  # its caller was killed
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if failure := self.server.failure:
                self.server.failed[failure] += 1
                FAILURES.get(failure, hang)(self)
            else:
                self.answer(request)


class Embedder(Handler):
    def answer(self, request):
        data = [{"index": n, "embedding": vector(text)} for n, text in enumerate(request["input"])]
        self.send(200, {"object": "list", "data": data})


def vector(text):
    """Texts are near only if they hold the same word."""
    digest = hashlib.shake_128(" ".join(WORD.findall(text)).encode()).digest(DIMENSIONS)
    return [byte - 127.5 for byte in digest]


class Model(Handler):
    def answer(self, request):
        answer = model_server.emptiest(model_server.schema_of(request))
        if "statements" in answer:
            messages = json.loads(request["messages"][-1]["content"])["messages"]
            answer["statements"] = [statement(each) for each in messages]
        self.complete(json.dumps(answer))


def statement(message):
    said = message["text"]
    found = {"quote": said, "content": said.removeprefix("Remember that ")}
    return {"number": message["number"], "kind": "fact", "importance": 0.5, **found}
