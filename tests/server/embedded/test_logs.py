"""What real web and worker processes write, and how they share a key's limit."""

import json
import socket

import httpx
import psycopg

from memoryconsole.server.embedded.home import DATABASE, OWNER_ROLE, Home
from tests.server.embedded.installation import eventually
from tests.support import item

WHO, TEXT = "zzmira", "Keeps zzbees"


def test_logs_follow_a_request_into_its_jobs_and_hold_no_content(install):
    app = install(MEMORYCONSOLE_RATE_LIMIT="30/hour")
    app.start()
    app.run("create_tenant", "acme")
    token = app.run("create_key", "acme", "--agent=App", "--can=read,write,link,privacy")
    api = app.api(token)

    def lines(answer=None):
        after_the_greeting = "{" + app.log.read_text().partition("ready at")[2].partition("\n{")[2]
        found = [json.loads(line) for line in after_the_greeting.split("\n")[:-1]]
        wanted = answer and answer.headers["X-Request-ID"]
        return [line for line in found if wanted in (None, line["request_id"])]

    def as_owner(sql):
        host = str(Home(app.home).sockets / "postgres")
        with psycopg.connect(host=host, user=OWNER_ROLE, dbname=DATABASE) as connection:
            connection.execute(sql)

    answers = [
        api.post("/memories", json=item(TEXT, subject=WHO)),
        api.post("/recall", json={"subject": WHO, "query": "zzbees"}),
        api.get("/memories", params={"subject": WHO}),
        api.get(f"/subjects/{WHO}"),
        api.post("/console-links", json={"subject": WHO}),
    ]
    link = answers[-1].json()["url"]
    answers.append(httpx.get(link, trust_env=False))
    assert TEXT in answers[1].text
    for answer in answers:
        assert answer.is_success
        assert [line["status"] for line in lines(answer) if "route" in line] == [answer.status_code]
    with socket.create_connection(("127.0.0.1", api.base_url.port)) as raw:
        raw.sendall(f"GET /{WHO} {TEXT}\r\n\r\n".encode())
        assert b" 400 " in raw.recv(100)

    # PostgreSQL's errors quote the row, first to the web process and then to the worker.
    as_owner("""CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN RAISE ''% %'', OLD, NEW; END';
                CREATE TRIGGER refuse BEFORE INSERT OR DELETE ON memories_revision
                FOR EACH ROW EXECUTE FUNCTION refuse()""")
    crash = api.post("/memories", json=item("Sails a zzketch", subject=WHO))
    assert crash.status_code == 500
    assert "[P0001]" in lines(crash)[0]["traceback"]
    erasure = api.post("/erasures", json={"subject": WHO})
    failure = eventually(lambda: [line for line in lines(erasure) if "traceback" in line])[0]
    assert (failure["kind"], "[P0001]" in failure["traceback"]) == ("privacy.erase", True)
    as_owner("DROP TRIGGER refuse ON memories_revision")
    eventually(lambda: any("(privacy.erase) is done" in each["message"] for each in lines(erasure)))

    # The count outlives the process that made it.
    eventually(lambda: api.get("/status").status_code == 429)
    [process] = app.child("web").children()
    process.kill()
    process.wait(60)
    assert app.api(token).get("/status").status_code == 429
    app.child("valkey").suspend()
    assert app.api(token).get("/status").status_code == 200
    app.child("valkey").resume()

    app.stop()
    assert "Refused a malformed request." in [line["message"] for line in lines()]
    everything = app.log.read_text() + "".join(log.read_text() for log in app.home.glob("logs/*"))
    for secret in (WHO, "zzbees", "zzketch", token.strip(), link.rpartition("/")[2]):
        assert secret not in everything
