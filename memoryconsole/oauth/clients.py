"""Who is asking. No client is stored: its id holds its details, or is the address of them."""

import json
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core import signing
from django.utils.translation import gettext as _

from memoryconsole.gate import disguises
from memoryconsole.lib import outbound
from memoryconsole.lib.errors import Invalid
from memoryconsole.lib.storable import UNSTORABLE

NAME_CHARS = 60
ID_CHARS = 1_000
MOST_REDIRECTS = 20
DOCUMENT_BYTES = 10_000
DOCUMENT_SECONDS = 5

# Narrower than a URL may be, so that a browser cannot read another host in it than we show.
_PORT, _REST = r"(?::[0-9]{1,5})?", r"[\w.~:/?@!$&'()*+,;=%-]{0,500}"
_HTTPS = rf"https://[a-zA-Z0-9.-]{{1,253}}{_PORT}"
WEB = re.compile(rf"{_HTTPS}(?:[/?]{_REST})?", re.ASCII)
LOOPBACK = re.compile(
    rf"(http://(?:localhost|127\.0\.0\.1|\[::1\])){_PORT}([/?]{_REST})?", re.ASCII
)
DOCUMENT = re.compile(rf"{_HTTPS}/(?=[^?]){_REST}", re.ASCII)
# MCP allows only https and loopback, but some versions of Cursor can be reached only here.
CURSOR = "cursor://anysphere.cursor-mcp/oauth/callback"


@dataclass(frozen=True)
class Client:
    # Its own claim, which nobody has checked.
    name: str
    redirect_uris: list[str]
    # The host of its metadata document, if it has one.
    publisher: str = ""

    def redirects_to(self, uri: str) -> bool:
        return _without_loopback_port(uri) in map(_without_loopback_port, self.redirect_uris)


def _without_loopback_port(uri: str) -> str:
    """Return the URI to compare. A local program listens on whichever port is free."""
    found = LOOPBACK.fullmatch(uri)
    return found[1] + (found[2] or "") if found else uri


def may_redirect_to(uri: object) -> bool:
    return isinstance(uri, str) and bool(WEB.fullmatch(uri) or is_local(uri))


def is_local(uri: str) -> bool:
    """Whether the URI leads to a program on the person's own device."""
    return uri == CURSOR or bool(LOOPBACK.fullmatch(uri))


def register(body: bytes) -> tuple[str, Client]:
    """Return an id for this metadata (RFC 7591), and what was accepted of it."""
    client = _read(_parse(body))
    client_id = _signer().sign_object([client.name, client.redirect_uris], compress=True)
    if len(client_id) > ID_CHARS:
        raise Invalid("Register fewer or shorter addresses.", field="redirect_uris")
    return client_id, client


def find(client_id: str) -> Client:
    """Return the client with this id. It may call another server, so hold no transaction."""
    try:
        if DOCUMENT.fullmatch(client_id):
            return _fetch(client_id)
        return Client(*_signer().unsign_object(client_id))
    except (signing.BadSignature, outbound.Unreachable, Invalid):
        # One answer for every cause, so that it tells nothing about the operator's network.
        raise Invalid(_("The assistant could not be identified."), field="client_id") from None


def _signer() -> signing.Signer:
    # The digest key, because it is the one that never changes.
    return signing.Signer(key=settings.DIGEST_KEY, salt="oauth client", sep=".", fallback_keys=[])


def _fetch(url: str) -> Client:
    answer = outbound.fetch(
        "GET",
        url,
        headers={"Accept": "application/json"},
        seconds=DOCUMENT_SECONDS,
        max_bytes=DOCUMENT_BYTES,
    )
    metadata = _parse(answer.body)
    if answer.status != 200 or metadata.get("client_id") != url:
        raise Invalid("This is not the client's document.")
    # A client that promises always to prove who it is must not be admitted without proof.
    usual = metadata.get("token_endpoint_auth_method", "none")
    if "none" not in [usual, *_list(metadata.get("token_endpoint_auth_methods_supported"))]:
        raise Invalid("Only public clients are supported.")
    return _read(metadata, publisher=urlsplit(url).hostname or "")


def _parse(body: bytes) -> dict[str, Any]:
    try:
        metadata = json.loads(body) if len(body) <= DOCUMENT_BYTES else None
    except (ValueError, RecursionError):
        metadata = None
    if not isinstance(metadata, dict):
        raise Invalid(f"Send a JSON object of up to {DOCUMENT_BYTES:,} bytes.")
    return metadata


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _read(metadata: dict[str, Any], publisher: str = "") -> Client:
    # Clients list every address that they might use, so one that is unsafe is only left out.
    uris = list(filter(may_redirect_to, _list(metadata.get("redirect_uris"))))
    if not 0 < len(uris) <= MOST_REDIRECTS:
        raise Invalid(
            f"Give 1 to {MOST_REDIRECTS} addresses that use https, or http on loopback.",
            field="redirect_uris",
        )
    name = metadata.get("client_name")
    name = disguises.INVISIBLE.sub("", UNSTORABLE.sub("", name)) if isinstance(name, str) else ""
    name = " ".join(name.split()) or publisher or urlsplit(uris[0]).hostname or ""
    return Client(name[:NAME_CHARS], uris, publisher)
