"""Each check is made to fire, from a configuration that passes."""

import io
import re
import secrets
import socket
from urllib.parse import quote

import pytest
from django.core.management import call_command
from django.core.management.base import SystemCheckError
from django.db import connection

from memoryconsole.server.checks import configuration
from memoryconsole.server.embedded.home import APP_ROLE, DATABASE, OWNER_ROLE
from memoryconsole.settings.outbound import hosts_and_networks
from tests.server.embedded.conftest import install  # noqa: F401
from tests.server.embedded.installation import eventually
from tests.support import as_owner
from tests.test_settings import read  # noqa: F401

TABLE = "memories_revision"


def set_fsync(value):
    as_owner(f"ALTER SYSTEM SET fsync = {value}")
    as_owner("SELECT pg_reload_conf()")
    eventually(lambda: as_owner("SHOW fsync") == [(value,)])


@pytest.fixture
def sound(db, settings, tmp_path):
    settings.PUBLIC_URL, settings.SECURE_HSTS_SECONDS = "https://memory.example", 3600
    settings.SESSION_COOKIE_SECURE = settings.CSRF_COOKIE_SECURE = True
    settings.EMBEDDED_DATABASE = settings.EMBEDDED_BROKER = False
    settings.SECRET_KEY, settings.LEDGER = secrets.token_hex(32), str(tmp_path / "ledger")
    set_fsync("on")
    assert findings() == {}
    yield settings
    set_fsync("off")
    connection.close()


def findings():
    """Each finding's text by its code. Errors, and only errors, fail the command."""
    connection.close()  # a role's settings are read as it connects
    printed = io.StringIO()
    try:
        call_command("check", "--deploy", "--tag=security", stdout=printed, stderr=printed)
        text, refused = printed.getvalue(), False
    except SystemCheckError as error:
        text, refused = str(error), True
    found = dict(re.findall(r"\?: \((?:memoryconsole\.)?([\w.]+)\) (.*(?:\n\tHINT: .+)?)", text))
    assert refused == any(code.startswith("E") for code in found), text
    return found


def only(code):
    found = findings()
    assert list(found) == [code]
    assert "HINT: " in found[code]
    return found[code]


def follow(finding):
    """Do as its remedy says."""
    for command in re.findall(r"`(.+?)`", finding):
        if command == "memoryconsole migrate":
            call_command("migrate", database="owner", verbosity=0, skip_checks=True)
        else:
            as_owner(command)


@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ("E001", f"ALTER ROLE {APP_ROLE} BYPASSRLS"),
        ("E001", f"ALTER ROLE {APP_ROLE} REPLICATION CREATEROLE"),
        ("E002", f"GRANT {OWNER_ROLE} TO {APP_ROLE} WITH INHERIT FALSE"),
        ("E002", f"GRANT pg_read_server_files TO {APP_ROLE}"),
        ("E004", f"GRANT TRUNCATE ON {TABLE} TO {APP_ROLE}"),
        ("E004", f"GRANT UPDATE ON audit_event TO {APP_ROLE}"),
        ("E005", f"ALTER TABLE {TABLE} NO FORCE ROW LEVEL SECURITY"),
        ("E005", f"ALTER TABLE {TABLE} DISABLE ROW LEVEL SECURITY"),
        ("E005", "DROP POLICY sign_once ON audit_event"),
        ("E006", f"CREATE POLICY reports ON {TABLE} FOR SELECT USING (true)"),
        ("E006", f"ALTER POLICY same_tenant ON {TABLE} WITH CHECK (true)"),
        ("W002", f"ALTER ROLE {APP_ROLE} SET log_statement = 'mod'"),
        ("W002", f"ALTER ROLE {APP_ROLE} SET log_min_duration_statement = '1h'"),
    ],
)
def test_a_fault_in_the_database_is_found_and_its_remedy_works(sound, code, fault):
    as_owner(fault)
    follow(only(code))
    assert findings() == {}


