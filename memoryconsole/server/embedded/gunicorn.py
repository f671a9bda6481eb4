"""Gunicorn's configuration."""

import gc
import signal
import sys

from memoryconsole.server import overload
from memoryconsole.server.embedded.processes import die_with_parent

worker_class = "memoryconsole.server.overload.Worker"
threads = overload.READERS
preload_app = True
keepalive = 75
timeout = 120
graceful_timeout = 5
loglevel = "warning"
limit_request_line = 8190
control_socket_disable = True


def when_ready(server: object) -> None:
    """Load code and models once, so that workers share them. A model starts no thread."""
    import memoryconsole.urls  # noqa: F401
    from memoryconsole.search import embedder, reranker

    embedder.warm_up()
    reranker.warm_up()
    gc.freeze()  # or each worker's collector would write to, and so copy, the shared pages


def post_worker_init(worker: object) -> None:
    die_with_parent(signal.SIGKILL)
    # A request makes thousands of short-lived objects, and should not stop to look through them.
    gc.freeze()
    gc.set_threshold(20_000)
    # A thread that embeds needs the GIL only for moments, and would wait 5 ms for each.
    sys.setswitchinterval(0.0005)
