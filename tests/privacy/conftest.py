import pytest

from tests.mail_server import MailServer
from tests.privacy.desk import plant
from tests.support import Agent


@pytest.fixture
def planted(tenant, host, admin, officer):
    Agent(tenant, "Idle")
    return lambda who: plant(tenant, host, admin, officer, who)


@pytest.fixture
def mailbox(settings):
    """A real mail server on loopback, and the messages that it gets."""
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    with MailServer().serving() as server:
        settings.EMAIL_HOST, settings.EMAIL_PORT = server.host, server.port
        yield server.received
