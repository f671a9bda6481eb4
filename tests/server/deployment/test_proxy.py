import runpy

import pytest
from allauth.account.adapter import get_adapter
from django.core.exceptions import ImproperlyConfigured

from memoryconsole.settings import web


@pytest.fixture
def behind(monkeypatch, settings):
    def behind(proxies):
        monkeypatch.setenv("MEMORYCONSOLE_PROXIES", proxies)
        for name, value in runpy.run_path(web.__file__).items():
            if "PROXY" in name:
                setattr(settings, name, value)

    return behind


@pytest.mark.parametrize(
    ("proxies", "client", "secure"),
    [("", "127.0.0.1", False), ("1", "192.0.2.2", True), ("2", "192.0.2.1", True)],
)
def test_headers_are_believed_only_as_far_as_there_are_proxies(behind, rf, proxies, client, secure):
    behind(proxies)
    headers = {"X-Forwarded-For": "192.0.2.1, 192.0.2.2", "X-Forwarded-Proto": "https"}
    request = rf.get("/", headers=headers)
    assert (get_adapter().get_client_ip(request), request.is_secure()) == (client, secure)


@pytest.mark.parametrize("proxies", ["yes", "-1", "10.0.0.1"])
def test_anything_but_a_number_of_proxies_is_refused(behind, proxies):
    with pytest.raises(ImproperlyConfigured, match="number of proxies"):
        behind(proxies)


def test_only_readiness_is_answered_for_any_host(db, client):
    for host in ("192.0.2.7:8000", "[2001:db8::7]", "web_1", ""):
        assert client.get("/readyz", headers={"Host": host}).json() == {"ready": True}
        for path in ("/account/sign-in", "/api/v1/status", "/readyz/"):
            assert client.get(path, headers={"Host": host}).status_code == 400
