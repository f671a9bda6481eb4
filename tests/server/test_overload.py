"""The real web server, with every thread held up by a lock in the database."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
from django.db import connections, transaction

from memoryconsole.server import overload
from tests.server.embedded.installation import eventually
from tests.support import as_owner, item

HELD = "SELECT count(*) FROM pg_locks WHERE NOT granted"
ORDINARY = overload.THREADS + overload.ORDINARY_LINE
EXTRA = 3


def test_a_stalled_server_refuses_the_excess_and_stays_ready(gunicorn, agent):
    headers = {"Authorization": f"Bearer {agent.token}"}
    url = "http://{}:{}".format(*gunicorn)
    with (
        httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as http,
        ThreadPoolExecutor(ORDINARY + EXTRA) as clients,
    ):
        with transaction.atomic("owner"), connections["owner"].cursor() as cursor:
            cursor.execute("LOCK jobs_job")
            sent = [clients.submit(http.get, "/api/v1/status") for _ in range(16)]
            eventually(lambda: as_owner(HELD) == [(overload.THREADS,)])
            time.sleep(overload.STALLED_SECONDS + 0.5)
            sent += [
                clients.submit(http.get, "/api/v1/status") for _ in range(ORDINARY + EXTRA - 16)
            ]
            answered = as_completed(sent, timeout=20)
            refused = [next(answered).result() for _ in range(EXTRA)]
            refused.append(http.post("/api/v1/memories", json=item("Keeps bees " * 500_000)))
            assert {each.json()["code"] for each in refused} == {"overloaded"}
            page = http.get("/me")
            assert "not available right now" in page.text
            for each in [*refused, page]:
                assert (each.status_code, each.headers["Retry-After"]) == (503, "2")
                assert each.headers["X-Request-ID"]
            assert http.get("/readyz").status_code == 200
        assert [each.result().status_code for each in sent].count(200) == ORDINARY
        assert http.get("/api/v1/status").status_code == 200


def test_a_sudden_burst_may_fill_the_longest_line(monkeypatch):
    monkeypatch.setattr(overload, "monotonic", lambda: 0)
    pool, release = overload.Pool(2, 100), threading.Event()
    offered = [pool.offer(release.wait) for _ in range(103)]
    release.set()
    assert offered.pop() is None
    assert all(each.result() for each in offered)
    assert pool.offer(release.wait).result()
