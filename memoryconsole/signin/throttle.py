"""Limits on attempts to sign in. Each attempt is a row in PostgreSQL, until it is too old to count.

allauth has a limiter, but no public way to choose its keys or to count a GET.
"""

import uuid
from collections.abc import Iterator
from datetime import timedelta
from ipaddress import IPv6Address, ip_address, ip_network

from allauth.account.adapter import get_adapter
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.lib.errors import Problem
from memoryconsole.signin.models import Attempts
from memoryconsole.tenants.tokens import keyed_digest

# For each thing that is counted: how many attempts are allowed, in how long.
LIMITS = {
    "address": [(20, timedelta(minutes=1))],
    # By address as well, so that one stranger uses up only their own attempts.
    "email_at_address": [(5, timedelta(minutes=5)), (100, timedelta(days=1))],
    # More than one address can reach alone.
    "email": [(30, timedelta(minutes=15))],
    # The public form for privacy requests, each of which sends an email.
    "request_from": [(10, timedelta(hours=1))],
    "request_for": [(5, timedelta(hours=1))],
    # The consent page, which may fetch a client's metadata document.
    "oauth": [(60, timedelta(minutes=1))],
    "provider": [(120, timedelta(minutes=1))],
}


class TooOften(Problem):
    status = 429


def address(request: HttpRequest) -> str:
    """Return the client's address or, for IPv6, the /64 network that one client usually holds."""
    client = ip_address(get_adapter().get_client_ip(request))
    if isinstance(client, IPv6Address):
        return str(client.ipv4_mapped or ip_network((int(client), 64), strict=False))
    return str(client)


def count(**keys: str) -> QuerySet[Attempts]:
    """Count an attempt against each of the named `LIMITS`, or raise `TooOften`.

    Delete the result to take the attempt back. Call outside a transaction: the attempt is stored
    before the others are counted, so that attempts made at once see each other.
    """
    now, attempt, counters = timezone.now(), uuid.uuid4(), list(_counters(keys))
    rows = Attempts.objects.bulk_create(
        Attempts(cache_key=f"{prefix}{attempt}", expires=now + period)
        for prefix, _allowed, period in counters
    )
    own = Attempts.objects.filter(pk__in=[row.pk for row in rows])
    for prefix, allowed, _period in counters:
        if Attempts.objects.filter(cache_key__startswith=prefix, expires__gt=now).count() > allowed:
            own.delete()
            raise TooOften(_("There have been too many attempts. Wait a minute."))
    return own


def clear(**keys: str) -> None:
    for prefix, _allowed, _period in _counters(keys):
        Attempts.objects.filter(cache_key__startswith=prefix).delete()


def _counters(keys: dict[str, str]) -> Iterator[tuple[str, int, timedelta]]:
    """Yield each limit with its key's digest. No erasure would find a plain address here."""
    for name, key in keys.items():
        for allowed, period in LIMITS[name]:
            yield keyed_digest("throttle", f"{name} {period} {key}"), allowed, period


def forget_old_attempts() -> None:
    Attempts.objects.filter(expires__lte=timezone.now()).delete()
