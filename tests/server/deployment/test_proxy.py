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
