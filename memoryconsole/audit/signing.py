"""Ed25519 signatures on JSON documents: receipts, and batches of the audit trail."""

import json
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from django.conf import settings
from django.utils.crypto import salted_hmac


def _private_key(secret: str = "") -> Ed25519PrivateKey:
    seed = salted_hmac("signing", "", secret=secret or settings.SIGNING_KEY, algorithm="sha256")
    return Ed25519PrivateKey.from_private_bytes(seed.digest())


def public_key(secret: str = "") -> str:
    """Return the public key of this secret, or by default the installation's."""
    return _private_key(secret).public_key().public_bytes_raw().hex()


def canonical(document: dict[str, Any]) -> bytes:
    """Encode by RFC 8785. The document must have ASCII keys and no fractions."""
    return json.dumps(document, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def sign(document: dict[str, Any]) -> str:
    """Sign a document. Give each kind its own `type`, so that one cannot pass for another."""
    return _private_key().sign(canonical(document)).hex()


def is_signed(document: dict[str, Any], signature: str, key: str) -> bool:
    try:
        public = Ed25519PublicKey.from_public_bytes(bytes.fromhex(key))
        public.verify(bytes.fromhex(signature), canonical(document))
    except (InvalidSignature, ValueError):
        return False
    return True
