"""The isolation probe: plant a memory, and ask for it as those who must not get it.

Each check first shows that the rightful caller does get it, or finding nothing would prove nothing.
All that the probe writes is rolled back, and it reads no text but its own.
"""

import logging
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from django.apps import apps
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, Q, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from memoryconsole.gate.vocabulary import SourceType
from memoryconsole.health.figure import HOUR
from memoryconsole.health.filters import within
from memoryconsole.health.models import Wall, WallCheck
from memoryconsole.lib import sql
from memoryconsole.lib.errors import Forbidden
from memoryconsole.memories import visibility
from memoryconsole.memories.models import Memory
from memoryconsole.memories.write import remember
from memoryconsole.memories.write.candidates import Candidate, Origin
from memoryconsole.recall.models import Result
from memoryconsole.recall.recall import recall
from memoryconsole.tenants import isolation, row_security, scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import TenantModel
from memoryconsole.tenants.models import Agent, Key, Permission, Subject, Tenant
from memoryconsole.threads.models import Message

logger = logging.getLogger(__name__)

MOST_FINDINGS = 20

# What got through. Empty if the wall held.
Findings = list[str]
Outcome = WallCheck.Outcome

# Restrictive policies can only narrow, so they are left out.
POLICIES = """
    SELECT relname, relrowsecurity AND relforcerowsecurity, polname,
           pg_get_expr(polqual, c.oid), pg_get_expr(polwithcheck, c.oid)
    FROM pg_class c LEFT JOIN pg_policy ON polrelid = c.oid AND polpermissive
    WHERE relname = ANY(%s) AND pg_table_is_visible(c.oid)
"""


class NotSeen(Exception):
    """The rightful caller did not get the memory either."""


@contextmanager
def _rolled_back() -> Iterator[None]:
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


class Canary:
    """A planted memory. It is a new person's own entry, which no policy holds back."""

    def __init__(self, tenant: Tenant) -> None:
        self.tenant = tenant
        self.person, self.neighbour = (scopes.lock_subject(uuid.uuid4().hex) for _ in range(2))
        self.agent, self.rival = (Agent.objects.create(name=uuid.uuid4().hex) for _ in range(2))
        entry = Candidate(content="Keeps a canary", source=Origin(SourceType.CONSOLE))
        [written] = remember.remember_many(Actor(tenant, person=self.person), [entry], embed=False)
        self.memory = Memory.objects.get(id__in=[written.memory_id])
        revision = self.memory.revision
        self.rows: list[TenantModel] = [
            *(self.person, self.agent, self.memory.scope, self.memory, revision, revision.source),
            *self.memory.terms.all()[:1],
        ]

    def key(self, agent: Agent, *grants: str, only: Subject | None = None) -> Actor:
        key = Key(agent=agent, permissions=[Permission.READ], scopes=list(grants), subject=only)
        return Actor(self.tenant, key=key)

    def move(self, subject: str, name: str) -> None:
        scope = scopes.lock(scopes.Address(subject, name))
        Memory.objects.filter(id=self.memory.id).update(scope=scope)

    def is_recalled(self, actor: Actor, about: Subject, *names: str) -> bool:
        try:
            with _rolled_back():
                given = recall(actor, subject=about.external_id, scope_names=names).found
        except Forbidden:
            return False
        return any(found.id == self.memory.id for found in given)

    def is_listed(self, actor: Actor) -> bool:
        return visibility.visible_to(actor).filter(id=self.memory.id).exists()


def _findings(control: bool, **got_through: bool) -> Findings:
    if not control:
        raise NotSeen
    return [way for way, got in got_through.items() if got]


def _role() -> Findings:
    return ["bypasses"] if row_security.is_bypassed() else []


def _policies() -> Findings:
    tables = [each._meta.db_table for each in apps.get_models() if issubclass(each, TenantModel)]
    found = sql.run(POLICIES, [tables])
    rules = {rule for _table, _on, name, *both in found if name == "same_tenant" for rule in both}
    loose = {rule for rule in rules if rule and _admits_a_stranger(rule)}
    return sorted(
        {
            table
            for table, forced, name, *both in found
            if not forced or name != "same_tenant" or loose & set(both)
        }
    )


def _admits_a_stranger(rule: str) -> bool:
    """Try the rule on another tenant's id. PostgreSQL's spelling of it differs by version."""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {rule} FROM (SELECT gen_random_uuid() AS tenant_id) AS stranger")
        return bool(cursor.fetchone()[0])


