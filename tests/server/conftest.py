import socket

import pytest

from memoryconsole.server.embedded import services


@pytest.fixture
def gunicorn(db, settings):
    settings.WEB_WORKERS = 1
    with socket.create_server(("127.0.0.1", 0)) as listener:
        web = services.web(settings.HOME, listener)
        web.env["DJANGO_SETTINGS_MODULE"] = "memoryconsole.settings"
        web.start()
        try:
            web.wait_until_ready()
            yield listener.getsockname()
        finally:
            web.stop()
