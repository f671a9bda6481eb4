"""Tests run as the restricted role and really commit, as the product does."""

import gc
import os
import shutil

import pytest
from django.conf import settings
from django.core.cache import cache
from django.db import connections, transaction
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis

from memoryconsole.catalogue.registry import tables
from memoryconsole.ledger import recovery
from memoryconsole.lib import breaker
from memoryconsole.search import embedder
from memoryconsole.server.embedded import database, services
from memoryconsole.tenants.setup import create_tenant
from tests import chromium
from tests.desk import Desk
from tests.embedding_server import endpoint  # noqa: F401
from tests.mail_server import MailServer
from tests.model_server import model  # noqa: F401
from tests.privacy.desk import Officer
from tests.support import Agent, Person, as_owner

hypothesis.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
hypothesis.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_endpoint_is_paused():
    """A scripted endpoint can get the port of an earlier test's."""
    breaker.breakers.clear()


@pytest.fixture(scope="session")
def encoder():
    embedder.fetch()


@pytest.fixture(scope="session")
def django_db_setup(django_db_blocker, encoder):
    broker = services.valkey(settings.HOME)
    with database.running_postgres(settings.HOME):
        with django_db_blocker.unblock():
            database.prepare()
            # Nothing here outlives a crash. Whole installations, in embedded/, keep the default.
            as_owner("ALTER SYSTEM SET fsync = off")
            as_owner("SELECT pg_reload_conf()")
        broker.start()
        broker.wait_until_ready()
        gc.freeze()  # or the collector keeps walking all that was imported
        gc.set_threshold(50_000)
        yield
        broker.stop()


@pytest.fixture
def db(django_db_setup, django_db_blocker):
    """Replaces pytest-django's, which rolls back or truncates; the role may not truncate."""
    with django_db_blocker.unblock():
        yield
        cache.clear()
        shutil.rmtree(settings.LEDGER, ignore_errors=True)
        recovery._witness = None  # or the next test's first request would look for it
        with transaction.atomic("owner"), connections["owner"].cursor() as cursor:
            names = set(tables) - {"django_migrations", "django_content_type", "auth_permission"}
            cursor.execute(";".join(f"DELETE FROM {name}" for name in names))


@pytest.fixture
def transactional_db(db):
    pass


@pytest.fixture
def tenant(db):
    return create_tenant("acme", name="Acme", return_url="https://acme.example/app")


@pytest.fixture
def agent(tenant):
    """An agent's key, as a model would hold it."""
    return Agent(tenant, "Coach", scopes=["team:support"])


@pytest.fixture
def host(tenant):
    """The host application's key."""
    return Agent(tenant, "App", can="read,write,link,privacy", scopes=["team:support"])


@pytest.fixture
def mira(host):
    return Person(host, "mira")


@pytest.fixture
def admin(tenant):
    return Desk(tenant, "admin")


@pytest.fixture
def reviewer(tenant):
    return Desk(tenant, "reviewer")


@pytest.fixture
def officer(tenant):
    return Officer(tenant)


@pytest.fixture
def mail_server(settings):
    """A real mail server on loopback."""
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    with MailServer().serving() as server:
        settings.EMAIL_HOST, settings.EMAIL_PORT = server.host, server.port
        yield server


@pytest.fixture
def mailbox(mail_server):
    return mail_server.received


@pytest.fixture
def embedder_down(settings, tmp_path):
    """Points the embedder at a folder with no model. Call the result to mend it."""
    settings.EMBEDDER_PATH = str(tmp_path)
    return lambda: setattr(settings, "EMBEDDER_PATH", "")


@pytest.fixture(scope="session")
def browser():
    if not chromium.find():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(chromium.MISSING)
    with chromium.running() as browser:
        yield browser
