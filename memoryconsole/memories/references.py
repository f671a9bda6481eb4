"""Where a source's reference points."""

import re

from django.db.models import Q

from memoryconsole.lib import limits

HOST = re.compile(r"(?:\w+://(?:[^/?#@]*@)?|[^\s@]+@)(?:www\.)?([\w.-]+)", re.IGNORECASE)
BARE_HOST = re.compile(r"(?:www\.)?((?:[\w-]+\.)+[a-z]{2,})\.?(?=$|[/:?#])", re.IGNORECASE)


def origin_of(ref: str) -> str:
    """Return the host of a URL or an email address, or else the reference itself."""
    host = HOST.match(ref) or BARE_HOST.match(ref)
    return (host[1].lower().rstrip(".") if host else ref)[: limits.NAME_CHARS]


def matching(typed: str) -> Q:
    """Match the sources whose reference starts with this or, if it is a host, points there."""
    origin = origin_of(typed) if BARE_HOST.fullmatch(typed) else typed.lower()
    return Q(ref__startswith=typed) | Q(origin=origin)
