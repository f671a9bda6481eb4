"""An installation in separate processes. Nothing restarts one but the fault that killed it."""

import os
import signal
import time
from contextlib import ExitStack, contextmanager, suppress

import httpx
import psutil
from django.conf import settings
from django.db import connections

from memoryconsole.server.embedded import database, services
from memoryconsole.server.embedded.home import APP_ROLE, DATABASE
from memoryconsole.server.embedded.processes import Child
from tests.faults import endpoints
from tests.server.embedded.installation import alive, free_port

WORKERS = ["worker-1", "worker-2"]
ENDPOINT_TIMEOUT = "2"


class GaveUp(Exception):
    pass


def wait_for(what, check, seconds=180, every=0.05):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        if time.monotonic() > deadline:
            raise GaveUp(f"Waited {seconds} seconds for {what}.")
        time.sleep(every)
    return result


class Stack(ExitStack):
    def start(self, port):
        home, port = settings.HOME, port or free_port()
        self.url, self.logs = f"http://127.0.0.1:{port}", home.folder("logs")
        self.http = self.enter_context(httpx.Client(base_url=self.url, trust_env=False))
        self.embedder = endpoints.Endpoint(endpoints.Embedder)
        self.model = endpoints.Endpoint(endpoints.Model)
        self.children = {"postgres": self.enter_context(database.running_postgres(home))}
        database.prepare()
        apps = [
            self.app("web", "web", f"--port={port}", is_ready=self.is_ready),
            *(self.app(name, "worker") for name in WORKERS),
            self.app("scheduler", "scheduler"),
        ]
        for child in [services.valkey(home), *apps]:
            self.children[child.name] = child
            self.callback(child.stop)
        self.restart(*(name for name in self.children if name != "postgres"))

    def app(self, name, *command, **options):
        home = settings.HOME
        env = {k: v for k, v in services.owner_environment(home).items() if "DJANGO_" not in k}
        env |= {
            "DATABASE_URL": f"postgres://{APP_ROLE}@/{DATABASE}?host={home.sockets}/postgres",
            "CELERY_BROKER_URL": settings.CELERY_BROKER_URL,
            "PGAPPNAME": name,
            "MEMORYCONSOLE_EMBEDDER": "scripted",
            "MEMORYCONSOLE_EMBEDDER_URL": self.embedder.url,
            "MEMORYCONSOLE_EMBEDDER_DIMENSIONS": str(endpoints.DIMENSIONS),
            "MEMORYCONSOLE_EMBEDDER_TIMEOUT": ENDPOINT_TIMEOUT,
            "MEMORYCONSOLE_MODEL": "scripted",
            "MEMORYCONSOLE_MODEL_URL": self.model.url,
            "MEMORYCONSOLE_MODEL_TIMEOUT": ENDPOINT_TIMEOUT,
        }
        command = [*services.PROGRAM, *command]
        return Child(home, name, command, env=env, logs_to_file=True, **options)

    def is_ready(self):
        with suppress(httpx.TransportError):
            return self.http.get("/readyz").status_code == 200
        return False

    def signal(self, name, signum):
        """To a child and to its own children, which PostgreSQL puts in other process groups."""
        parent = psutil.Process(self.children[name].process.pid)
        family = [parent, *parent.children(recursive=True)]
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signum)
        return family

    @contextmanager
    def frozen(self, *names):
        pids = [self.children[name].process.pid for name in names]
        for pid in pids:
            os.killpg(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            for name, pid in zip(names, pids, strict=True):
                if self.children[name].running:
                    os.killpg(pid, signal.SIGCONT)

    def kill(self, *names):
        killed = [each for name in names for each in self.signal(name, signal.SIGKILL)]
        wait_for("the processes to die", lambda: not alive(killed))
        connections.close_all()

    def restart(self, *names):
        for name in names:
            self.children[name].start()
        for name in names:
            self.children[name].wait_until_ready()
