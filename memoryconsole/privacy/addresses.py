"""Links that need no sign-in, and so outlive one: to a request, a receipt or a download.

Each is worked out from an id and the digest key. Nothing is stored, so a notice can repeat it.
"""

import uuid

from django.conf import settings
from django.urls import reverse
from django.utils.crypto import constant_time_compare

from memoryconsole.privacy.models import Erasure, Export, Request
from memoryconsole.tenants.tokens import keyed_digest

Linked = Request | Erasure | Export
ROUTES = {Request: "request_status", Erasure: "receipt", Export: "shared_export"}


def _token(model: type[Linked], tenant_id: uuid.UUID, object_id: uuid.UUID, number: str) -> str:
    ids = tenant_id.hex + object_id.hex
    return ids + keyed_digest(ROUTES[model], ids + number)[:32] + number


def token(linked: Linked) -> str:
    """Return the link's token. It ends in a number once an earlier link is revoked."""
    number = 0 if isinstance(linked, Erasure) else linked.link_number
    return _token(type(linked), linked.tenant_id, linked.id, str(number or ""))


def path(linked: Linked) -> str:
    return reverse(ROUTES[type(linked)], args=[token(linked)])


def absolute(to: str) -> str:
    """Return the path as a full URL, for an email, which has no request to take the host from."""
    return f"{settings.PUBLIC_URL or settings.HOME.url}{to}"


def read(model: type[Linked], token: str) -> tuple[uuid.UUID, uuid.UUID] | None:
    """Return the ids of the tenant and the object that a token names, if it is genuine."""
    try:
        ids = uuid.UUID(token[:32]), uuid.UUID(token[32:64])
    except ValueError:
        return None
    return ids if constant_time_compare(token, _token(model, *ids, token[96:])) else None
