import os
from contextlib import suppress
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

env = os.environ.get


def seconds(name: str, default: float) -> float:
    with suppress(ValueError):
        if 0 <= (value := float(env(name) or default)) <= 86_400:
            return value
    raise ImproperlyConfigured(f"{name} must be a number of seconds, from 0 to 86400.")


def whole_number(name: str, default: int) -> int:
    with suppress(ValueError):
        if (value := int(env(name) or default)) >= 0:
            return value
    raise ImproperlyConfigured(f"{name} must be a whole number, 0 or more.")


def service_url(name: str, *schemes: str, example: str) -> str:
    """Return the URL in a variable, or "". The error never quotes it, as it may hold a password."""
    url = env(name, "").strip()
    with suppress(ValueError):
        parts = urlsplit(url)
        if not url or (parts.scheme in schemes and "://" in url and parts.port != 0):
            return url
    raise ImproperlyConfigured(
        f"{name} must be a URL such as {example}, with any punctuation in its password "
        "percent-encoded."
    )


def is_web_address(url: str) -> bool:
    """Whether it is an http or https URL with no password or query."""
    with suppress(ValueError):
        parts = urlsplit(url)
        plain = url.isascii() and url.isprintable() and not set(url) & set("@?# ")
        return (
            plain and parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        )
    return False
