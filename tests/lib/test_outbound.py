"""The guard is judged on its decisions. Only servers that a test starts are ever called."""

import socket
import time
from ipaddress import ip_address

import httpx2
import pytest
from django.core.exceptions import ImproperlyConfigured

from memoryconsole.lib import outbound
from memoryconsole.settings.outbound import hosts_and_networks
from tests.certificates import FAULTS, Authority
from tests.receiver import Receiver, running

PUBLIC = ["93.184.215.14", "2606:2800:21f::1", "64:ff9b::93.184.215.14"]
NOT_PUBLIC = """
    127.0.0.1 127.8.9.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.200
    198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%1 fec0::1 fd00::1 ff0e::1
    ::ffff:127.0.0.1 ::ffff:93.184.215.14 ::10.1.2.3 64:ff9b::10.1.2.3 64:ff9b:1::1 2002:a01:203::
    2001::1 2001:db8::1
""".split()  # noqa: SIM905


def failure(call, *arguments, **options):
    try:
        call(*arguments, **options)
    except outbound.Unreachable as error:
        return error.code
    return None


def decision(*addresses, url="https://hooks.example/"):
    return failure(outbound.check_addresses, httpx2.URL(url), map(ip_address, addresses))


@pytest.fixture
def server(settings):
    settings.OUTBOUND_ALLOW = hosts_and_networks("127.0.0.1")
    with running(Receiver()) as server:
        yield server


@pytest.fixture
def lookups(monkeypatch):
    """Gives every name the loopback address, and lists the names that were looked up."""
    names, real = [], socket.getaddrinfo

    def look_up(host, *arguments, **options):
        names.append(host)
        return real("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return names


def test_only_public_addresses_pass():
    assert [each for each in PUBLIC + NOT_PUBLIC if decision(each) is None] == PUBLIC
    assert decision(PUBLIC[0], "10.1.2.3") == "not_allowed"
    assert decision(PUBLIC[0], url="http://hooks.example/") == "not_allowed"


def test_the_operator_allows_networks_and_hosts(settings):
    settings.OUTBOUND_ALLOW = hosts_and_networks("10.2.0.0/16, Hooks.Internal,fd00::/8")
    assert decision("10.2.3.4", "fd00::1", url="http://any.example/") is None
    assert decision("192.168.1.1", url="http://HOOKS.internal.:81/") is None
    assert decision("10.3.0.1") == "not_allowed"
    assert decision("192.168.1.1", url="https://not.hooks.internal/") == "not_allowed"


@pytest.mark.parametrize("entry", ["10.0.0.1/8", "host:80", "http://host", "*", "10.0.0.256"])
def test_a_mistake_in_the_setting_is_named(entry):
    with pytest.raises(ImproperlyConfigured, match="MEMORYCONSOLE_OUTBOUND_ALLOW"):
        hosts_and_networks(entry)


@pytest.mark.parametrize(
    "url",
    [
        "",
        "a.test",
        "ftp://a.test",
        "https://",
        "https://u@a.test",
        "https://a.test:0",
        "http://[::x]",
        "https://a.test:70000",
        "https://a.test/\n",
        "https://a.test/\ud800",
    ],
)
def test_a_bad_url_is_refused_before_any_lookup(url, lookups):
    assert failure(outbound.check_url, url) == "invalid_url"
    assert lookups == []


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
def test_loopback_is_not_called_unless_it_is_allowed(server, settings, host):
    assert outbound.fetch("GET", server.url).status == 204
    settings.OUTBOUND_ALLOW = []
    assert failure(outbound.fetch, "GET", f"http://{host}:{server.server_port}") == "not_allowed"
    assert len(server.requests) == 1


def test_a_name_is_looked_up_once_and_no_proxy_is_used(server, lookups, monkeypatch):
    server.answers(200, b"hello")
    host = f"hooks.test:{server.server_port}"
    with running(Receiver()) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        answer = outbound.fetch("POST", f"http://{host}/é?a=1#b", content=b"{}")
    assert (answer.status, answer.body, proxy.requests) == (200, b"hello", [])
    assert lookups.count("hooks.test") == 1
    [request] = server.requests
    assert (request.headers["Host"], request.path, request.body) == (host, "/%C3%A9?a=1", b"{}")


def test_a_redirect_is_not_followed(server):
    server.answers(307, b"", {"Location": server.url})
    assert outbound.fetch("GET", server.url).status == 307
    assert len(server.requests) == 1


def test_the_body_is_bounded(server):
    server.answers(200, b"x" * 11)
    assert outbound.fetch("GET", server.url, max_bytes=11).body == b"x" * 11
    assert failure(outbound.fetch, "GET", server.url, max_bytes=10) == "too_large"
    assert outbound.fetch("GET", server.url, max_bytes=None).body == b""


def test_a_server_that_drips_its_answer_meets_the_deadline(server):
    def drip(handler):
        for byte in b"HTTP/1.1 204 No Content\r\n\r\n":
            handler.wfile.write(bytes([byte]))
            time.sleep(0.05)

    server.respond = drip
    assert failure(outbound.fetch, "GET", server.url, seconds=0.3) == "timeout"


def test_other_failures_have_their_codes(server):
    server.respond = lambda handler: handler.wfile.write(b"hello\r\n\r\n")
    assert failure(outbound.fetch, "GET", server.url) == "protocol"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        assert failure(outbound.fetch, "GET", url) == "connection"


@pytest.fixture
def authority(tmp_path, monkeypatch):
    made = Authority(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", made.file)
    outbound._ssl_context.cache_clear()
    yield made
    outbound._ssl_context.cache_clear()


@pytest.mark.parametrize("fault", [None, *FAULTS])
def test_the_certificate_is_checked_against_the_name(settings, lookups, authority, fault):
    server, context = Receiver(), authority.server_context(fault, name="hooks.test")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    settings.OUTBOUND_ALLOW = hosts_and_networks("127.0.0.1")
    with running(server):
        url = f"https://hooks.test:{server.server_port}"
        if fault is None:
            assert outbound.fetch("GET", url).status == 204
        else:
            assert failure(outbound.fetch, "GET", url) == "tls"


@pytest.mark.parametrize("fault", FAULTS)
def test_a_models_key_goes_to_no_server_with_a_bad_certificate(authority, fault):
    server = Receiver()
    server.socket = authority.server_context(fault).wrap_socket(server.socket, server_side=True)
    with running(server), outbound.http_client("127.0.0.1", "key") as client:
        url = f"https://127.0.0.1:{server.server_port}"
        with pytest.raises(httpx2.ConnectError, match=FAULTS[fault]):
            client.post(url, headers={outbound.RAW_RESPONSE: "true"})
    assert server.requests == []
