import re
import uuid
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.lib.errors import Forbidden, Invalid, NotFound, WrongState
from memoryconsole.lib.sql import Condition
from memoryconsole.tenants import scopes, tokens
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Agent, Key, Permission

AGENT_NAME = re.compile(r"\w(?:[\w .-]{0,98}\w)?")
LIVE = Condition(
    "{revoked_at} IS NULL", "{expires_at} IS NULL OR {expires_at} > statement_timestamp()"
)
# The console's own agent, and how the ids of its test subjects begin.
PLAYGROUND, TESTER = "Playground", "playground:"
FOR_PLAYGROUND = Q(agent__name=PLAYGROUND, subject__external_id__startswith=TESTER)
LAST_USED_PRECISION = timedelta(minutes=1)


@transaction.atomic
def create_key(
    actor: Actor,
    *,
    agent_name: str,
    permissions: Sequence[str],
    subject: str = "",
    shared_only: bool = False,
    scope_names: Sequence[str] = (),
    source_types: Sequence[str] = (),
    expires_at: datetime | None = None,
    asks_person: bool = False,
) -> tuple[Key, str]:
    """Return the key and its token. Only a digest is kept, so the token cannot be shown again."""
    if not AGENT_NAME.fullmatch(agent_name):
        raise Invalid("Use up to 100 letters, digits, spaces, dots and dashes.", field="agent")
    if not permissions or not set(permissions) <= set(Permission.values):
        raise Invalid(f"Choose from {', '.join(Permission.values)}.", field="permissions")
    for name in scope_names:
        scopes.check_wildcard(name)
    if shared_only:
        _check_shared_only(permissions, subject, scope_names)
    token = tokens.make(tokens.KEY_PREFIX, actor.tenant.id)
    key = Key.objects.create(
        agent=Agent.objects.get_or_create(name=agent_name)[0],
        digest=tokens.digest(token),
        hint=token[-4:],
        permissions=[each for each in Permission.values if each in permissions],
        subject=scopes.lock_subject(subject) if subject else None,
        shared_only=shared_only,
        scopes=sorted(set(scope_names)),
        source_types=sorted(set(source_types)),
        expires_at=expires_at,
        asks_person=asks_person,
    )
    trail.record(actor, Action.KEY_CREATED, [key], subject_id=key.subject_id)
    return key, token


def _check_shared_only(
    permissions: Sequence[str], subject: str, scope_names: Sequence[str]
) -> None:
    if subject:
        raise Invalid("A key for shared scopes only cannot have a subject.", field="subject")
    if {Permission.LINK, Permission.PRIVACY} & set(permissions):
        raise Invalid(
            "A key for shared scopes only cannot have link or privacy, which act on people.",
            field="permissions",
        )
    if not scope_names:
        raise Invalid("A key for shared scopes only must name at least one.", field="scope")


@transaction.atomic
def revoke_key(actor: Actor, key_id: uuid.UUID) -> None:
    key = Key.objects.filter(id=key_id).first()
    if key is None:
        raise NotFound("There is no such key in this tenant.")
    if Key.objects.filter(id=key.id, revoked_at=None).update(revoked_at=timezone.now()):
        entries.record(Change.KEY_REVOKED, key=key.id)
        trail.record(actor, Action.KEY_REVOKED, [key], subject_id=key.subject_id)


@transaction.atomic
def rotate_key(actor: Actor, key_id: uuid.UUID, *, overlap: timedelta) -> tuple[Key, str]:
    """Return a key with the same reach, and its token. The old one works on for `overlap`."""
    list(Key.objects.select_for_update(no_key=True).filter(id=key_id))
    old = get_key(key_id)
    if not old.is_live:
        raise WrongState("This key has ended. Make a new one.")
    if old.rotated_at:
        raise WrongState("This key has been rotated already.")
    now = timezone.now()
    key, token = create_key(
        actor,
        agent_name=old.agent.name,
        permissions=old.permissions,
        subject=old.subject.external_id if old.subject else "",
        shared_only=old.shared_only,
        scope_names=old.scopes,
        source_types=old.source_types,
        # As long a life as the old one was given.
        expires_at=old.expires_at and now + (old.expires_at - old.created_at),
        asks_person=old.asks_person,
    )
    Key.objects.filter(id=old.id).update(rotated_at=now)
    trail.record(actor, Action.KEY_ROTATED, [old, key], subject_id=old.subject_id)
    if overlap:
        end_by(old.id, now + overlap)
        entries.record(Change.KEY_RETIRED, key=old.id, at=now + overlap)
    else:
        revoke_key(actor, old.id)
    return key, token


def end_by(key_id: uuid.UUID, moment: datetime | str) -> None:
    Key.objects.filter(id=key_id).exclude(expires_at__lte=moment).update(expires_at=moment)


def all_keys() -> QuerySet[Key]:
    keys = Key.objects.filter(scopes.UNFENCED.q()).select_related("agent", "subject")
    return keys.order_by("agent__name", "created_at")


def agents_keys() -> QuerySet[Key]:
    """Return all keys except the playground's and people's own."""
    return all_keys().filter(personal=False).exclude(FOR_PLAYGROUND)


def agents() -> QuerySet[Agent]:
    """Return the agents by name, without the playground's unless real keys share it."""
    namesake = agents_keys().filter(agent__name=PLAYGROUND).values("agent")
    return Agent.objects.filter(~Q(name=PLAYGROUND) | Q(id__in=namesake)).order_by("name")


def get_key(key_id: uuid.UUID) -> Key:
    if (key := agents_keys().filter(id=key_id).first()) is None:
        raise NotFound("There is no such key in this tenant.")
    return key


def live_keys() -> QuerySet[Key]:
    return all_keys().filter(LIVE.q())


def stand_in(actor: Actor, agent: Agent) -> Actor:
    """Return an actor with which staff can read as an agent, with all its live keys' scopes."""
    if actor.key or actor.person:
        raise Forbidden("Only staff may ask as an agent.")
    reaches = live_keys().filter(agent=agent).values_list("scopes", "shared_only")
    key = Key(
        agent=agent,
        permissions=[Permission.READ],
        scopes=sorted({name for names, _shared_only in reaches for name in names}),
        shared_only={shared_only for _names, shared_only in reaches} == {True},
    )
    return Actor(actor.tenant, key=key)


def authenticate(token: str) -> Actor | None:
    """Return the actor of a live key. Call inside the tenant that the token names."""
    where = f"m.digest = %(digest)s AND {LIVE.on('m')} AND {scopes.UNFENCED.on('m')}"
    values = {"digest": tokens.digest(token)}
    key = next(iter(Key.objects.load(where, values, "tenant", "agent", "subject")), None)
    if key is None or key.tenant.fenced_at:
        return None
    now = timezone.now()
    if key.last_used_at is None or now - key.last_used_at > LAST_USED_PRECISION:
        # Skip when locked: one slow request must not hold up the key's others.
        free = Key.objects.filter(id=key.id).select_for_update(no_key=True, skip_locked=True)
        Key.objects.filter(id__in=free).update(last_used_at=now)
    return Actor(key.tenant, key=key)
