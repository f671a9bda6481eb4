"""The broker, worker, scheduler and web server that `serve` runs."""

import http.client
import os
import socket
import sys

from django.conf import settings

from memoryconsole.lib.disk import DiskFull
from memoryconsole.server.embedded.home import STRONGER_ROLES, Home
from memoryconsole.server.embedded.processes import Child
from memoryconsole.server.embedded.programs import program

PROGRAM = [sys.executable, "-m", "memoryconsole"]


def owner_environment(home: Home) -> dict[str, str]:
    """Return our environment with its paths resolved, because children run in another folder."""
    return os.environ | {
        "MEMORYCONSOLE_HOME": str(home.path),
        "MEMORYCONSOLE_CACHE": str(home.cache),
        "MEMORYCONSOLE_LEDGER": settings.LEDGER,
    }


def environment(home: Home) -> dict[str, str]:
    env = owner_environment(home)
    # Or glibc would keep freed memory apart for each of many threads.
    env.setdefault("MALLOC_ARENA_MAX", "2")
    return {name: value for name, value in env.items() if name not in STRONGER_ROLES}


def valkey(home: Home) -> Child:
    def is_ready() -> bool:
        with socket.socket(socket.AF_UNIX) as client:
            return client.connect_ex(str(home.valkey_socket)) == 0

    options = {
        "port": "0",
        "dir": str(home.socket_folder("valkey")),
        "unixsocket": str(home.valkey_socket),
        "unixsocketperm": "700",
        "save": "",
        "loglevel": "warning",
    }
    arguments = [part for name, value in options.items() for part in (f"--{name}", value)]
    command = [str(program(home, "valkey-server")), *arguments]
    return Child(home, "valkey", command, is_ready, env={"LC_ALL": "C"}, logs_to_file=True)


def worker(home: Home) -> Child:
    return Child(home, "worker", [*PROGRAM, "worker"], env=environment(home))


def scheduler(home: Home) -> Child:
    return Child(home, "scheduler", [*PROGRAM, "scheduler"], env=environment(home))


def web(home: Home, listener: socket.socket) -> Child:
    host, port = listener.getsockname()

    def is_ready() -> bool:
        probe = http.client.HTTPConnection(host.replace("0.0.0.0", "127.0.0.1"), port, timeout=2)
        try:
            probe.request("GET", "/readyz", headers={"Host": "localhost"})
            answer = probe.getresponse()
            # With a full disk it has started all the same, and is needed for deleting.
            return answer.status == 200 or DiskFull.code.encode() in answer.read()
        except OSError:
            return False
        finally:
            probe.close()

    command = gunicorn(listener)
    return Child(
        home, "web", command, is_ready, env=environment(home), pass_fds=[listener.fileno()]
    )


def gunicorn(listener: socket.socket) -> list[str]:
    return [
        *(sys.executable, "-m", "gunicorn", "memoryconsole.wsgi"),
        "--config=python:memoryconsole.server.embedded.gunicorn",
        f"--bind=fd://{listener.fileno()}",
        f"--workers={settings.WEB_WORKERS}",
        # Each worker needs a temporary file to start, which a full disk would refuse.
        *(["--worker-tmp-dir=/dev/shm"] if os.access("/dev/shm", os.W_OK) else []),
    ]
