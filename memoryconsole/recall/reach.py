"""What one recall may draw on. All of it is decided in the query, before anything is ranked.

The queries are prepared, so their conditions are written over placeholders. `Reach` has the values.
"""

import json
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db import models
from django.db.models import Exists, Func, OuterRef, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.functions import MD5, Cast, Coalesce, Concat, Left, Length
from django.db.models.lookups import Exact, IsNull

from memoryconsole.memories.models import Memory
from memoryconsole.memories.queries import has_input, serves, usable
from memoryconsole.prepared import SQL, Param, prepared
from memoryconsole.tenants import grants, scopes, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.ids import LASTING_CHARS
from memoryconsole.tenants.models import Scope, Subject
from memoryconsole.threads import queries as threads
from memoryconsole.threads.models import Message

_ID: "models.Field[Any, Any]" = models.UUIDField()
_TEXT: "models.Field[Any, Any]" = models.TextField()
_TIME: "models.Field[Any, Any]" = models.DateTimeField()

AGENT, SUBJECT_ID = Param("agent", _ID), Param("subject_id", _ID)
SCOPES, IDS = Param("scopes", _ID, many=True), Param("ids", _ID, many=True)
SUBJECT, PURPOSE = Param("subject", _TEXT), Param("purpose", _TEXT)
AS_OF, SINCE, UNTIL = (Param(name, _TIME) for name in ("as_of", "since", "until"))
PATH_PREFIX = Param("path_prefix", _TEXT)
METADATA = Param("metadata", models.JSONField())

# The names of the filters that are set, and "shared" if shared scopes are searched.
Variant = frozenset[str]


@dataclass(frozen=True, kw_only=True)
class Filters:
    purpose: str = ""
    as_of: datetime | None = None
    since: datetime | None = None
    until: datetime | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    # These bear on memories alone.
    kinds: Sequence[str] = ()
    sources: Sequence[str] = ()
    topic: str = ""
    form: str = ""
    path_prefix: str = ""
    among: Sequence[uuid.UUID] = ()


@dataclass(frozen=True)
class Reach:
    variant: Variant
    values: dict[str, Any]
    # The subject, if any, and the name of each scope.
    addresses: dict[uuid.UUID, tuple[str | None, str]]
    # Memory is off for this agent and subject, or the thread that asks is incognito.
    is_off: bool

    @property
    def subject_id(self) -> uuid.UUID | None:
        found: uuid.UUID | None = self.values["subject_id"]
        return found

    @property
    def is_narrowed(self) -> bool:
        return bool(self.variant - {"purpose", "shared"})


def of(
    actor: Actor,
    subject: str,
    names: Sequence[str] = (),
    thread: str = "",
    filters: Filters = Filters(),
) -> Reach:
    """The subject's own memory, and under each name both theirs and the shared, if granted."""
    for name in names or [""]:
        scopes.address(actor, subject, name, field="scopes")
    own = ["", *names, *([actor.agent.scope_name] if actor.agent else [])]
    own += [f"thread:{thread}"] if thread else []
    shared = [name for name in names if scopes.may_enter(actor, scopes.Address("", name))]
    values = vars(filters) | {
        "metadata": json.dumps(filters.metadata),
        "kinds": list(filters.kinds),
        "sources": list(filters.sources),
        "among": list(filters.among),
        "subject": subject,
        "agent": actor.agent.id if actor.agent else None,
    }
    found = _places(own=own, shared=shared, thread=thread, **values)
    subject_id, incognito = found[0][:2]
    is_off = bool(incognito or (actor.agent and not actor.agent.recalls(subject)))
    addresses = {
        id: (subject if theirs else None, name)
        for *_, id, theirs, name in found
        if id and not is_off
    }
    values |= {"subject_id": subject_id, "scopes": list(addresses)}
    given = {name for name, value in vars(filters).items() if value}
    return Reach(frozenset(given | ({"shared"} if shared else set())), values, addresses, is_off)


