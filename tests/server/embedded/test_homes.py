import os
import re
import shutil
import socket
import subprocess
from urllib.parse import quote

import httpx
import psycopg
import pytest
from django.conf import settings

from memoryconsole.server.embedded.home import APP_ROLE, OWNER_ROLE, Home
from tests.server.embedded.installation import alive
from tests.support import as_owner, item
from tests.test_project import ROOT, anchors


def test_the_demo_prints_links_and_a_curl_line_that_work(install, tmp_path):
    app = install(DATABASE_URL="postgres:///must-not-be-used", MEMORYCONSOLE_LEDGER=str(tmp_path))
    app.start("demo")
    printed = app.log.read_text()
    curl = re.search(r"curl .*?}'", printed, re.DOTALL)[0]
    answer = subprocess.run(curl + " --noproxy '*'", shell=True, capture_output=True, text=True)
    assert "whippet" in answer.stdout

    links = re.findall(r"http\S+/link/\S+", printed)
    assert len(links) == 4
    tours = re.findall(r"docs/tour.md#(\S+)", printed)
    assert len(tours) == 4
    assert set(tours) <= anchors(ROOT / "docs/tour.md")
    for link in links:
        with httpx.Client(follow_redirects=True, trust_env=False) as visitor:
            csrf = re.search(r'csrfmiddlewaretoken" value="(\w+)', visitor.get(link).text)[1]
            page = visitor.post(link, data={"csrfmiddlewaretoken": csrf})
            assert (page.status_code, "Sign out" in page.text) == (200, True)
            assert visitor.get(f"{app.url}/static/console.css").status_code == 200
    assert [path.name for path in app.home.iterdir()] == ["demo"]
    assert len(list(app.home.glob("demo/ledger/*"))) > 0
    assert list(tmp_path.iterdir()) == []
    family = app.family()
    app.stop()
    assert alive(family) == []


@pytest.mark.parametrize("roles", ["as documented", "one superuser"])
def test_external_servers_are_used_when_given(install, db, roles):
    name, host = roles.replace(" ", "_"), quote(settings.DATABASES["owner"]["HOST"], safe="")
    as_owner(f"CREATE ROLE {name} LOGIN BYPASSRLS")
    as_owner(f"CREATE DATABASE {name} OWNER {name}")
    superuser, owner, restricted = (
        f"postgres://{role}@{host}/{name}" for role in (OWNER_ROLE, name, APP_ROLE)
    )
    with psycopg.connect(superuser) as connection:
        connection.execute("CREATE EXTENSION vector")
    urls = {"DATABASE_URL": restricted, "DATABASE_OWNER_URL": owner}
    app = install(
        CELERY_BROKER_URL=f"{settings.CELERY_BROKER_URL}?virtual_host=1",
        **(urls if roles == "as documented" else {"DATABASE_URL": superuser}),
    )
    app.run("create_tenant", "acme")
    token = app.run("create_key", "acme", "--agent=Coach", "--can=write")
    app.start()
    assert app.api(token).post("/memories", json=item("Keeps bees")).status_code == 201
    assert {process.name() for process in app.family()}.isdisjoint({"postgres", "valkey-server"})
    assert "DATABASE_OWNER_URL" not in app.child("web").environ()


def test_commands_side_by_side_share_one_database_in_an_awkward_home(install):
    app = install("a home, with a " + "very " * 15 + "long name")
    commands = [app.popen("create_tenant", slug) for slug in ("one", "two", "three")]
    assert [command.wait(180) for command in commands] == [0, 0, 0]
    assert not list(app.home.glob("run/*.pid"))
    shutil.rmtree(Home(app.home).sockets)


def test_text_that_the_terminal_cannot_show_is_escaped(install, tmp_path):
    app, file = install(PYTHONIOENCODING="ascii"), tmp_path / "memories.csv"
    file.write_text("subject,content\nmira,Runs a café\n", encoding="utf-8")
    app.run("create_tenant", "acme")
    assert "Runs a caf\\xe9" in app.run("import_memories", "acme", file, "--preview")


def test_a_port_in_use_is_reported_at_once(install):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        error = install().run("serve", f"--port={taken.getsockname()[1]}", fails=True)
    assert "Choose another port" in error


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root hands PostgreSQL to another account.")
def test_root_is_told_when_postgresql_cannot_reach_the_home(install):
    app = install()
    app.home.parent.chmod(0o700)
    assert f"chmod o+x {app.home.parent}" in app.run("create_tenant", "acme", fails=True)
