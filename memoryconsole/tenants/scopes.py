"""The names of scopes, the subject that a request means, and taking their locks."""

import re
import uuid
from collections.abc import Iterable
from dataclasses import dataclass

from memoryconsole.lib import limits, sql
from memoryconsole.lib.errors import Forbidden, Invalid, NotFound
from memoryconsole.tenants import erased_ids, locks
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import FormerId, Scope, Subject

SCOPE_TYPES = ("team", "project", "agent", "environment", "region", "thread")
# Holds unless the row's subject is being erased, and so for a row with no subject.
UNFENCED = sql.Condition(
    "NOT EXISTS (SELECT FROM tenants_subject WHERE id = {subject_id} AND fenced_at IS NOT NULL)"
)
SCOPE_NAME = re.compile(rf"tenant|(?:{'|'.join(SCOPE_TYPES)}):\S(?:.*\S)?")


@dataclass(frozen=True, order=True)
class Address:
    """A scope as a caller names it. An empty subject means shared memory."""

    subject: str
    name: str


def check_name(name: str, *, field: str = "scope") -> None:
    if len(name) > limits.NAME_CHARS or not SCOPE_NAME.fullmatch(name):
        types = ", ".join(f"{each}:NAME" for each in SCOPE_TYPES)
        raise Invalid(
            f"A scope is one of {types} or tenant, in at most {limits.NAME_CHARS} characters.",
            field=field,
        )


def check_wildcard(name: str, *, field: str = "scope") -> None:
    """Check a name that is given in order to protect something. A stray star protects nothing."""
    check_name(name, field=field)
    if "*" in name and name.partition(":")[2] != "*":
        raise Invalid(
            "A star stands only for a whole type, as in team:*. Name each scope, or its type.",
            field=field,
        )


def subject_for(actor: Actor, external_id: str) -> str:
    """Return the subject that a request names, or else the one that its actor is bound to."""
    if external_id and actor.shared_only:
        raise Forbidden("This key is limited to shared scopes.", field="subject")
    if external_id and actor.tenant.has_merged:
        external_id = _current_id(external_id)
    if actor.only_subject is None:
        return external_id
    if external_id not in ("", actor.only_subject.external_id):
        raise Forbidden("This key is limited to another subject.", field="subject")
    return actor.only_subject.external_id


def _current_id(external_id: str) -> str:
    former = FormerId.objects.filter(
        external_id__in=[external_id, erased_ids.UNKNOWN_ID + erased_ids.digest(external_id)]
    )
    return former.values_list("subject__external_id", flat=True).first() or external_id


def lock_subject(external_id: str) -> Subject:
    """Get or make a subject, and hold off other writers until the transaction ends."""
    return _subject(external_id, locks.take(external_ids=[external_id])[1])


def _subject(external_id: str, locked: dict[str, Subject]) -> Subject:
    subject = locked.get(external_id)
    if subject is None:
        # It may have been merged or erased while this waited for the lock.
        current = _current_id(external_id)
        fresh = {"erased_at": erased_ids.admit(current)}
        subject, is_new = Subject.objects.get_or_create(fresh, external_id=current)
        if not is_new:
            return lock_subject(current)
    if subject.fenced_at:
        raise erased_ids.Fenced(erased_ids.BEING_ERASED)
    if subject.in_preview:
        subject.in_preview = False
        subject.save(update_fields=["in_preview"])
    return subject


def lock_by_id(subject_id: uuid.UUID) -> Subject:
    """Lock a subject who exists, even one who is being erased."""
    if (subject := locks.subject(subject_id)) is None:
        raise NotFound
    return subject


def lock(address: Address) -> Scope:
    """Get or make a scope, and hold off other writers until the transaction ends."""
    return lock_all([address])[address]


def lock_all(addresses: Iterable[Address]) -> dict[Address, Scope]:
    ordered = sorted(set(addresses))
    shared, subjects = lock_existing(ordered)
    found = {}
    for address in ordered:
        if address.subject:
            subject = subjects[address.subject] = _subject(address.subject, subjects)
            values = {"subject": subject.id, "name": address.name}
            known = Scope.objects.load("subject_id = %(subject)s AND name = %(name)s", values)
            scope = known[0] if known else Scope.objects.create(subject=subject, name=address.name)
            scope.subject = subject
        elif address.name in shared:
            scope = shared[address.name]
        else:
            scope, is_new = Scope.objects.get_or_create(subject=None, name=address.name)
            scope = scope if is_new else lock(address)
        found[address] = scope
    return found


def lock_existing(addresses: Iterable[Address]) -> tuple[dict[str, Scope], dict[str, Subject]]:
    """Lock the shared scopes and subjects at these addresses, without making any."""
    wanted = list(addresses)
    return locks.take(
        shared=(each.name for each in wanted if not each.subject),
        external_ids=(each.subject for each in wanted if each.subject),
    )


def ids_of(**lookups: object) -> list[uuid.UUID]:
    """Return the ids of the scopes that match.

    Filter memories by these, and not through a join. PostgreSQL then knows which scopes are large,
    where it would plan for one of average size.
    """
    return list(Scope.objects.filter(**lookups).values_list("id", flat=True))


def address_of(scope: Scope) -> Address:
    return Address(scope.subject.external_id if scope.subject else "", scope.name)
