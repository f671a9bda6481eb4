"""The settings. A finding names a variable and never quotes it, since many hold secrets."""

import os
from collections.abc import Iterator
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from django.conf import settings
from redis import RedisError

from memoryconsole.jobs import broker
from memoryconsole.server.checks.findings import Finding, error, warning

SHORTEST_KEY, FEWEST_CHARACTERS = 32, 8
# Where cloud hosts hand out their own credentials.
METADATA_NETWORKS = [ip_network("169.254.0.0/16"), ip_network("fd00:ec2::/64")]
PRIVATE_NAMES = (".internal", ".local", ".localhost", ".lan", ".svc", ".home.arpa")


def check(**arguments: Any) -> list[Finding]:
    return [*_web(), *_keys(), *_outbound(), *_transports(), *_shared_state(), *_broker()]


def _web() -> Iterator[Finding]:
    address = urlsplit(settings.PUBLIC_URL)
    if address.scheme != "https" or not address.hostname:
        yield error(
            10,
            "MEMORYCONSOLE_URL is not an https address, so keys and cookies travel in clear.",
            "Serve behind a proxy that ends TLS, and set MEMORYCONSOLE_URL to its address, such as "
            "https://memory.example.com.",
        )
        return
    # Only a settings module of the operator's own can change these.
    unsafe = {
        "DEBUG": settings.DEBUG,
        "ALLOWED_HOSTS": "*" in settings.ALLOWED_HOSTS,
        "SESSION_COOKIE_SECURE": not settings.SESSION_COOKIE_SECURE,
        "CSRF_COOKIE_SECURE": not settings.CSRF_COOKIE_SECURE,
        "SECURE_HSTS_SECONDS": not settings.SECURE_HSTS_SECONDS,
    }
    if names := [name for name, is_unsafe in unsafe.items() if is_unsafe]:
        yield error(
            11,
            f"The settings module gives an unsafe value to {', '.join(names)}.",
            "Leave these as memoryconsole.settings has them, or unset DJANGO_SETTINGS_MODULE.",
        )


def _keys() -> Iterator[Finding]:
    seen = set()  # each key defaults to the one before
    for name in ("SECRET_KEY", "DIGEST_KEY", "SIGNING_KEY"):
        key = getattr(settings, name)
        if key not in seen and (len(key) < SHORTEST_KEY or len(set(key)) < FEWEST_CHARACTERS):
            yield error(
                12,
                f"MEMORYCONSOLE_{name} is weak: it needs {SHORTEST_KEY} random characters.",
                "Set it to the output of `openssl rand -hex 32`. A database that is already in use "
                "may then need `memoryconsole accept_new_keys`, which first says what that costs.",
            )
        seen.add(key)
    if (file := _key_file()) and file.stat().st_mode & 0o077:
        yield error(13, f"Other accounts can read or change {file}.", f"Run `chmod 600 {file}`.")


def _key_file() -> Path | None:
    """Return the file that the secret key came from, or None if the key was given."""
    file: Path = settings.HOME.path / "secret.key"
    return file if file.is_file() and file.read_text().strip() == settings.SECRET_KEY else None


def _is_private(host: str) -> bool:
    """Whether a host looks private. Nothing is resolved or called."""
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.startswith("/") or host.endswith(PRIVATE_NAMES)


def _outbound() -> Iterator[Finding]:
    for entry in settings.OUTBOUND_ALLOW:
        if not isinstance(entry, str) and any(map(entry.overlaps, METADATA_NETWORKS)):
            yield error(
                14,
                f"MEMORYCONSOLE_OUTBOUND_ALLOW has {entry}, which takes in addresses where a cloud "
                "host gives out its credentials.",
                "List only the hosts, or the small networks, that tenants should reach.",
            )


def _transports() -> Iterator[Finding]:
    for name, host, remedy in _unverified():
        if host and not _is_private(host):
            yield error(
                15,
                f"{name} reaches a host that looks public in clear, or without verifying it.",
                f"Use {remedy}. If the host is on a private network, give its address there.",
            )


def _unverified() -> Iterator[tuple[str, str | None, str]]:
    """Yield each variable whose server goes unverified, with its host and the remedy."""
    for name in ("MODEL_URL", "EMBEDDER_URL"):
        if (address := urlsplit(getattr(settings, name))).scheme == "http":
            yield f"MEMORYCONSOLE_{name}", address.hostname, "https://"
    if not (settings.EMAIL_USE_SSL or settings.EMAIL_USE_TLS):
        yield "MEMORYCONSOLE_SMTP_URL", settings.EMAIL_HOST, "smtps:// or submission://"
    address = urlsplit(settings.CELERY_BROKER_URL)
    turned_off = {("ssl_cert_reqs", "none"), ("ssl_check_hostname", "false")}
    if address.scheme != "rediss" or turned_off & set(parse_qsl(address.query)):
        yield "CELERY_BROKER_URL", address.hostname, "rediss://, and leave its checks on"
    # Even libpq's `require` accepts any certificate.
    database: dict[str, Any] = settings.DATABASES["default"]
    if database["OPTIONS"].get("sslmode", os.environ.get("PGSSLMODE")) != "verify-full":
        yield "DATABASE_URL", database["HOST"], "?sslmode=verify-full&sslrootcert=FILE"


def _shared_state() -> Iterator[Finding]:
    """Warn of keys or a ledger in the home, which looks disposable beside an external database."""
    if settings.EMBEDDED_DATABASE:
        return
    if _key_file():
        yield warning(
            10,
            "The keys are in the home, which a process on another host or a new container lacks.",
            f"Give every process the contents of {_key_file()} as MEMORYCONSOLE_SECRET_KEY.",
        )
    if str(settings.HOME.path / "ledger") == settings.LEDGER:
        yield warning(
            11,
            "The ledger is in the home. Without it, the database refuses to serve.",
            "Move it to s3://BUCKET/PREFIX, or to a lasting folder that every process shares, and "
            "name that in MEMORYCONSOLE_LEDGER.",
        )


def _broker() -> Iterator[Finding]:
    if not settings.RATE_LIMIT:
        yield warning(
            12,
            "Keys have no rate limit, so one agent can take the whole server.",
            "Unset MEMORYCONSOLE_RATE_LIMIT, unless your proxy limits each key.",
        )
    if settings.EMBEDDED_BROKER:
        return
    try:
        broker.client().eval("return 1", 0)  # as the rate limit does
    except (RedisError, ValueError) as fault:
        yield error(
            16,
            f"The broker cannot be used ({broker.cause_of(fault)}), so no job would run, "
            "erasures included, and no rate limit would hold.",
            "Start Valkey or Redis with scripts allowed, and give its redis:// or rediss:// "
            "address in CELERY_BROKER_URL. For a private authority, add ?ssl_ca_certs=FILE.",
        )
