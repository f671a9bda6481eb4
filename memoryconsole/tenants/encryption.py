"""Encrypts secrets that must be read back, so that a copy of the database does not reveal them."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.utils.crypto import salted_hmac


class Undecryptable(Exception):
    """It was encrypted by another installation, or for another purpose."""


def _cipher(purpose: str) -> Fernet:
    # The digest key, because it is the one that never changes.
    key = salted_hmac("encryption", purpose, secret=settings.DIGEST_KEY, algorithm="sha256")
    return Fernet(urlsafe_b64encode(key.digest()))


def encrypt(purpose: str, secret: str) -> str:
    return _cipher(purpose).encrypt(secret.encode()).decode()


def decrypt(purpose: str, stored: str) -> str:
    try:
        return _cipher(purpose).decrypt(stored).decode()
    except InvalidToken:
        raise Undecryptable from None
