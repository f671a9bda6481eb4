"""What agents and staff do, over HTTP."""

import re
from functools import partial

from tests.server.embedded import installation
from tests.support import item

# Nothing here is judged by the clock, so a busy machine only takes longer.
PATIENCE = 600
eventually = partial(installation.eventually, seconds=PATIENCE)


def ok(response):
    assert response.is_success, f"{response.status_code}: {response.text[:500]}"
    return response.json() if "json" in response.headers.get("Content-Type", "") else response


def remember(api, content, **fields):
    return ok(api.post("/memories", json=item(content, **fields)))["memory"]


def recall(api, subject="mira"):
    answer = ok(api.post("/recall", json={"subject": subject, "query": "any", "threshold": 0}))
    return {result["content"] for result in answer["results"]}


def finished(api, path):
    return eventually(lambda: (found := ok(api.get(path)))["state"] == "done" and found)


def erase(api, subject, **options):
    started = ok(api.post("/erasures", json={"subject": subject, **options}))
    return finished(api, f"/erasures/{started['id']}")


class Browser:
    """Signs in through the proxy with a one-time link."""

    def __init__(self, cluster, link):
        self.origin = cluster.url
        self.client = cluster.client(cluster.url, follow_redirects=True)
        self.submit(link)

    def tokens(self, path):
        page = ok(self.client.get(path)).text
        return dict(re.findall(r'"(csrfmiddlewaretoken|stamp)" value="(.+?)"', page))

    def submit(self, path, **fields):
        fields |= self.tokens(path)
        return ok(self.client.post(path, data=fields, headers={"Origin": self.origin}))

    def is_signed_in(self, address):
        cookies = "; ".join(f"{name}={value}" for name, value in self.client.cookies.items())
        options = {"headers": {"Cookie": cookies}, "follow_redirects": False}
        status = self.client.get(f"{address}/staff/learning", **options).status_code
        assert status in (200, 302), status
        return status == 200


def admin_of(cluster, slug):
    link = cluster.command("create_member", slug, f"admin@{slug}.example", "--role=admin")
    return Browser(cluster, link)
