"""An OAuth client that can be made to misbehave."""

import base64
import hashlib
import re
import secrets
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.test import Client

from tests.console.forms import Browser
from tests.integrations.test_mcp import rpc
from tests.support import Agent

CALLBACK = "https://assistant.example/callback"
CONSENT = "/oauth/consent"


def register(**metadata):
    body = {"client_name": "Helper zzname", "redirect_uris": [CALLBACK]} | metadata
    return Client().post("/oauth/register", body, content_type="application/json")


def query_of(response):
    return dict(parse_qsl(urlsplit(response["Location"]).query))


def press(browser, button, **typed):
    form = browser.form(CONSENT, button, **typed)
    return browser.post(form.action, form.fields)


def disconnect(person):
    person.submit(re.findall(r'action="([^"]*/disconnect)"', person.page("/me/assistants"))[-1])


class Assistant(Agent):
    def __init__(self, client_id="", **metadata):
        self.client_id = client_id or register(**metadata).json()["client_id"]
        self.verifier = secrets.token_urlsafe(32)

    def address(self, **changes):
        challenge = base64.urlsafe_b64encode(hashlib.sha256(self.verifier.encode()).digest())
        query = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": CALLBACK,
            "code_challenge": challenge.decode().rstrip("="),
            "code_challenge_method": "S256",
            "state": "a b&c",
        }
        return "/oauth/authorize?" + urlencode(query | changes, doseq=True)

    def ask_in(self, browser, **changes):
        return browser.get(self.address(**changes), follow=True)

    def code_from(self, person, typed=(), **changes):
        browser = Browser(person)
        self.ask_in(browser, **changes)
        return query_of(press(browser, "Connect", **dict(typed)))["code"]

    def call(self, path, **fields):
        body = urlencode({"client_id": self.client_id} | fields)
        form = "application/x-www-form-urlencoded"
        answer = Client(enforce_csrf_checks=True).post(path, body, content_type=form).json()
        if "access_token" in answer:
            self.token, self.refresh_token = answer["access_token"], answer["refresh_token"]
        return answer

    def redeem(self, code, **changes):
        fields = {"grant_type": "authorization_code", "code": code, "code_verifier": self.verifier}
        return self.call("/oauth/token", **fields | changes)

    def refresh(self, token="", **changes):
        fields = {"grant_type": "refresh_token", "refresh_token": token or self.refresh_token}
        return self.call("/oauth/token", **fields | changes)

    def connect(self, person, typed=(), **changes):
        answer = self.redeem(self.code_from(person, typed, **changes))
        assert self.works()
        return answer

    def works(self, **headers):
        status = rpc(self, "ping", headers=headers).status_code
        assert status in (200, 401)
        return status == 200

    def is_ended(self):
        return not self.works() and self.refresh().get("error") == "invalid_grant"
