import re
import secrets
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import httpx
import psutil
import pytest
from django.conf import settings
from django.core.management import CommandError

from memoryconsole.maintenance import clients
from memoryconsole.server.deployment import startup
from memoryconsole.server.embedded.home import APP_ROLE, OWNER_ROLE
from tests.server.embedded.installation import eventually
from tests.support import as_owner, item


def url(role, database):
    return f"postgres://{role}@{quote(settings.DATABASES['owner']['HOST'], safe='')}/{database}"


def test_from_an_empty_server_to_three_processes_that_keep_nothing(install, db, tmp_path):
    app = install(
        DATABASE_ADMIN_URL=url(OWNER_ROLE, "postgres"),
        DATABASE_OWNER_URL=url("apart_owner", "apart"),
        DATABASE_URL=url(f"apart_app:{secrets.token_hex()}", "apart"),
        CELERY_BROKER_URL=f"{settings.CELERY_BROKER_URL}?virtual_host=2",
        MEMORYCONSOLE_SECRET_KEY=secrets.token_urlsafe(50),
        MEMORYCONSOLE_LEDGER=str(tmp_path),
    )
    app.run("create_database")
    roles = """SELECT rolname, rolbypassrls, rolpassword IS NOT NULL FROM pg_authid
               WHERE starts_with(rolname, 'apart') ORDER BY 1"""
    assert as_owner(roles) == [("apart_app", False, True), ("apart_owner", True, False)]
    assert "memoryconsole migrate" in app.run("scheduler", fails=True)
    app.run("migrate")

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    app.url = f"http://127.0.0.1:{port}"

    def status(address):
        with suppress(httpx.TransportError):
            return httpx.get(address, trust_env=False, timeout=60).status_code

    web = app.popen("web", f"--port={port}", stdout=subprocess.PIPE)
    processes = [web, app.popen("worker"), app.popen("scheduler")]
    try:
        first_run = web.stdout.readline().split()[-1]
        assert eventually(lambda: status(first_run)) == 200
        app.run("create_tenant", "acme")
        api = app.api(app.run("create_key", "acme", "--agent=App", "--can=read,write,privacy"))
        assert status(first_run) == 410
        assert api.post("/memories", json=item("Keeps bees")).status_code == 201
        erasure = api.post("/erasures", json={"subject": "mira"}).json()["id"]
        eventually(lambda: api.get(f"/erasures/{erasure}").json()["state"] == "done")
        for process in processes:
            given = psutil.Process(process.pid).environ()
            assert [name for name in given if name.startswith("DATABASE_")] == ["DATABASE_URL"]
    finally:
        for process in processes:
            process.terminate()
    assert [process.wait(60) for process in processes] == [0, 0, 0]
    assert not app.home.exists()


def test_the_documented_sql_needs_no_superuser(db):
    page = (Path(__file__).parents[3] / "docs/production.md").read_text()
    [script] = re.findall(r"```sql\n(.*?)```", page, re.S)
    psql = [clients.folder() / "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--quiet"]

    def run(role, database, text):
        command = [*psql, url(role, database)]
        done = subprocess.run(command, input=text, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    # As a managed service's admin has it, for whom the service installs pgvector.
    as_owner("CREATE ROLE service_admin LOGIN CREATEROLE CREATEDB BYPASSRLS")
    run(OWNER_ROLE, "template1", "CREATE EXTENSION vector")
    try:
        # The tests' own roles and database have the documented names.
        run("service_admin", "postgres", script.replace("memoryconsole", "managed"))
    finally:
        run(OWNER_ROLE, "template1", "DROP EXTENSION vector")
    run("managed_owner", "managed", "CREATE TABLE migrated (embedding halfvec(3))")
    run("managed_app", "managed", "SELECT 1")
    roles = """SELECT rolname, rolbypassrls, pg_has_role(oid, 'managed_owner', 'MEMBER')
               FROM pg_roles WHERE starts_with(rolname, 'managed') ORDER BY 1"""
    assert as_owner(roles) == [("managed_app", False, False), ("managed_owner", True, True)]


def test_no_process_starts_as_a_role_that_bypasses_row_security(db):
    startup.require_fit_database()
    as_owner(f"ALTER ROLE {APP_ROLE} BYPASSRLS")
    try:
        with pytest.raises(CommandError, match=r"bypasses row-level security.*create_database"):
            startup.require_fit_database()
    finally:
        as_owner(f"ALTER ROLE {APP_ROLE} NOBYPASSRLS")
