"""Keys and links. A token names its tenant, so it can be looked up under row-level security."""

import base64
import hashlib
import re
import secrets
import uuid
from functools import cache

from django.conf import settings
from django.utils.crypto import salted_hmac

from memoryconsole.tenants.isolation import current_tenant_id
from memoryconsole.tenants.models import Tenant

KEY_PREFIX = "mck"
LINK_PREFIX = "mcl"
INVITATION_PREFIX = "mci"


def make(prefix: str, tenant_id: uuid.UUID, secret: bytes = b"") -> str:
    body = base64.b32encode(tenant_id.bytes + (secret[:24] or secrets.token_bytes(24)))
    return f"{prefix}_{body.decode().lower()}"


def tenant_of(token: str) -> uuid.UUID | None:
    if not re.fullmatch(r"[a-z]{3}_[a-z2-7]{64}", token):
        return None
    return uuid.UUID(bytes=base64.b32decode(token[4:].upper())[:16])


def digest(token: str) -> str:
    # 192 random bits need no slow hash.
    return hashlib.sha256(token.encode()).hexdigest()


def keyed_digest(purpose: str, value: str) -> str:
    """Digest guessable text. The key is outside the database, so a dump cannot be searched."""
    return salted_hmac(purpose, value, secret=settings.DIGEST_KEY, algorithm="sha256").hexdigest()


def tenant_digest(purpose: str, value: str) -> str:
    """Digest text with the tenant's key, so that it still matches after the tenant has moved."""
    return salted_hmac(purpose, value, secret=tenant_key(), algorithm="sha256").hexdigest()


def tenant_key() -> str:
    """Return the tenant's key. An export may hold it, as it does not reveal DIGEST_KEY."""
    return offset(current_tenant_id(), _stored_offset(current_tenant_id()))


def offset(tenant_id: uuid.UUID, value: str) -> str:
    """Turn a tenant's key into the `key_offset` that is stored for it, or the reverse."""
    own = keyed_digest("tenant", str(tenant_id))
    return f"{int(own, 16) ^ int(value or '0', 16):064x}"


@cache
def _stored_offset(tenant_id: uuid.UUID) -> str:
    """Cached, because a tenant's key offset never changes."""
    return Tenant.objects.filter(id=tenant_id).values_list("key_offset", flat=True).first() or ""
