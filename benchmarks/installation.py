"""A real `memoryconsole serve` with default settings, and a light client for it."""

import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

import django
import psutil
import psycopg

from memoryconsole.server.embedded.home import DATABASE, OWNER_ROLE, Home

TENANT = "bench"
COMMAND = [sys.executable, "-m", "memoryconsole"]


class Refused(Exception):
    pass


class Api:
    """One kept-alive connection. httpx would add most of a millisecond to each request."""

    def __init__(self, url: str, key: str) -> None:
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=300)
        self.headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        self.used = time.monotonic()

    def send(self, method: str, path: str, body: dict | None = None, **headers: str) -> dict:
        if time.monotonic() - self.used > 60:  # before the server drops it as idle
            self.connection.close()
        data = None if body is None else json.dumps(body).encode()
        self.connection.request(method, f"/api/v1{path}", data, self.headers | headers)
        response = self.connection.getresponse()
        text, self.used = response.read(), time.monotonic()
        answer = json.loads(text) if text[:1] == b"{" else {}
        # The gate's refusal is an answer, and not a failure.
        if response.status >= 400 and "outcome" not in answer:
            raise Refused(f"{method} {path}: {response.status} {text[:300]!r}")
        return answer

    def get(self, path: str) -> dict:
        return self.send("GET", path)

    def post(self, path: str, **body) -> dict:
        return self.send("POST", path, body)

    def opt_in(self, subject: str) -> None:
        """To every topic that the policy offers."""
        for topic, rule in self.get("/policy")["topics"].items():
            if rule == "opt_in":
                terms = {"topic": topic, "given": True, "wording": "Benchmark"}
                self.post("/consents", subject=subject, **terms)

    def settle(self) -> None:
        while self.get("/status")["pending_jobs"]:
            time.sleep(0.25)


@dataclass
class Installation:
    home: Home
    url: str
    pid: int

    def manage(self, *arguments: str) -> str:
        command, env = [*COMMAND, *arguments], environment(self.home.path)
        return subprocess.check_output(command, env=env, text=True).strip()

    def address(self, database: str = DATABASE) -> str:
        return (
            f"host={self.home.sockets / 'postgres'} port=5432 user={OWNER_ROLE} dbname={database}"
        )

    @cached_property
    def sql(self) -> psycopg.Connection:
        """As the owner, for set-up alone."""
        return psycopg.connect(self.address(), autocommit=True)

    def value(self, query: str, *parameters):
        return self.sql.execute(query, parameters or None).fetchone()[0]

    def scratch(self, name: str) -> str:
        """The address of a new, empty database on the same server."""
        self.sql.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        self.sql.execute(f"CREATE DATABASE {name}")
        return self.address(name)

    @cached_property
    def key(self) -> str:
        if not self.value("SELECT count(*) FROM tenants_tenant WHERE slug = %s", TENANT):
            self.manage("create_tenant", TENANT)
        return self.manage("create_key", TENANT, "--agent=Bench", "--can=read,write,link,privacy")

    @cached_property
    def api(self) -> Api:
        return Api(self.url, self.key)

    def count(self, what: str, subject: str) -> int:
        """How many of a subject's memories are in use, or how many messages can be searched."""
        rows = {
            "memories": "memories_memory m JOIN tenants_scope s ON s.id = m.scope_id "
            "WHERE state = 'active'",
            "messages": "threads_message WHERE searchable",
        }[what]
        person = "(SELECT id FROM tenants_subject WHERE external_id = %s)"
        return self.value(f"SELECT count(*) FROM {rows} AND subject_id = {person}", subject)


def megabytes(pid: int) -> float:
    """The proportional set size of `serve` and all that it started, PostgreSQL included."""
    parent, total = psutil.Process(pid), 0
    for process in [parent, *parent.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 1e6


def environment(home: Path | str) -> dict[str, str]:
    """Ours, without the settings that would lead to anyone's real data."""
    elsewhere = ("DATABASE_URL", "DATABASE_OWNER_URL", "CELERY_BROKER_URL", "MEMORYCONSOLE_LEDGER")
    kept = {name: value for name, value in os.environ.items() if name not in elsewhere}
    return kept | {"MEMORYCONSOLE_HOME": str(home)}


def use_home(home: Path | str) -> None:
    """Load Django into this process, for what the API cannot do. It works for one home only."""
    env = environment(home) | {"DJANGO_SETTINGS_MODULE": "memoryconsole.settings"}
    os.environ.clear()
    os.environ.update(env)
    django.setup()


def consolidate() -> None:
    """Start the consolidation that would come within ten minutes. Call `use_home` first."""
    from memoryconsole.learning.consolidate import schedule
    from memoryconsole.tenants.isolation import tenant_scope
    from memoryconsole.tenants.models import Tenant

    with tenant_scope(Tenant.objects.get().id):
        schedule()


@contextmanager
def serving(keep: str | None = None) -> Iterator[Installation]:
    """In a new home that is removed afterwards, or else in the one to keep."""
    with ExitStack() as stack:
        home = Path(keep or stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))).resolve()
        mark = home / "benchmark"
        if home.is_dir() and any(home.iterdir()) and not mark.exists():
            sys.exit(f"No benchmark made {home}, and this one would fill it. Name a new folder.")
        Home(home).create()
        mark.touch()
        command, env = [*COMMAND, "serve", "--port=0"], environment(home)
        # A line for each request would bury the tables, and a terminal would slow the server.
        log = stack.enter_context((home / "serve.log").open("w"))
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, env=env)
        stack.enter_context(server)
        stack.callback(server.terminate)
        for line in server.stdout:
            if ready := re.search(r"ready at (http\S+)", line):
                yield Installation(Home(home), ready[1], server.pid)
                return
        sys.exit(f"`memoryconsole serve` failed to start.\n{Path(log.name).read_text()}")
