"""Starts every part of an installation, restarts what dies, and stops it all again."""

import logging
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from types import FrameType

from django.conf import settings
from django.core.management import CommandError
from django.db import connections

from memoryconsole.lib import disk
from memoryconsole.maintenance import startup
from memoryconsole.maintenance.scrub.nightly import Nightly, Window
from memoryconsole.reembedding import reembed
from memoryconsole.server.embedded import database, downloads, services
from memoryconsole.server.embedded.home import Home
from memoryconsole.server.embedded.locks import lock
from memoryconsole.server.embedded.processes import Child, end_leftover, say

logger = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
RESTART_SECONDS = 2
# Two segments of PostgreSQL's write-ahead log.
BYTES_TO_START = 32 * 1024 * 1024


class Stop(BaseException):
    pass


_stopping = threading.Event()


def _stop(signum: int, frame: FrameType | None) -> None:
    # A second Ctrl-C must not cut the shutdown short and strand a child.
    if not _stopping.is_set():
        _stopping.set()
        # This ends a download or a wait. Python swallows it during a fork, hence the flag too.
        raise Stop


def serve(*, host: str, port: int, introduce: Callable[[str], str]) -> None:
    """Run until told to stop. `introduce` is given the address and returns the text to print."""
    home: Home = settings.HOME
    nightly = Nightly(home, Window.parse(settings.SCRUB_WINDOW))
    for each in STOP_SIGNALS:
        if signal.getsignal(each) != signal.SIG_IGN or each != signal.SIGHUP:  # respect nohup
            signal.signal(each, _stop)
    with suppress(Stop), ExitStack() as stack:
        if not stack.enter_context(lock(home.folder("run") / "serve.lock", wait=False)):
            raise CommandError(f"Already running from {home.path}, at {home.url}.")
        end_leftover(home, "web")
        _wait_for_room(home)
        listener = stack.enter_context(bind(host, port))
        url = settings.PUBLIC_URL or f"http://127.0.0.1:{listener.getsockname()[1]}"
        home.record_url(url)

        servers = _start_servers(home, stack)
        database.prepare()
        startup.catch_up()
        downloads.prepare_models()
        reembed.notice_everywhere()
        introduction = introduce(url)
        connections.close_all()

        web = services.web(home, listener)
        apps = [web, services.worker(home), services.scheduler(home)]
        stack.callback(_stop_together, [*apps, nightly.child])
        # The web server first: on a small machine the others would only slow it down.
        web.start()
        web.wait_until_ready()
        for child in apps[1:]:
            child.start()
        print(f"\nMemory Console is ready at {url}\n{introduction}", flush=True)
        _keep_running([*servers, *apps], nightly)


def _wait_for_room(home: Home) -> None:
    if not disk.has_room(home.path, BYTES_TO_START):
        say(f"The disk that holds {home.path} is full. Waiting for room...")
    while not disk.has_room(home.path, BYTES_TO_START):
        time.sleep(1)


def bind(host: str, port: int) -> socket.socket:
    """Bind the port. We hold it, so that requests wait out a restart of the web server."""
    listener = socket.socket()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except (OSError, OverflowError) as error:
        listener.close()
        raise CommandError(
            f"Cannot listen on {host}:{port}: {error}. Choose another port with --port."
        ) from error
    return listener


def _start_servers(home: Home, stack: ExitStack) -> list[Child]:
    servers = []
    if settings.EMBEDDED_DATABASE:
        path = home.folder("run") / "database.lock"
        if not stack.enter_context(lock(path, wait=False)):
            say("Waiting for another memoryconsole command to finish...")
            stack.enter_context(lock(path))
        servers.append(stack.enter_context(database.running_postgres(home)))
    if settings.EMBEDDED_BROKER:
        broker = services.valkey(home)
        stack.callback(broker.stop)
        broker.start()
        broker.wait_until_ready()
        servers.append(broker)
    return servers


def _keep_running(children: list[Child], nightly: Nightly) -> None:
    restarted: dict[str, float] = {}
    was_full = None
    while not _stopping.is_set():
        time.sleep(0.25)
        if (full := disk.full()) != was_full:
            logger.warning("%s", disk.shortage() or "The disk has room again.")
            was_full = full
        for child in children:
            if child.running:
                child.record()
            elif time.monotonic() - restarted.get(child.name, 0) >= RESTART_SECONDS:
                logger.warning("%s stopped; restarting it.", child.name)
                restarted[child.name] = time.monotonic()
                _try_to_start(child.name, child.start)
        _try_to_start(nightly.child.name, nightly.tick)


def _try_to_start(name: str, start: Callable[[], None]) -> None:
    """Outlive what may pass, such as a full disk. A later round tries again."""
    try:
        start()
    except OSError as error:
        logger.error("%s could not be started: %s.", name, error.strerror)


def _stop_together(children: list[Child]) -> None:
    for child in children:
        child.ask_to_stop()
    for child in children:
        child.stop(asked=True)
