"""A real OpenID Connect provider on loopback, an authenticator app, and the steps people take."""

import html
import re
from contextlib import contextmanager
from urllib.parse import quote

import httpx2
import oidc_provider_mock
from flask import request
from jinja2 import ChoiceLoader, DictLoader
from werkzeug.serving import make_server

from memoryconsole.console.signin.provider import addresses
from tests import fakes
from tests.authenticator import code_for
from tests.receiver import running
from tests.support import Staff, Visitor, as_owner

PASSWORD = fakes.password() * 2
KIM = "kim@example.com"


def with_password(tenant, *roles, email=KIM, **options):
    staff = Staff(tenant, *roles, email=email, **options)
    staff.submit("/account/password/set", password1=PASSWORD, password2=PASSWORD)
    return staff


def sign_in(email=KIM, password=PASSWORD, *, visitor=None, address="192.0.2.1"):
    """The address is only a label on the request: the test client opens no connection."""
    visitor = visitor or Visitor(REMOTE_ADDR=address)
    visitor.last = visitor.post(
        "/account/sign-in", {"login": email, "password": password}, follow=True
    )
    return visitor


def is_in(visitor):
    return visitor.get("/staff").status_code == 200


def connect_link(visitor, page):
    return html.unescape(re.search(r'href="([^"]+connect=[^"]+)"', visitor.page(page))[1])


def outcomes(action):
    rows = as_owner("SELECT outcome FROM audit_event WHERE action = %s ORDER BY 1", action)
    return [outcome for (outcome,) in rows]


def shown(page):
    return html.unescape(re.search(r"<pre[^>]*><code>(.*?)</code>", page, re.S)[1]).split()


def add_app(staff):
    """Returns the app's key and the recovery codes."""
    [key] = shown(staff.page("/account/app"))
    return key, shown(staff.submit("/account/app", code=code_for(key)))


def enter(visitor, code):
    return visitor.post("/account/sign-in/code", {"code": code}, follow=True).text


class Provider:
    """oidc-provider-mock, which checks the client's secret, redirect address, code and nonce."""

    def __init__(self):
        self.app = oidc_provider_mock.app(require_client_registration=True, require_nonce=True)
        # Its own frame would load a stylesheet from another host.
        frame = DictLoader({"_base.html": "<main>{% block content %}{% endblock %}</main>"})
        self.app.jinja_env.loader = ChoiceLoader([frame, self.app.jinja_env.loader])
        self.app.after_request(self._alter)
        self.alterations = {}
        self.http = httpx2.Client(trust_env=False)

    @contextmanager
    def serving(self):
        with self.http, running(make_server("127.0.0.1", 0, self.app, threaded=True)) as server:
            self.issuer = f"http://127.0.0.1:{server.server_port}"
            yield self

    def _alter(self, response):
        if alter := self.alterations.get(request.path):
            response.set_data(self.app.json.dumps(alter(response.get_json())))
        return response

    def register(self, tenant, **options):
        """The settings that the tenant's admin would copy from here."""
        body = {"redirect_uris": [addresses(tenant)["provider_callback"]], **options}
        client = self.http.post(f"{self.issuer}/oauth2/clients", json=body).json()
        given = {name: client[name] for name in ("client_id", "client_secret")}
        return given | {"issuer": self.issuer, "scopes": "email profile", "subject_claim": "sub"}

    def set_up(self, admin, **changes):
        saved = self.register(admin.member.tenant) | {"for_staff": "on", "for_people": "on"}
        admin.submit("/staff/sign-in", **saved | changes)
        return saved | changes

    def knows(self, sub, **claims):
        self.http.put(f"{self.issuer}/users/{quote(sub)}", json=claims).raise_for_status()

    def answer(self, visitor, path, **form):
        """Where the provider sends the browser back to, once its form is filled in."""
        return self.http.post(visitor.get(path)["Location"], data=form).headers["Location"]

    def sign_in(self, path, sub, *, visitor=None, **claims):
        self.knows(sub, **claims)
        visitor = visitor or Visitor()
        visitor.last = visitor.get(self.answer(visitor, path, sub=sub), follow=True)
        return visitor

    def staff(self, sub="u1", *, at="acme", **claims):
        claims = {"email": KIM, "email_verified": True} | claims
        return self.sign_in(f"/sign-in/{at}/staff", sub, **claims)

    def person(self, sub, **claims):
        return self.sign_in("/sign-in/acme/me", sub, **claims)