@pytest.mark.parametrize(
    ("code", "says", "fault", "undo"),
    [
        ("E001", "SUPERUSER", "ALTER ROLE {app} SUPERUSER", "ALTER ROLE {app} NOSUPERUSER"),
        (
            "E002",
            "can become far",
            "CREATE ROLE near ROLE {app}; CREATE ROLE far BYPASSRLS ROLE near",
            "DROP ROLE near, far",
        ),
        (
            "E003",
            "owns tables, as keeper",
            "CREATE ROLE keeper ROLE {app}; ALTER TABLE {table} OWNER TO keeper",
            "ALTER TABLE {table} OWNER TO CURRENT_USER; DROP ROLE keeper",
        ),
        (
            "E007",
            "synchronous_commit = on",
            "ALTER ROLE {app} SET synchronous_commit = off",
            "ALTER ROLE {app} RESET synchronous_commit",
        ),
        ("E008", "not permitted to log in", "ALTER ROLE {app} NOLOGIN", "ALTER ROLE {app} LOGIN"),
        (
            "W001",
            "memoryconsole migrate",
            "ALTER TABLE {table} RENAME TO aside",
            "ALTER TABLE aside RENAME TO {table}",
        ),
    ],
)
def test_other_faults_in_the_database(sound, code, says, fault, undo):
    as_owner(fault.format(app=APP_ROLE, table=TABLE))
    try:
        assert says in only(code)
    finally:
        as_owner(undo.format(app=APP_ROLE, table=TABLE))


def test_each_unsafe_setting(sound):
    cases = [
        ("E010", "PUBLIC_URL", "", "MEMORYCONSOLE_URL"),
        ("E010", "PUBLIC_URL", "http://memory.example", "https://"),
        ("E011", "DEBUG", True, "DEBUG"),
        ("E011", "ALLOWED_HOSTS", ["*"], "ALLOWED_HOSTS"),
        ("E011", "SESSION_COOKIE_SECURE", False, "SESSION_COOKIE_SECURE"),
        ("E011", "CSRF_COOKIE_SECURE", False, "CSRF_COOKIE_SECURE"),
        ("E011", "SECURE_HSTS_SECONDS", 0, "SECURE_HSTS_SECONDS"),
        ("E012", "SECRET_KEY", secrets.token_hex(8), "MEMORYCONSOLE_SECRET_KEY"),
        ("E012", "DIGEST_KEY", "ab" * 40, "MEMORYCONSOLE_DIGEST_KEY"),
        ("E012", "SIGNING_KEY", "ab" * 40, "MEMORYCONSOLE_SIGNING_KEY"),
        ("E014", "OUTBOUND_ALLOW", hosts_and_networks("10.0.0.0/8,0.0.0.0/0"), "0.0.0.0/0"),
        ("E014", "OUTBOUND_ALLOW", hosts_and_networks("::/0"), "::/0"),
        ("E015", "MODEL_URL", "http://models.example/v1", "MEMORYCONSOLE_MODEL_URL"),
        ("E015", "EMBEDDER_URL", "http://models.example/v1", "MEMORYCONSOLE_EMBEDDER_URL"),
        ("E015", "EMAIL_HOST", "mail.example", "smtps://"),
        ("E016", "CELERY_BROKER_URL", "amqp://127.0.0.1", "CELERY_BROKER_URL"),
        ("W010", "SECRET_KEY", sound.HOME.secret("secret.key"), "MEMORYCONSOLE_SECRET_KEY"),
        ("W011", "LEDGER", str(sound.HOME.path / "ledger"), "MEMORYCONSOLE_LEDGER"),
        ("W012", "RATE_LIMIT", None, "MEMORYCONSOLE_RATE_LIMIT"),
    ]
    for code, name, value, says in cases:
        before = getattr(sound, name)
        setattr(sound, name, value)
        finding = only(code)
        assert says in finding
        assert not name.endswith("_KEY") or value not in finding
        setattr(sound, name, before)


