"""A real mail server on loopback."""

from contextlib import contextmanager
from email import message_from_bytes, policy
from urllib.parse import quote

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.server.embedded.installation import free_port


class MailServer:
    """`scheme` is that of MEMORYCONSOLE_SMTP_URL. With a password, it takes no mail without it."""

    def __init__(self, scheme="smtp", context=None, password=""):
        self.received, self.passwords, self.password = [], [], password
        # Its answers to the next messages, in place of taking them.
        self.refusals = []
        self.host, self.port = "127.0.0.1", free_port()
        login = f"console:{quote(password, safe='')}@" if password else ""
        self.url = f"{scheme}://{login}{self.host}:{self.port}"
        self.options = {
            "smtp": {},
            "submission": {"tls_context": context, "require_starttls": True},
            "smtps": {"ssl_context": context},
        }[scheme]

    @contextmanager
    def serving(self):
        # It offers to take a password in clear too, so that only the client can prevent that.
        logins = {"authenticator": self.authenticate, "auth_require_tls": False}
        server = Controller(self, self.host, self.port, ready_timeout=30, **logins, **self.options)
        server.start()
        try:
            yield self
        finally:
            server.stop()

    def authenticate(self, server, session, envelope, mechanism, given):
        self.passwords.append(given.password.decode())
        is_right = (given.login, self.passwords[-1]) == (b"console", self.password)
        return AuthResult(success=is_right, handled=False)

    async def handle_DATA(self, server, session, envelope):
        if self.password and not session.authenticated:
            return "530 Authentication required"
        if self.refusals:
            return self.refusals.pop(0)
        self.received.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"
