"""A variable that is wrong is named at start-up. tests/llm has the models' own."""

import runpy
from importlib import import_module

import pytest
from django.core.exceptions import ImproperlyConfigured


@pytest.fixture
def read(monkeypatch):
    def read(module, **variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return runpy.run_path(import_module(f"memoryconsole.settings.{module}").__file__)

    return read


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [
        ("core", "MEMORYCONSOLE_URL", "zz.example.com"),
        ("email", "MEMORYCONSOLE_SMTP_URL", "zz.example.com:587"),
        ("email", "MEMORYCONSOLE_SMTP_URL", "smtp+tls://me:zz@mail.example.com"),
        ("email", "MEMORYCONSOLE_SMTP_URL", "smtps://me:zz/zz@mail.example.com"),
        ("email", "MEMORYCONSOLE_SMTP_URL", "smtps://me:zz@"),
        ("email", "MEMORYCONSOLE_SMTP_URL", "smtp://me:zz@mail.example.com:587?tls=true"),
        ("email", "MEMORYCONSOLE_SMTP_URL", "smtps://me:zz%C3%A9@mail.example.com"),
        ("email", "MEMORYCONSOLE_SMTP_URL", "smtps://:zz@mail.example.com"),
        ("jobs", "CELERY_BROKER_URL", "amqp://me:zz@127.0.0.1"),
        ("jobs", "CELERY_BROKER_URL", "redis://:zz@127.0.0.1?ssl_cert_reqs=required"),
        ("jobs", "CELERY_BROKER_URL", "redis://:zz@127.0.0.1?ssl=true"),
        ("jobs", "CELERY_BROKER_URL", "rediss://127.0.0.1/0;rediss://:zz@127.0.0.1/1"),
        ("jobs", "CELERY_BROKER_URL", "rediss://127.0.0.1?ssl_cert_reqs=zz"),
        ("jobs", "CELERY_BROKER_URL", "rediss://127.0.0.1?ssl_check_hostname=zz"),
        ("jobs", "CELERY_BROKER_URL", "rediss://127.0.0.1?ssl_ca_certs=/zz/absent.pem"),
        ("storage", "DATABASE_URL", "sqlite:///zz.db"),
        ("storage", "DATABASE_URL", "postgres://me:zz#zz@db/memory"),
        ("storage", "MEMORYCONSOLE_DISK_RESERVE_MB", "1zz"),
        ("web", "MEMORYCONSOLE_WEB_WORKERS", "zz"),
        ("web", "MEMORYCONSOLE_WEB_WORKERS", "0"),
    ],
)
def test_a_bad_value_is_named_and_not_quoted(read, module, name, value):
    with pytest.raises(ImproperlyConfigured, match=name) as refusal:
        read(module, **{name: value})
    assert "zz" not in str(refusal.value)


def test_an_empty_variable_is_one_that_is_not_set(read):
    assert read("web", MEMORYCONSOLE_WEB_WORKERS="")["WEB_WORKERS"] == 2
    email = read("email", MEMORYCONSOLE_SMTP_URL="", MEMORYCONSOLE_EMAIL_FROM="")
    assert (email["EMAIL_HOST"], email["DEFAULT_FROM_EMAIL"]) == ("", "memoryconsole@localhost")


def test_the_mail_servers_url_gives_its_port_and_login(read):
    email = read("email", MEMORYCONSOLE_SMTP_URL="submission://me:a%2Fb@mail.example.com")
    found = [email[f"EMAIL_{name}"] for name in ("HOST", "PORT", "USE_TLS", "HOST_PASSWORD")]
    assert found == ["mail.example.com", 587, True, "a/b"]
