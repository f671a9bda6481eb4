"""A real installation, from markers in every store to none in any byte, and back from a backup."""

import io
import json
import threading
import zipfile
from contextlib import suppress

import httpx
import psycopg

from memoryconsole.server.embedded.home import DATABASE, OWNER_ROLE, Home
from tests.server.embedded.installation import eventually
from tests.support import item

PLACES = "id name email said thread text old quote ref key meta scope held rule action url note"
# PostgreSQL's own tables hold a marker too once they are analysed.
ANALYSE = "ANALYZE; CHECKPOINT"


def markers(who):
    # Ending in a digit, they come through the stemmer whole.
    return {place: f"zq{who}{place}7" for place in PLACES.split()}


def plant(api, m):
    def ok(method, path, body, **options):
        response = api.request(method, path, json=body, **options)
        assert response.is_success, response.text
        return response.json()

    def remember(text, source="user", **fields):
        return ok("POST", "/memories", item(text, source, subject=m["id"], **fields))["memory"]

    person = {"subject": m["id"]}
    ok(
        "PATCH",
        f"/subjects/{m['id']}",
        {"name": m["name"], "emails": [f"{m['email']}@example.com"]},
    )
    said = {"messages": [{"role": "user", "content": f"Is {m['said']} open today?"}]}
    ok("POST", f"/threads/{m['thread']}/messages", person | said)
    origin = {"type": "user", "ref": m["ref"], "quote": m["quote"]}
    first = remember(f"Keeps {m['old']}", origin, key=m["key"], metadata={"a": m["meta"]})
    ok(
        "PATCH",
        f"/memories/{first['id']}",
        {"content": f"Keeps {m['text']}"},
        headers={"If-Match": '"1"'},
    )
    remember("Wants oak", scope=f"project:{m['scope']}")
    remember(f"Likes {m['held']}", "web", kind="preference")
    remember("Sums up", "summary", derived_from=[first["id"]], derived_by={"rule": m["rule"]})
    recalled = ok("POST", "/recall", person | {"query": m["text"]})
    ok("POST", "/actions", {"recall": recalled["id"], "name": m["action"]})
    way_back = {"return_url": f"https://{m['url']}.example"}
    link, _unspent = (ok("POST", "/console-links", person | way_back) for _ in range(2))
    with httpx.Client(trust_env=False) as browser:
        token = browser.get(link["url"]).text.split('name="csrfmiddlewaretoken" value="')[1][:64]
        assert browser.post(link["url"], data={"csrfmiddlewaretoken": token}).status_code == 302
    ok("POST", "/requests", person | {"right": "rectification", "details": m["note"]})
    export = ok("POST", "/exports", person)["id"]
    eventually(lambda: api.get(f"/exports/{export}").json()["state"] == "done")
    return export


def found_in(home, wanted):
    """Every byte under the home. An export is compressed, so its own bytes are looked for."""
    found = set()
    for path in home.rglob("*"):
        with suppress(FileNotFoundError):
            data = path.read_bytes() if path.is_file() else b""
            assert not zipfile.is_zipfile(path) or "postgres" in path.parts, "Unpack this."
            found |= {each for each in wanted if each in data + bytes(path)}
    return found


def test_an_erasure_survives_a_killed_worker_and_a_restore(install, tmp_path):
    app = install()
    app.start()
    app.run("create_tenant", "acme")
    api = app.api(app.run("create_key", "acme", "--agent=App", "--can=read,write,link,privacy"))
    gone, stays = markers("gone"), markers("stays")
    wanted = {}
    for m in (gone, stays):
        archive = api.get(f"/exports/{plant(api, m)}/download").content
        report = zipfile.ZipFile(io.BytesIO(archive)).read("report.html").decode()
        assert m["text"] in report
        at = archive.index(b"memories.csv") + 120
        wanted[m["id"]] = {each.encode() for each in m.values()} | {archive[at : at + 24]}
    gone_bytes, stays_bytes = wanted.values()
    host = str(Home(app.home).sockets / "postgres")
    owner = psycopg.connect(host=host, user=OWNER_ROLE, dbname=DATABASE, autocommit=True)
    owner.execute(ANALYSE)
    assert found_in(app.home, gone_bytes | stays_bytes) == gone_bytes | stays_bytes
    neighbour = api.get("/memories", params={"subject": stays["id"]}).json()
    app.run("backup", tmp_path / "backup")
    eventually(lambda: api.get("/status").json()["pending_jobs"] == 0)

    # The purge gets through the memories, and then blocks on the messages until it is killed.
    with owner.transaction():
        owner.execute("SELECT FROM threads_message FOR UPDATE")
        id = api.post("/erasures", json={"subject": gone["id"]}).json()["id"]
        stop, answers = threading.Event(), []

        def race():
            while not stop.wait(0.02):
                racing = item(f"Late {gone['text']}", subject=gone["id"])
                answers.append(api.post("/memories", json=racing).status_code)

        racer = threading.Thread(target=race)
        racer.start()
        # A racing write waits for locks too, but not for this connection's.
        blocked = "SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        eventually(lambda: owner.execute(blocked).fetchone())
        for process in [*app.child("worker").children(), app.child("worker")]:
            process.kill()
        assert owner.execute("SELECT count(*) FROM memories_memory").fetchone() == (4,)
        assert api.get(f"/erasures/{id}").json()["state"] == "running"
        stop.set()
        racer.join()
    owner.execute("UPDATE jobs_job SET retry_at = now()")
    owner.close()
    assert set(answers) == {422}
    eventually(lambda: api.get(f"/erasures/{id}").json()["state"] == "done")
    assert found_in(app.home, gone_bytes), "Deleting alone leaves the bytes."

    app.run("scrub")
    assert found_in(app.home, gone_bytes | stays_bytes) == stays_bytes
    assert not [each for each in gone.values() if each in app.log.read_text()]
    assert api.get("/memories", params={"subject": stays["id"]}).json() == neighbour
    (tmp_path / "receipt.json").write_text(json.dumps(api.get(f"/erasures/{id}").json()["receipt"]))
    assert '"scrubbed"' in app.run("verify_receipt", tmp_path / "receipt.json")

    app.run("restore", tmp_path / "backup")
    assert api.get(f"/subjects/{gone['id']}").status_code == 404
    assert api.post("/recall", json={"subject": gone["id"]}).json()["results"] == []
    assert api.get("/memories", params={"subject": stays["id"]}).json() == neighbour
    receipt = api.get(f"/erasures/{id}").json()["receipt"]
    assert (receipt["stage"], receipt["stores"]["memories_memory"]) == (
        "erased",
        {"before": 4, "after": 0},
    )
