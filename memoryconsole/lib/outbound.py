"""Calling other servers.

`http_client` is for the operator's models, wherever they are. `fetch` is for an address that a
tenant's admin chose, which must not become a way into the operator's network.
"""

import math
import socket
import ssl
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit

import httpcore2
import httpx2
from django.conf import settings

from memoryconsole import __version__

# The SDKs read this back from the request, to know what to return.
RAW_RESPONSE = "X-Stainless-Raw-Response"
USER_AGENT = f"memoryconsole/{__version__}"
SECONDS = 10
ANSWER_BYTES = 1_000_000
WRITE_BYTES = 16_384

Address = IPv4Address | IPv6Address

_GLOBAL_IPV6 = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Python calls these global, or did so in a release that is still in use.
_NOT_PUBLIC = [
    ip_network("168.63.129.16/32"),  # Azure's host agent
    ip_network("192.0.0.0/24"),
    ip_network("192.88.99.0/24"),
    ip_network("2002::/16"),  # 6to4, which wraps any IPv4 address
    ip_network("3fff::/20"),
]

# Loading the certificates takes longer than all else in a call's set-up.
_ssl_context = cache(httpx2.create_ssl_context)
_deadline = ContextVar[Callable[[], float]]("deadline", default=lambda: math.inf)


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """Give the block's calls one deadline, from looking up the host to the answer's last byte.

    The SDKs time each read, so a server that trickles would never time out.
    """
    # Counted from the first use of the network, since an SDK is slow to prepare its first call.
    token = _deadline.set(cache(lambda: time.monotonic() + seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


def sdk_options(url: str, key: str, headers: dict[str, str] | None = None) -> dict[str, Any]:
    """Return the arguments for a client of OpenAI's or Anthropic's SDK."""
    return {
        "base_url": url,
        # Given no key, an SDK would look for one of its own. This one is never sent.
        "api_key": "unused",
        "max_retries": 0,
        "http_client": http_client(urlsplit(url).hostname or "", key, headers),
    }


def http_client(host: str, key: str, headers: dict[str, str] | None = None) -> httpx2.Client:
    def replace_headers(request: httpx2.Request) -> None:
        # The SDKs add headers from OPENAI_* and ANTHROPIC_* variables, with no way to decline.
        request.headers = httpx2.Headers(
            {
                "Host": request.url.netloc.decode(),
                "User-Agent": USER_AGENT,
                "Accept": "application/json",
                "Content-Type": "application/json",
                "Content-Length": str(len(request.content)),
                RAW_RESPONSE: request.headers[RAW_RESPONSE],
                **({"Authorization": f"Bearer {key}"} if key else {}),
                **(headers or {}),
            }
        )

    client = httpx2.Client(
        verify=_ssl_context(),
        event_hooks={"request": [replace_headers]},
        # People are told which host gets their words, and a local model needs no proxy.
        follow_redirects=False,
        trust_env=host not in ("localhost", "127.0.0.1", "::1"),
    )
    # httpx has no option for this. The mounts are the proxies that the environment names.
    for transport in filter(None, [client._transport, *client._mounts.values()]):
        transport._pool._network_backend = _Network()  # type: ignore[attr-defined]
    return client


class Unreachable(Exception):
    """No answer was had. The text suits an admin, and holds nothing that the other server sent."""

    def __init__(self, code: str, detail: str) -> None:
        self.code = code
        super().__init__(detail)


@dataclass(frozen=True)
class Answer:
    status: int
    headers: httpx2.Headers
    body: bytes


def is_public(address: Address) -> bool:
    if address in _NAT64:
        return is_public(IPv4Address(address.packed[-4:]))
    if address.version == 6 and address not in _GLOBAL_IPV6:
        return False
    special = address.is_multicast or any(address in network for network in _NOT_PUBLIC)
    return address.is_global and not special


def is_allowed(host: str, address: Address) -> bool:
    """Whether the operator has listed this host, or a network that holds its address."""
    return any(
        entry == host.removesuffix(".") if isinstance(entry, str) else address in entry
        for entry in settings.OUTBOUND_ALLOW
    )


def check_addresses(url: httpx2.URL, addresses: Iterable[Address]) -> None:
    """Raise `Unreachable` unless the URL may be called at every one of these addresses."""
    for address in addresses:
        if is_allowed(url.raw_host.decode(), address):
            continue
        if not is_public(address):
            raise Unreachable(
                "not_allowed",
                f"{url.host} is not a public address. "
                "The operator can allow it in MEMORYCONSOLE_OUTBOUND_ALLOW.",
            )
        if url.scheme != "https":
            raise Unreachable("not_allowed", "Use https: for a public address.")


def check_url(url: str, *, seconds: float = SECONDS) -> list[Address]:
    """Return the addresses at which the URL may be called now, or raise `Unreachable`."""
    parsed = _parse(url)
    addresses = _resolve(parsed.raw_host.decode(), seconds)
    check_addresses(parsed, addresses)
    return addresses


def fetch(
    method: str,
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    content: bytes | None = None,
    seconds: float = SECONDS,
    max_bytes: int | None = ANSWER_BYTES,
) -> Answer:
    """Make one request within `seconds`, or raise `Unreachable`. Follow no redirect or proxy.

    With `max_bytes=None` the answer's body is not read.
    """
    deadline = time.monotonic() + seconds
    network = _Network(check_url(url, seconds=seconds))
    request = httpx2.Request(method, url, headers=headers, content=content)
    request.headers.update({"User-Agent": USER_AGENT, "Accept-Encoding": "identity"})
    try:
        with (
            within(deadline - time.monotonic()),
            httpcore2.ConnectionPool(_ssl_context(), network_backend=network) as pool,
            pool.stream(
                method, str(request.url), headers=request.headers.raw, content=content
            ) as response,
        ):
            body = b"" if max_bytes is None else read(response.iter_stream(), max_bytes)
            return Answer(response.status, httpx2.Headers(response.headers), body)
    except httpcore2.TimeoutException:
        raise Unreachable("timeout", f"There was no answer in {seconds:g} seconds.") from None
    except _TLSError:
        raise Unreachable("tls", "TLS failed. Check the server’s certificate.") from None
    except httpcore2.NetworkError:
        raise Unreachable("connection", "The connection was refused or broken.") from None
    except httpcore2.ProtocolError:
        raise Unreachable("protocol", "The answer was not valid HTTP.") from None


def read(chunks: Iterable[bytes], max_bytes: int) -> bytes:
    """Join an answer's chunks, or raise `Unreachable` if it is too large."""
    body = bytearray()
    for chunk in chunks:
        body += chunk
        if len(body) > max_bytes:
            raise Unreachable("too_large", f"The answer was over {max_bytes:,} bytes.")
    return bytes(body)


def _parse(url: str) -> httpx2.URL:
    try:
        parsed = httpx2.URL(url)
        valid = parsed.host and (parsed.port is None or 0 < parsed.port < 65_536)
    except (httpx2.InvalidURL, UnicodeError):
        valid = False
    if not valid or parsed.scheme not in ("http", "https"):
        raise Unreachable("invalid_url", "Give a whole URL that begins with https://.")
    if parsed.userinfo:
        raise Unreachable("invalid_url", "The URL must not hold a user name or password.")
    return parsed


def _resolve(host: str, seconds: float) -> list[Address]:
    # In a thread, since the system's resolver takes no timeout.
    thread = ThreadPoolExecutor(1)
    try:
        lookup = thread.submit(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
        return [ip_address(place[0]) for *_, place in lookup.result(seconds)]
    except (OSError, UnicodeError):
        raise Unreachable("unknown_host", f"No address was found for {host}.") from None
    finally:
        thread.shutdown(wait=False)


def _left(timeout: float | None) -> float:
    """Return the seconds that the next step may take, or raise if the deadline has passed."""
    if (left := _deadline.get()() - time.monotonic()) <= 0:
        raise httpcore2.TimeoutException
    return min(left, timeout or math.inf)


class _TLSError(httpcore2.ConnectError):
    pass


@dataclass
class _Network(httpcore2.NetworkBackend):
    """Makes connections that keep to the deadline of `within`."""

    # The addresses that were checked, if any were: a second lookup could give others.
    pinned: list[Address] | None = None

    def connect_tcp(
        self, host: str, port: int, timeout: float | None = None, *args: Any, **kwargs: Any
    ) -> "_Timed":
        try:
            untried = list(_resolve(host, _left(timeout)) if self.pinned is None else self.pinned)
        except Unreachable as error:
            raise httpcore2.ConnectError(str(error)) from None
        while True:
            share = _left(timeout) / len(untried)
            try:
                stream = httpcore2.SyncBackend().connect_tcp(str(untried.pop(0)), port, share)
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                if not untried:
                    raise
            else:
                return _Timed(stream)


@dataclass
class _Timed(httpcore2.NetworkStream):
    """One deadline for every step, so that a server cannot hold a worker by dripping bytes."""

    stream: httpcore2.NetworkStream

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self.stream.read(max_bytes, _left(timeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        # In parts, since the timeout starts again whenever the server takes a little.
        for at in range(0, len(buffer), WRITE_BYTES):
            self.stream.write(buffer[at : at + WRITE_BYTES], _left(timeout))

    def close(self) -> None:
        self.stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self.stream.get_extra_info(info)

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> "_Timed":
        try:
            self.stream = self.stream.start_tls(ssl_context, server_hostname, _left(timeout))
        except httpcore2.ConnectError as error:
            raise _TLSError(*error.args) from None
        return self
