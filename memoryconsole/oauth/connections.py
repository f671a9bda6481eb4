"""Codes and tokens. Each connection is a personal key, and reaches, ends and is erased as one.

Call these inside the tenant that the code or token names.
"""

import hashlib
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.utils.http import urlsafe_base64_encode

from memoryconsole.oauth.authorization import Authorization
from memoryconsole.oauth.models import Connection
from memoryconsole.tenants import keys, personal_keys, tokens
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Key

CODE_PREFIX, ACCESS_PREFIX, REFRESH_PREFIX = "mcc", "mca", "mcr"
CODE_LIFETIME = timedelta(minutes=5)
ACCESS_LIFETIME = timedelta(hours=1)
IDLE_LIFETIME = timedelta(days=90)
# For a client that lost the answer to a refresh, or that refreshed from two windows at once.
RETRY_WINDOW = timedelta(seconds=30)
SHORTEST_VERIFIER = 43


@dataclass(frozen=True)
class Tokens:
    access: str
    refresh: str
    permissions: list[str]


@transaction.atomic
def approve(actor: Actor, asked: Authorization, *, name: str, asks_person: bool) -> str:
    """Make the person's key for this client, and return the code that it is collected with."""
    key, _never_shown = personal_keys.create(
        actor,
        label=name,
        asks_person=asks_person,
        permissions=asked.permissions,
        expires_at=timezone.now() + CODE_LIFETIME,
    )
    code = tokens.make(CODE_PREFIX, actor.tenant.id)
    Connection.objects.create(
        key=key,
        client_digest=tokens.digest(asked.client_id),
        redirect_uri=asked.redirect_uri,
        resource=asked.resource,
        code_digest=tokens.digest(code),
        code_challenge=asked.code_challenge,
    )
    return code


@transaction.atomic
def redeem(
    code: str, *, client_id: str, verifier: str, redirect_uri: str, resource: str
) -> Tokens | None:
    """Exchange a code for tokens. A second exchange ends the connection, as one was a thief's."""
    found = _locked(client_id).filter(code_digest=tokens.digest(code), resource=resource).first()
    if found is None or redirect_uri not in ("", found.redirect_uri):
        return None
    challenge = urlsafe_base64_encode(hashlib.sha256(verifier.encode()).digest())
    if len(verifier) < SHORTEST_VERIFIER or challenge != found.code_challenge:
        return None
    if found.issued_at:
        _end(found)
        return None
    return _store(found, _next(found, tokens.make(REFRESH_PREFIX, found.tenant_id)))


@transaction.atomic
def refresh(token: str, *, client_id: str, resource: str) -> Tokens | None:
    """Replace both tokens. A spent refresh token ends the connection, as it has been copied."""
    found = _locked(client_id).filter(family_digest=_family(token), resource=resource).first()
    if found is None or found.issued_at is None:
        return None
    following = _next(found, token)
    if constant_time_compare(tokens.digest(token), found.refresh_digest):
        return _store(found, following)
    was_last = constant_time_compare(tokens.digest(following.refresh), found.refresh_digest)
    if was_last and "." in token and timezone.now() - found.issued_at < RETRY_WINDOW:
        return following
    _end(found)
    return None


@transaction.atomic
def revoke(token: str, *, client_id: str) -> None:
    """End the connection that an access or refresh token belongs to (RFC 7009)."""
    either = Q(family_digest=_family(token)) | Q(key__digest=tokens.digest(token))
    if found := _locked(client_id).filter(either).first():
        _end(found)


def accepts(key: Key, token: str, resource: str) -> bool:
    """Whether a live key's token works here and now. Only an access token can fail to."""
    if not token.startswith(ACCESS_PREFIX):
        return True
    fresh = Connection.objects.filter(issued_at__gt=timezone.now() - ACCESS_LIFETIME)
    return fresh.filter(key=key, resource=resource).exists()


def tidy() -> None:
    """Delete ended connections, and end the keys whose connection a restore or a move left out."""
    Connection.objects.exclude(key__in=keys.live_keys()).delete()
    for key in personal_keys.live().filter(expires_at__isnull=False, connection=None):
        keys.end_by(key.id, timezone.now())


def _locked(client_id: str) -> QuerySet[Connection]:
    live = Connection.objects.filter(key__in=personal_keys.live(), tenant__fenced_at=None)
    return live.filter(client_digest=tokens.digest(client_id)).select_for_update(of=["self"])


def _family(refresh_token: str) -> str:
    return tokens.digest(refresh_token.partition(".")[0])


def _next(connection: Connection, previous: str) -> Tokens:
    """Derive the tokens that follow a refresh token, so that a retry can get the same ones."""
    secret = bytes.fromhex(tokens.keyed_digest("oauth access", previous))
    return Tokens(
        access=tokens.make(ACCESS_PREFIX, connection.tenant_id, secret),
        refresh=f"{previous.partition('.')[0]}.{tokens.keyed_digest('oauth refresh', previous)}",
        permissions=connection.key.permissions,
    )


def _store(connection: Connection, issued: Tokens) -> Tokens:
    connection.family_digest = _family(issued.refresh)
    connection.refresh_digest = tokens.digest(issued.refresh)
    connection.issued_at = now = timezone.now()
    connection.save()
    key = Key.objects.filter(id=connection.key_id)
    key.update(digest=tokens.digest(issued.access), expires_at=now + IDLE_LIFETIME)
    return issued


def _end(connection: Connection) -> None:
    keys.revoke_key(Actor(connection.tenant), connection.key_id)
