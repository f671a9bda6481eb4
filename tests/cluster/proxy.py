"""deploy/nginx.conf, with TLS, in front of both web processes."""

from memoryconsole.lib import limits
from tests.cluster.cluster import WEBS
from tests.cluster.servers import HOME
from tests.cluster.users import admin_of, ok, recall, remember

JSON = {"Content-Type": "application/json"}


def behind_nginx(cluster):
    cluster.admin = admin = admin_of(cluster, "acme")
    assert admin.is_signed_in(cluster.url)
    assert {cookie.secure for cookie in admin.client.cookies.jar} == {True}
    ok(admin.client.get("/static/console.css"))
    yield "a one-time link signs in over TLS, with secure cookies"

    api = cluster.api(cluster.token)
    too_long = api.post("/memories", content=b" " * (limits.BODY_BYTES + 1), headers=JSON)
    assert (too_long.status_code, too_long.json()["status"]) == (413, 413)
    upload = {"files": ("large.csv", b"x" * (limits.IMPORT_BYTES + 1))}
    form = admin.tokens("/staff/imports")
    headers = {"Origin": cluster.url}
    too_long = admin.client.post("/staff/imports", data=form, files=upload, headers=headers)
    assert too_long.is_client_error
    assert "Content-Security-Policy" in too_long.headers, "nginx refused it first."
    yield "a request and an upload over their limits get the product's own answers"

    for number, web in enumerate(WEBS):
        cluster.stop([web])
        for each in range(5):
            remember(api, "Keeps bees", subject=f"rolling-{number}-{each}")
            assert recall(api, f"rolling-{number}-{each}") == {"Keeps bees"}
        cluster.start([web])
    yield "with either web process stopped, every request is answered"

    ok(api.get("/memories", params={"subject": "mira"}))
    logged = "".join(file.read_text() for file in HOME.folder("logs").glob("nginx*.log"))
    assert all(f"127.0.0.1:{cluster.ports[web]}" in logged for web in WEBS)
    assert not [word for word in ("mira", "mcl_", "/api/") if word in logged]
    yield "nginx's logs name both web processes, and no path, link or person"