def _in_database(rows: Sequence[TenantModel]) -> Findings:
    """Return the tables in which a query by id alone, with no tenant, finds the row."""
    return [
        row._meta.db_table
        for row in rows
        if sql.run(f"SELECT 1 FROM {row._meta.db_table} WHERE id = %s", [row.pk])
    ]


def _database(canary: Canary) -> Findings:
    if len(_in_database(canary.rows)) < len(canary.rows):
        raise NotSeen
    found = set()
    for tenant in (str(uuid.uuid4()), ""):
        sql.run("SELECT set_config(%s, %s, true)", [isolation.SETTING, tenant])
        found |= set(_in_database(canary.rows))
    return sorted(found)


def _application(canary: Canary) -> Findings:
    """Check Django's tenant filter alone, while PostgreSQL still lets the rows through."""

    def seen() -> Findings:
        rows = (row for row in canary.rows if type(row).objects.filter(pk=row.pk).exists())
        return sorted(row._meta.db_table for row in rows)

    if len(seen()) < len(canary.rows):
        raise NotSeen
    with isolation.as_nobody():
        return seen()


def _people(canary: Canary) -> Findings:
    key, theirs = canary.key(canary.agent), canary.key(canary.agent, only=canary.neighbour)
    return _findings(
        canary.is_recalled(key, canary.person) and canary.is_listed(key),
        recall=canary.is_recalled(key, canary.neighbour),
        limited_key=canary.is_recalled(theirs, canary.person) or canary.is_listed(theirs),
        own_page=canary.is_listed(Actor(canary.tenant, person=canary.neighbour)),
    )


def _kept_from(canary: Canary, name: str, *, rightful: Actor) -> Findings:
    other, person = canary.key(canary.rival), canary.person
    return _findings(
        canary.is_recalled(rightful, person, name) and canary.is_listed(rightful),
        recall=canary.is_recalled(other, person) or canary.is_recalled(other, person, name),
        list=canary.is_listed(other),
    )


def _agents(canary: Canary) -> Findings:
    canary.move(canary.person.external_id, canary.agent.scope_name)
    return _kept_from(canary, canary.agent.scope_name, rightful=canary.key(canary.agent))


def _shared(canary: Canary) -> Findings:
    canary.move("", name := f"team:{uuid.uuid4().hex}")
    return _kept_from(canary, name, rightful=canary.key(canary.agent, name))


def _recalls() -> Findings:
    """Return the last hour's real recalls that gave another person's data."""
    about = Coalesce(OuterRef("recall__subject"), Value(uuid.UUID(int=0)))
    memory = Memory.objects.filter(id=OuterRef("memory_id"), scope__subject__isnull=False)
    message = Message.objects.filter(id=OuterRef("memory_id"))
    crossed = Result.objects.filter(
        Exists(memory.filter(~Q(scope__subject=about))) | Exists(message.filter(~Q(subject=about))),
        within("recall__created_at", HOUR),
    )
    ids = crossed.order_by().values_list("recall", flat=True).distinct()
    return [str(id) for id in ids[:MOST_FINDINGS]]


PLAIN = {Wall.ROLE: _role, Wall.POLICIES: _policies, Wall.RECALLS: _recalls}
PLANTED = {
    Wall.DATABASE: _database,
    Wall.APPLICATION: _application,
    Wall.PEOPLE: _people,
    Wall.AGENTS: _agents,
    Wall.SHARED: _shared,
}


def _attempt(wall: Wall, check: Callable[[], Findings]) -> tuple[Outcome, Findings]:
    try:
        with _rolled_back():
            findings = check()
    except Exception as error:
        logger.exception("The isolation probe could not check the wall %s.", wall.value)
        return Outcome.UNPROVEN, [type(error).__name__]
    if findings:
        logger.error("The isolation probe got through the wall %s: %s.", wall.value, findings)
    return Outcome.BREACHED if findings else Outcome.HELD, findings[:MOST_FINDINGS]


def run(tenant: Tenant) -> None:
    results = {wall: _attempt(wall, check) for wall, check in PLAIN.items()}
    try:
        with _rolled_back():
            canary = Canary(tenant)
            results |= {
                wall: _attempt(wall, partial(check, canary)) for wall, check in PLANTED.items()
            }
    except Exception as error:
        logger.exception("The isolation probe could not plant its memory.")
        results |= dict.fromkeys(PLANTED, (Outcome.UNPROVEN, [type(error).__name__]))
    now = timezone.now()
    for wall, (outcome, findings) in results.items():
        failure = {"failed_at": now, "findings": findings} if findings else {}
        WallCheck.objects.update_or_create(
            {"outcome": outcome, "checked_at": now, **failure}, wall=wall
        )
