"""Bodies with no Content-Length, sent to the real web server."""

import http.client
import json
from contextlib import closing

from memoryconsole.lib import limits
from tests.support import item

CALL = {"name": "search_memory", "arguments": {"query": "bees"}}
BODIES = {
    "/api/v1/memories": item("Keeps bees in Köln"),
    "/mem0/v3/memories/search/": {"query": "bees", "filters": {"user_id": "mira"}},
    "/mcp": {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": CALL},
}
END = b"0\r\n\r\n"


def chunks(data, size):
    pieces = (data[at : at + size] for at in range(0, len(data), size))
    return b"".join(b"%x\r\n%s\r\n" % (len(each), each) for each in pieces)


def test_chunked_bodies_are_read_up_to_the_limit(gunicorn, agent, live_server):
    def post(path, sent, address=gunicorn, token=agent.token):
        headers = {"Authorization": f"Bearer {token}", "Memory-Subject": "mira"}
        with closing(http.client.HTTPConnection(*address, timeout=60)) as connection:
            connection.request("POST", path, sent, headers | {"Transfer-Encoding": "chunked"})
            response = connection.getresponse()
            return response.status, json.dumps(json.load(response), ensure_ascii=False)

    for path, body in BODIES.items():
        data = json.dumps(body, ensure_ascii=False).encode()
        full = chunks(data.ljust(limits.BODY_BYTES), 65_536)
        for sent in (chunks(data, 1), full):
            status, answer = post(path, sent + END)
            assert (status < 300, "Keeps bees in Köln" in answer) == (True, True), answer
        # These never end, so an answer shows that the server did not wait for the rest.
        status, answer = post(path, full + chunks(b" " * 2048, 2048))
        assert (status, str(limits.BODY_BYTES) in answer) == (413, True)
        assert post(path, chunks(data, 9), token=agent.token[:-1])[0] == 401
        assert post(path, b"not a size\r\n")[0] == 400

    development = (live_server.thread.host, live_server.thread.port)
    assert post("/mcp", END, development)[0] == 411
