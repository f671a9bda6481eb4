"""The lock of a person or a shared scope. Whatever changes their data takes it first.

A transaction waits only for the first set of locks that it asks for, and takes those in one order.
It may learn later that it needs more, such as the scope of a derived memory. If one of those is
taken, `in_order` starts it again with all of them in the first set. So no two wait for each other.
"""

import uuid
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

from django.db import OperationalError
from psycopg.errors import DeadlockDetected, LockNotAvailable

from memoryconsole.tenants.models import Scope, Subject

T = TypeVar("T")

MOST_ATTEMPTS = 20


@dataclass
class _Wanted:
    shared: set[str] = field(default_factory=set)
    external_ids: set[str] = field(default_factory=set)
    ids: set[str] = field(default_factory=set)
    holds_some: bool = False


_wanted: ContextVar[_Wanted | None] = ContextVar("locks", default=None)


def in_order(transaction: Callable[[], T]) -> T:
    """Call a function that is one transaction, and again if it finds a later lock taken."""
    wanted, attempts = _Wanted(), 0
    token = _wanted.set(wanted)
    try:
        while True:
            wanted.holds_some, attempts = False, attempts + 1
            try:
                return transaction()
            except OperationalError as error:
                # Two that create the same rows can still deadlock, on a unique index.
                contended = isinstance(error.__cause__, LockNotAvailable | DeadlockDetected)
                if not contended or attempts == MOST_ATTEMPTS:
                    raise
    finally:
        _wanted.reset(token)


def take(
    *,
    shared: Iterable[str] = (),
    external_ids: Iterable[str] = (),
    ids: Iterable[uuid.UUID | None] = (),
) -> tuple[dict[str, Scope], dict[str, Subject]]:
    """Lock the shared scopes and subjects that exist. Return them by name and by external id."""
    asked = _Wanted(set(shared), set(external_ids), {str(id) for id in ids if id})
    if not (asked.shared or asked.external_ids or asked.ids):
        return {}, {}
    taking, nowait = asked, False
    if wanted := _wanted.get():
        wanted.shared |= asked.shared
        wanted.external_ids |= asked.external_ids
        wanted.ids |= asked.ids
        nowait, wanted.holds_some = wanted.holds_some, True
        taking = asked if nowait else wanted

    lock = f'COLLATE "C" FOR NO KEY UPDATE {"NOWAIT" if nowait else ""}'
    scopes, subjects = [], []
    if taking.shared:
        scopes = Scope.objects.load(
            f"subject_id IS NULL AND name = ANY(%(names)s) ORDER BY name {lock}",
            {"names": list(taking.shared)},
        )
    if taking.external_ids or taking.ids:
        by_id = "OR id = ANY(%(ids)s::uuid[])" if taking.ids else ""
        subjects = Subject.objects.load(
            f"(external_id = ANY(%(names)s) {by_id}) ORDER BY external_id {lock}",
            {"names": list(taking.external_ids), "ids": list(taking.ids)},
        )
    return (
        {each.name: each for each in scopes if each.name in asked.shared},
        {
            s.external_id: s
            for s in subjects
            if s.external_id in asked.external_ids or str(s.id) in asked.ids
        },
    )


def subject(subject_id: uuid.UUID | None) -> Subject | None:
    """Lock a subject and return it, if it exists."""
    return next(iter(take(ids=[subject_id])[1].values()), None)