@prepared
def _places() -> SQL:
    """A row for each scope, and at least one. Each begins with the subject's own columns."""
    return SQL(
        """SELECT person.*, scope.* FROM (SELECT) AS one
           LEFT JOIN (%(subjects)s) AS person (id, incognito) ON true
           LEFT JOIN LATERAL (%(scopes)s) AS scope ON true""",
        subjects=_subject(),
        scopes=_scopes(),
    )


def _subject() -> QuerySet[Subject, tuple[uuid.UUID, bool]]:
    asking = threads.live().filter(subject=OuterRef("pk"), external_id=Param("thread", _TEXT))
    found = Subject.objects.filter(external_id=SUBJECT, fenced_at=None)
    return found.values_list("id", Exists(asking.filter(incognito=True)))


def _scopes() -> QuerySet[Scope, Any]:
    admitted = grants.admitting(AGENT) | Q(IsNull(AGENT, True))
    person = RawSQL("person.id", ())
    theirs = Scope.objects.filter(subject=person, name__in=Param("own", _TEXT, many=True))
    shared = Scope.objects.filter(
        admitted, subject=None, name__in=Param("shared", _TEXT, many=True)
    )
    ids = (each.values_list("id", "subject", "name") for each in (theirs, shared))
    return next(ids).union(*ids, all=True)


def memories(variant: Variant) -> QuerySet[Memory]:
    in_use = usable(SCOPES, AS_OF if "as_of" in variant else None)
    return in_use.filter(*conditions(variant).values())


def conditions(variant: Variant) -> dict[str, Q]:
    """What a memory that is in use and in scope must also meet, by the debugger's name for it."""
    unfenced = Scope.objects.filter(id__in=SCOPES, subject__fenced_at=None)
    switched_on = Q(scope__in=scopes.switched_on(unfenced, AGENT))
    filters = {
        "since": Q(observed_at__gte=SINCE),
        "until": Q(observed_at__lt=UNTIL),
        "metadata": Q(revision__metadata__contains=METADATA),
        "kinds": Q(kind__in=Param("kinds", _TEXT, many=True)),
        "sources": Q(revision__source__type__in=Param("sources", _TEXT, many=True)),
        "topic": Q(theme=Param("topic", _TEXT)),
        "form": Q(form=Param("form", _TEXT)),
        "path_prefix": Q(Exact(Left("path", Length(PATH_PREFIX)), PATH_PREFIX)),
        "among": Q(id__in=Param("among", _ID, many=True)),
    }
    return {
        "switch": switched_on & _inputs_switched_on() if "shared" in variant else switched_on,
        "purpose": serves(PURPOSE if "purpose" in variant else None),
        "rollout": in_rollout() | Q(fallback__isnull=False),
        "filter": Q(*(each for name, each in filters.items() if name in variant), searchable=True),
    }


def messages(variant: Variant) -> QuerySet[Message]:
    filters = {
        "as_of": Q(at__lte=AS_OF),
        "since": Q(at__gte=SINCE),
        "until": Q(at__lt=UNTIL),
        "metadata": Q(metadata__contains=METADATA),
    }
    said = threads.searchable(SUBJECT_ID, AGENT, PURPOSE if "purpose" in variant else None)
    return said.filter(*(each for name, each in filters.items() if name in variant))


class Percentile(Func):
    """A steady number from 0 to 99, from a hexadecimal digest."""

    template = "mod(('x' || left(%(expressions)s, 7))::bit(28)::int, 100)"
    output_field = models.IntegerField()


def in_rollout() -> Q:
    agents = Q(rollout_agents=[]) | Q(rollout_agents__contains=[AGENT])
    # Salted with the memory, so that it is not always the same people who go first.
    digest = MD5(Concat(Left(Cast("id", _TEXT), LASTING_CHARS), SUBJECT))
    drawn = ~Q(Exact(SUBJECT, "")) & Q(rollout_percent__gt=Percentile(digest))
    return agents & (Q(rollout_percent=100) | drawn)


def _inputs_switched_on() -> Q:
    """Shared memory that was made from a person's obeys that person's switch."""
    theirs = Coalesce(OuterRef("input_memory__scope__subject"), OuterRef("input_message__subject"))
    off = Subject.objects.filter(~subjects.in_use(AGENT), id=theirs)
    return Q(~has_input(Q(Exists(off))))
