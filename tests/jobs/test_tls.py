"""A real Valkey that speaks only TLS, reached as CELERY_BROKER_URL says."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
from celery import Celery

from memoryconsole.jobs import broker
from memoryconsole.server.checks import configuration
from memoryconsole.server.embedded.processes import Child
from memoryconsole.server.embedded.programs import program
from tests import fakes
from tests.certificates import FAULTS, Authority
from tests.cluster.servers import HOME, listens
from tests.server.embedded.installation import eventually, free_port
from tests.test_settings import read  # noqa: F401

VERIFYING = [
    "",
    "?ssl_cert_reqs=CERT_REQUIRED",
    "?ssl_cert_reqs=required",
    "?ssl_cert_reqs=CERT_OPTIONAL&ssl_check_hostname=True",
    "#comment",
]


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


@pytest.fixture
def valkey(authority):
    @contextmanager
    def serving(fault=None, *, client_certificate="no"):
        port, file, password = free_port(), authority.issue(fault), fakes.password()
        command = [program(HOME, "valkey-server"), "--bind", "127.0.0.1", "--port", "0"]
        command += ["--tls-port", str(port), "--tls-cert-file", file, "--tls-key-file", file]
        command += ["--tls-ca-cert-file", authority.file, "--tls-auth-clients", client_certificate]
        command += ["--requirepass", password, "--save", "", "--dir", authority.folder]
        server = Child(
            HOME, "tls", command, lambda: listens(port), env={"LC_ALL": "C"}, logs_to_file=True
        )
        try:
            server.start()
            server.wait_until_ready()
            yield f"rediss://:{password}@127.0.0.1:{port}/0"
        finally:
            server.stop()

    return serving


@pytest.fixture
def connect(read, settings, monkeypatch):  # noqa: F811
    """What Celery's consumer, its producer and our own client each meet: "" or an error."""
    monkeypatch.setattr("kombu.utils.functional.sleep", lambda seconds: None)  # between retries

    def outcome(call):
        try:
            call()
        except broker.ERRORS as error:
            return str(error)
        return ""

    def connect(url):
        configured = read("jobs", CELERY_BROKER_URL=url)
        settings.CELERY_BROKER_URL = configured["CELERY_BROKER_URL"]
        # A client keeps the authorities that it first found.
        broker._client.cache_clear()
        app = Celery(set_as_current=False, fixups=[])
        app.config_from_object(configured, namespace="CELERY")
        with app.connection_for_read() as consumer, app.connection_for_write() as producer:
            return [
                outcome(call) for call in (consumer.channel, producer.channel, broker.client().ping)
            ]

    return connect


@pytest.mark.parametrize("options", VERIFYING)
def test_a_certificate_that_the_system_trusts(valkey, authority, connect, monkeypatch, options):
    monkeypatch.setenv("SSL_CERT_FILE", authority.file)
    with valkey() as url:
        assert connect(url + options) == [""] * 3


def test_a_private_authority_and_a_clients_certificate(valkey, authority, connect):
    own = f"?ssl_ca_certs={authority.file}"
    with valkey() as url:
        assert all("CERTIFICATE_VERIFY_FAILED" in each for each in connect(url))
        for more in ("", "&ssl_cert_reqs=CERT_REQUIRED", "&ssl_cert_reqs=required"):
            assert connect(url + own + more) == [""] * 3
    with valkey(client_certificate="yes") as url:
        assert all(connect(url + own))
        assert connect(f"{url}{own}&ssl_certfile={authority.issue(name='console')}") == [""] * 3


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_certificate_is_refused(valkey, authority, connect, monkeypatch, fault):
    monkeypatch.setenv("SSL_CERT_FILE", authority.file)
    with valkey(fault) as url:
        for options in (*VERIFYING, f"?ssl_ca_certs={authority.file}"):
            assert [FAULTS[fault] in each for each in connect(url + options)] == [True] * 3, options


def test_the_log_and_the_deployment_check_say_what_is_wrong(
    valkey, authority, connect, settings, caplog, monkeypatch
):
    settings.EMBEDDED_BROKER = False
    monkeypatch.setattr(broker, "_down", False)
    caplog.set_level("WARNING", broker.__name__)
    with valkey("wrong name") as url:
        connect(f"{url}?ssl_ca_certs={authority.file}")
        broker.send("default")
        found = {each.id: each.msg for each in configuration.check()}
    assert "certificate was refused: IP address mismatch" in caplog.text
    assert "certificate was refused: IP address mismatch" in found["memoryconsole.E016"]


def test_verifying_is_off_only_when_the_url_says_so(valkey, authority, connect):
    with valkey("wrong name") as url:
        by_any_name = f"ssl_ca_certs={authority.file}&ssl_check_hostname=false"
        for options in ("ssl_cert_reqs=none", "ssl_cert_reqs=CERT_NONE", by_any_name):
            assert connect(f"{url}?{options}") == [""] * 3


@contextmanager
def running(command, log, **variables):
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "memoryconsole.settings", **variables}
    with log.open("a") as file:
        process = subprocess.Popen(
            [sys.executable, "-m", "memoryconsole", command], env=env, stderr=file
        )
    try:
        yield
    finally:
        process.kill()
        process.wait()


def test_a_job_runs_only_through_a_broker_that_is_trusted(valkey, authority, host, tmp_path):
    host.remember("Keeps bees")
    erasure = f"erasures/{host.ok('POST', 'erasures', {'subject': 'mira'})['id']}"
    log = tmp_path / "log"
    with valkey() as url, ExitStack() as stack:
        trusting = f"{url}?ssl_cert_reqs=CERT_REQUIRED&ssl_ca_certs={authority.file}"
        stack.enter_context(running("scheduler", log, CELERY_BROKER_URL=trusting))
        with running("worker", log, CELERY_BROKER_URL=url):
            eventually(lambda: "CERTIFICATE_VERIFY_FAILED" in log.read_text(), 60)
        assert host.ok("GET", erasure)["state"] != "done"
        with running("worker", log, CELERY_BROKER_URL=trusting):
            eventually(lambda: host.ok("GET", erasure)["state"] == "done")
    assert fakes.password() not in log.read_text()
