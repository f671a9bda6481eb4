"""Email through real servers, as MEMORYCONSOLE_SMTP_URL describes them."""

import pytest

from memoryconsole.lib import mail
from tests import fakes
from tests.certificates import FAULTS, Authority
from tests.mail_server import MailServer
from tests.test_settings import read  # noqa: F401

PASSWORD = f"{fakes.password()} @/:?#%"
with_tls = pytest.mark.parametrize("scheme", ["submission", "smtps"])


@pytest.fixture
def authority(tmp_path, monkeypatch):
    made = Authority(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", made.file)
    return made


@pytest.fixture
def send(read, settings):  # noqa: F811
    def send(url):
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        for name, value in read("email", MEMORYCONSOLE_SMTP_URL=url).items():
            if name.startswith("EMAIL_"):
                setattr(settings, name, value)
        mail.send("Grüße", "It works.", "kim@example.com")

    return send


@pytest.mark.parametrize("password", ["", PASSWORD], ids=["open", "password"])
@pytest.mark.parametrize("scheme", ["smtp", "submission", "smtps"])
def test_an_email_arrives(authority, send, scheme, password):
    with MailServer(scheme, authority.server_context(), password).serving() as server:
        send(server.url)
    assert [(each["To"], each["Subject"]) for each in server.received] == [
        ("kim@example.com", "Grüße")
    ]


@with_tls
@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_certificate_gets_neither_the_password_nor_the_email(authority, send, scheme, fault):
    server = MailServer(scheme, authority.server_context(fault), PASSWORD)
    with server.serving(), pytest.raises(mail.ERRORS, match=FAULTS[fault]):
        send(server.url)
    assert (server.passwords, server.received) == ([], [])


@with_tls
def test_a_server_without_tls_gets_neither(send, scheme):
    server = MailServer("smtp", password=PASSWORD)
    with server.serving(), pytest.raises(mail.ERRORS, match=r"STARTTLS|SSL"):
        send(server.url.replace("smtp", scheme, 1))
    assert (server.passwords, server.received) == ([], [])


@with_tls
def test_a_wrong_password_is_reported(authority, send, scheme):
    server = MailServer(scheme, authority.server_context(), PASSWORD)
    with server.serving(), pytest.raises(mail.ERRORS, match="credentials invalid"):
        send(server.url.replace("@", "x@"))
    assert (set(server.passwords), server.received) == ({f"{PASSWORD}x"}, [])
