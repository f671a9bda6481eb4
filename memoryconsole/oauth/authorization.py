"""A client's request to be connected, from its query to the address that answers it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

from django.utils.translation import gettext as _

from memoryconsole.lib.errors import Invalid
from memoryconsole.oauth import clients
from memoryconsole.tenants.personal_keys import PERMISSIONS

STATE = re.compile(r"[ -~]{0,1500}")
CHALLENGE = re.compile(r"[\w-]{43}", re.ASCII)


@dataclass(frozen=True)
class Authorization:
    client_id: str
    redirect_uri: str
    state: str
    code_challenge: str
    permissions: list[str]
    resource: str

    @property
    def host(self) -> str:
        return urlsplit(self.redirect_uri).hostname or ""

    @property
    def is_local(self) -> bool:
        return clients.is_local(self.redirect_uri)

    def client(self) -> clients.Client:
        """Return who is asking, if the redirect URI is theirs. Hold no transaction."""
        client = clients.find(self.client_id)
        if not client.redirects_to(self.redirect_uri):
            raise _malformed("redirect_uri")
        return client

    def answer(self, **fields: str) -> str:
        """Return the address that takes these fields back to the client."""
        query = urlencode(fields | ({"state": self.state} if self.state else {}))
        return f"{self.redirect_uri}{'&' if '?' in self.redirect_uri else '?'}{query}"


def read(query: Mapping[str, str], resource: str) -> Authorization:
    """Check all of a request that can be checked without knowing its client."""
    valid = {
        "response_type": query.get("response_type") == "code",
        "client_id": 0 < len(query.get("client_id", "")) <= clients.ID_CHARS
        and query["client_id"].isascii(),
        "redirect_uri": clients.may_redirect_to(query.get("redirect_uri")),
        "code_challenge": CHALLENGE.fullmatch(query.get("code_challenge", "")),
        "code_challenge_method": query.get("code_challenge_method") == "S256",
        "state": STATE.fullmatch(query.get("state", "")),
        "resource": names(resource, query.get("resource", "")),
    }
    for parameter, is_valid in valid.items():
        if not is_valid:
            raise _malformed(parameter)
    # Other scopes, such as offline_access, grant nothing. The token's answer says what was given.
    scopes = query.get("scope", "").split()
    return Authorization(
        client_id=query["client_id"],
        redirect_uri=query["redirect_uri"],
        state=query.get("state", ""),
        code_challenge=query["code_challenge"],
        permissions=[each for each in PERMISSIONS if each in scopes] or list(PERMISSIONS),
        resource=resource,
    )


def names(resource: str, indicator: str) -> bool:
    """Whether an indicator (RFC 8707) means this resource. Older clients send none."""
    return not indicator or indicator.lower().removesuffix("/") == resource.lower()


def _malformed(parameter: str) -> Invalid:
    text = _("The assistant’s request has a missing or wrong “%(parameter)s”.")
    return Invalid(text % {"parameter": parameter}, field=parameter)