@pytest.mark.filterwarnings("ignore:Overriding setting DATABASES")
@pytest.mark.parametrize(
    ("name", "url", "passes"),
    [
        ("CELERY_BROKER_URL", "redis://valkey.example", False),
        ("CELERY_BROKER_URL", "rediss://valkey.example?ssl_cert_reqs=CERT_NONE", False),
        ("CELERY_BROKER_URL", "rediss://valkey.example?ssl_check_hostname=False", False),
        ("CELERY_BROKER_URL", "rediss://valkey.example", True),
        ("CELERY_BROKER_URL", "redis://valkey", True),
        ("DATABASE_URL", "postgres://db.example/memory", False),
        ("DATABASE_URL", "postgres://db.example/memory?sslmode=require", False),
        ("DATABASE_URL", "postgres://db.example/memory?sslmode=verify-full", True),
        ("DATABASE_URL", "postgres://%2Frun%2Fpg.18/memory", True),
    ],
)
def test_a_public_broker_or_database_must_be_verified(settings, read, name, url, passes):  # noqa: F811
    assert settings.EMBEDDED_BROKER  # so the URL is only read, and never called
    settings.CELERY_BROKER_URL = read("jobs", **{name: url})["CELERY_BROKER_URL"]
    settings.DATABASES = read("storage")["DATABASES"]
    found = [each.msg.split()[0] for each in configuration.check() if each.id.endswith("E015")]
    assert found == ([] if passes else [name])


def test_a_private_network_needs_no_tls_and_may_be_allowed(sound):
    sound.MODEL_URL, sound.EMBEDDER_URL = "http://ollama:11434/v1", "http://10.1.2.3/v1"
    sound.EMAIL_HOST = "relay.internal"
    sound.OUTBOUND_ALLOW = hosts_and_networks("hooks.internal,10.2.0.0/16")
    assert findings() == {}


def test_a_key_file_that_others_can_read(sound):
    sound.SECRET_KEY = sound.HOME.secret("secret.key")
    (sound.HOME.path / "secret.key").chmod(0o640)
    try:
        assert "chmod 600" in findings()["E013"]
    finally:
        (sound.HOME.path / "secret.key").chmod(0o600)


def test_a_broker_that_is_down(sound):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        sound.CELERY_BROKER_URL = f"redis://127.0.0.1:{port.getsockname()[1]}"
        assert "ConnectionError" in only("E016")


def test_the_command_on_servers_of_ones_own(sound, install):  # noqa: F811
    host = quote(sound.DATABASES["owner"]["HOST"], safe="")
    app = install(
        DATABASE_URL=f"postgres://{APP_ROLE}@{host}/{DATABASE}",
        CELERY_BROKER_URL=sound.CELERY_BROKER_URL,
        MEMORYCONSOLE_URL=sound.PUBLIC_URL,
        MEMORYCONSOLE_SECRET_KEY=sound.SECRET_KEY,
        MEMORYCONSOLE_LEDGER=sound.LEDGER,
    )
    assert "no issues" in app.run("check", "--deploy", "--fail-level=WARNING")
    # Stepping down with SET ROLE is no wall: the same connection can step up again.
    app.env["DATABASE_URL"] = f"postgres://{OWNER_ROLE}@{host}/{DATABASE}"
    app.env["MEMORYCONSOLE_DATABASE_ROLE"] = APP_ROLE
    assert re.search(r"E001.*SUPERUSER.*\n.*OWNER_URL", app.run("check", "--deploy", fails=True))


def test_the_command_starts_the_embedded_database_to_look_at_it(install):  # noqa: F811
    app = install()
    assert re.findall(r"\(\w+\.(\w+)\)", app.run("check", "--deploy", fails=True)) == ["E010"]
    assert not list(app.home.glob("run/*.pid"))
