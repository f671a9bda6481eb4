import signal

import httpx
import psutil

from memoryconsole.catalogue.registry import FILES
from memoryconsole.search import embedder
from memoryconsole.search.embedders.library import ENGLISH
from tests.server.embedded.installation import alive, eventually
from tests.support import item


def recall(api, query):
    try:
        response = api.post("/recall", json={"subject": "zzmira", "query": query})
    except httpx.TransportError:
        return None
    return response.is_success and [each["content"] for each in response.json()["results"]]


def test_an_installation_from_first_command_through_crashes_to_a_clean_stop(
    install, tmp_path, settings
):
    settings.EMBEDDER, model = ENGLISH, tmp_path / "model"
    embedder.fetch()
    [graph] = settings.MODEL_CACHE.glob("fastembed/models--Xenova--all-Mini*/*/*/onnx/model.onnx")
    app = install(MEMORYCONSOLE_EMBEDDER_PATH=str(model))
    app.run("create_tenant", "acme")
    assert not list(app.home.glob("run/*.pid"))
    app.start()
    assert "Already running" in app.run("serve", "--port=0", fails=True)
    token = app.run("create_key", "acme", "--agent=Coach", "--can=read,write")
    api = app.api(token)

    # Only the web server listens, and only on loopback.
    listening = {
        connection.laddr
        for process in app.family()
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    assert [f"http://{host}:{port}" for host, port in listening] == [app.url]

    # With no model, and a broker that loses the job, the write still ends up embedded.
    app.child("valkey").kill()
    assert (
        api.post("/memories", json=item("Keeps bees in zzhives", subject="zzmira")).status_code
        == 201
    )
    assert api.get("/status").json() == {"pending_jobs": 1}
    assert recall(api, "honey insects") == []
    for name in ("worker", "scheduler", "web", "postgres"):
        app.child(name).kill()
    model.symlink_to(graph.parents[1])
    eventually(lambda: recall(api, "honey insects") == ["Keeps bees in zzhives"])
    eventually(lambda: api.get("/status").json() == {"pending_jobs": 0})

    family = app.family()
    assert len(family) > 5
    app.process.kill()
    eventually(lambda: not alive(family))
    logs = app.log.read_text() + "".join(log.read_text() for log in app.home.glob("logs/*"))
    assert "restarting" in logs
    assert "zz" not in logs

    app.start()
    assert recall(app.api(token), "honey insects") == ["Keeps bees in zzhives"]
    family = app.family()
    app.process.send_signal(signal.SIGINT)
    assert app.process.wait(60) == 0
    assert alive(family) == []
    assert {path.name for path in app.home.iterdir()} <= set(FILES)
    assert (app.home / "secret.key").stat().st_mode & 0o077 == 0
