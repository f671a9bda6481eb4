"""Repeats ledger entries about threads. Each takes its locks, since requests may be running."""

import uuid
from typing import TypeVar

from django.db.models import QuerySet

from memoryconsole.ledger.entries import Change
from memoryconsole.ledger.recovery import replay
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.text.blanks import Blank
from memoryconsole.threads import forget, remove, withholding
from memoryconsole.threads.models import Message, Thread

Row = TypeVar("Row", Thread, Message)


def _locked(rows: QuerySet[Row]) -> list[Row]:
    """Read after the lock is had, since a request may have deleted them meanwhile."""
    people = rows.order_by().values_list("subject__external_id", flat=True).distinct()
    scopes.lock_existing(scopes.Address(each, "") for each in people)
    return list(rows)


@replay(Change.THREADS_DELETED)
def deleted(actor: Actor, threads: list[uuid.UUID]) -> None:
    forget.purge(actor, _locked(Thread.objects.filter(id__in=threads)))


@replay(Change.THREADS_EXPIRED)
def expired(actor: Actor, threads: list[uuid.UUID]) -> None:
    forget.expire(actor, _locked(Thread.objects.filter(id__in=threads)))


@replay(Change.MESSAGES_DELETED)
def messages_deleted(actor: Actor, messages: list[uuid.UUID]) -> None:
    remove.remove(actor, _locked(Message.objects.filter(id__in=messages, thread__hidden_at=None)))


@replay(Change.SENTENCES_WITHHELD)
def sentences_withheld(actor: Actor, roots: list[str], blanks: list[list[Blank]]) -> None:
    _locked(Message.objects.filter(root__in=roots))
    withholding.add(dict(zip(map(uuid.UUID, roots), blanks, strict=True)))


replay(Change.MESSAGES_WITHDRAWN)(withholding.withdraw)
