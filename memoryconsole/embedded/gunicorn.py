"""Gunicorn's configuration."""

import signal

from memoryconsole.embedded.processes import die_with_parent

worker_class = "gthread"
threads = 8
preload_app = True
keepalive = 75
timeout = 120
graceful_timeout = 5
loglevel = "warning"
limit_request_line = 8190
control_socket_disable = True


def when_ready(server: object) -> None:
    """Import the slow modules once, so that workers share them."""
    import fastembed  # noqa: F401

    import memoryconsole.urls  # noqa: F401


def post_worker_init(worker: object) -> None:
    from memoryconsole.search import embedder

    die_with_parent(signal.SIGKILL)
    embedder.warm_up()
