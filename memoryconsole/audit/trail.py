import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from django.db import models

from memoryconsole.audit.models import Action, Event
from memoryconsole.lib.errors import ReasonNeeded
from memoryconsole.lib.sql import insert
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission, Role, Subject

# Among the reasons of an event in which a key acted as the person.
FOR_THE_PERSON = "for_the_person"


def event(
    actor: Actor,
    action: Action,
    objects: Iterable[models.Model | uuid.UUID] = (),
    *,
    subject_id: uuid.UUID | None = None,
    outcome: str = "",
    reasons: Iterable[str] = (),
) -> Event:
    """Return an unsaved event, for a caller that inserts it together with its own rows."""
    # Whatever shows or changes a person's data passes here, so no page can forget to ask.
    if subject_id and actor.owes_reason:
        raise ReasonNeeded
    if actor.via:
        actor, reasons = actor.via, [*reasons, FOR_THE_PERSON]
    return Event(
        action=action,
        outcome=outcome,
        reasons=list(reasons),
        actor_type=actor.type,
        actor_id=actor.id,
        subject_id=subject_id,
        object_ids=[each if isinstance(each, uuid.UUID) else each.pk for each in objects],
    )


def record(
    actor: Actor,
    action: Action,
    objects: Iterable[models.Model | uuid.UUID] = (),
    *,
    subject_id: uuid.UUID | None = None,
    outcome: str = "",
    reasons: Iterable[str] = (),
) -> None:
    """Add an event, in the transaction of the change. `outcome` is a code, never user text."""
    insert([event(actor, action, objects, subject_id=subject_id, outcome=outcome, reasons=reasons)])


def record_each(
    actor: Actor, action: Action, about: Iterable[tuple[uuid.UUID | None, models.Model]]
) -> None:
    """Add one event for each subject, from pairs of a subject's id and an object of theirs."""
    by_subject: dict[uuid.UUID | None, list[models.Model]] = {}
    for subject_id, each in about:
        by_subject.setdefault(subject_id, []).append(each)
    insert(event(actor, action, objects, subject_id=id) for id, objects in by_subject.items())


def changed(before: models.Model, values: Mapping[str, object]) -> list[str]:
    """Return the names of the values that differ from the row's, to record as reasons."""
    return sorted(name for name, value in values.items() if getattr(before, name) != value)


@dataclass(frozen=True, kw_only=True)
class Search:
    """Filters for the trail. An event must match all that are given."""

    # An action, or all those about one thing, such as "memory".
    action: str = ""
    outcome: str = ""
    actor_type: str = ""
    actor_id: uuid.UUID | None = None
    # The tenant's own id for a person, or the internal one, which outlasts their erasure.
    subject: str = ""
    subject_id: uuid.UUID | None = None
    object_id: uuid.UUID | None = None
    since: datetime | None = None
    until: datetime | None = None


def families() -> dict[str, list[Action]]:
    """Group the actions by the part of their code before the dot."""
    found: dict[str, list[Action]] = {}
    for action in sorted(Action):
        found.setdefault(action.partition(".")[0], []).append(action)
    return found


def find(actor: Actor, search: Search) -> models.QuerySet[Event]:
    """Return the matching events, newest first. The caller must record the read."""
    if not actor.has_role(Role.ADMIN, Role.PRIVACY_OFFICER):
        actor.require(Permission.PRIVACY)
    conditions: dict[str, object] = {
        "action__in": search.action and (families().get(search.action) or [search.action]),
        "outcome": search.outcome,
        "actor_type": search.actor_type,
        "actor_id": search.actor_id,
        "object_ids__contains": search.object_id and [search.object_id],
        "created_at__gte": search.since,
        "created_at__lt": search.until,
    }
    events = Event.objects.filter(**{name: value for name, value in conditions.items() if value})
    if subject := scopes.subject_for(actor, search.subject):
        found = Subject.objects.filter(external_id=subject).first()
        events = events.filter(subject_id__in=found.all_ids if found else [])
    if search.subject_id:
        found = Subject.objects.filter(id=search.subject_id).first()
        events = events.filter(subject_id__in=found.all_ids if found else [search.subject_id])
    return events.order_by("-created_at", "-id")


def read(actor: Actor, search: Search = Search()) -> models.QuerySet[Event]:
    """Return the matching events, newest first, and record that they were read."""
    events = find(actor, search)
    record(actor, Action.AUDIT_READ)
    return events
