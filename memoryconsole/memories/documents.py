"""Documents: text or JSON at a path. They are written by `remember`, like any memory."""

from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from memoryconsole.audit.models import Action
from memoryconsole.gate.vocabulary import Outcome, Reason, SourceType
from memoryconsole.lib.errors import Forbidden, NotFound, WrongState
from memoryconsole.memories import guard, queries, visibility
from memoryconsole.memories.delete import forget
from memoryconsole.memories.models import Form, Memory
from memoryconsole.memories.write import admit, objections, overwrite
from memoryconsole.memories.write.candidates import Candidate, Origin
from memoryconsole.memories.write.lookups import Lookups
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission


class Occupied(WrongState):
    code = "path_taken"


def at_or_under(path: str) -> Q:
    return Q(path=path) | Q(path__startswith=f"{path}/")


def _at(actor: Actor, memories: QuerySet[Memory], subject: str, scope: str) -> QuerySet[Memory]:
    """Return the documents in exactly that scope, since each scope has its own paths."""
    found = queries.at_address(actor, memories, subject, scope)
    return found.filter(form=Form.DOCUMENT, scope__name=scope)


def in_use(actor: Actor, *, subject: str = "", scope: str = "") -> QuerySet[Memory]:
    """Return the documents that an agent may be given. Log those with `recall.log.record_use`."""
    return _at(actor, visibility.visible_to(actor), subject, scope).filter(
        visibility.FOR_ANY_PURPOSE
    )


@transaction.atomic
def delete(actor: Actor, which: Q, *, subject: str = "", scope: str = "") -> int:
    """Delete the matching documents, held ones too, and return how many went."""
    actor.require(Permission.WRITE)
    found = _at(actor, visibility.within_reach(actor), subject, scope).filter(which)
    queries.lock_scopes(found)
    if ids := list(found.values_list("id", flat=True)):
        forget.forget(actor, ids)
    return 0 if guard.must_ask(actor) else len(ids)


@transaction.atomic
def move(
    actor: Actor, old: str, new: str, *, subject: str = "", scope: str = "", thread: str = ""
) -> int:
    """Move a document, or all under a path, with their histories. Return how many moved."""
    found = in_use(actor, subject=subject, scope=scope).filter(at_or_under(old))
    queries.lock_scopes(found)
    moving = queries.lock_memories(actor, found.values_list("id", flat=True))
    if not moving:
        raise NotFound
    guard.require_removable(actor, [each.id for each in moving])
    if overwrite.occupants(moving[0].scope).filter(at_or_under(new)).exists():
        raise Occupied("There is already a document at that path.")
    lookups = Lookups()
    for document in moving:
        document.path = new + document.path.removeprefix(old)
        _admit_path(actor, document, thread, lookups)
        document.updated_at = timezone.now()
    Memory.objects.bulk_update(moving, ["path", "updated_at"])
    queries.record(actor, Action.DOCUMENT_MOVED, moving)
    return len(moving)


def _admit_path(actor: Actor, document: Memory, thread: str, lookups: Lookups) -> None:
    """Raise unless the new path passes the gate, since a path can say as much as a text."""
    address = scopes.address_of(document.scope)
    candidate = Candidate(
        subject=address.subject,
        scope=address.name,
        path=document.path,
        content="",
        source=Origin(SourceType.AGENT),
        thread=thread,
    )
    draft = admit.admit(actor, candidate, lookups)
    objection = objections.find(draft, document.scope, [])
    if draft.inputs.untrusted_thread and draft.trust < document.trust:
        objection = objection or Reason.UNTRUSTED_THREAD
    if objection or draft.outcome != Outcome.STORED:
        raise Forbidden(f"Nothing was moved. {(objection or draft.grounds[-1]).label}")


@transaction.atomic
def renew(actor: Actor, paths: Collection[str], *, subject: str = "", scope: str = "") -> int:
    """Start these documents' lifetimes again. Return how many had one."""
    found = in_use(actor, subject=subject, scope=scope).filter(path__in=paths)
    # One that is being written gets a new expiry anyway, and a read must not wait for it.
    free = Memory.objects.filter(id__in=found.exclude(lifetime=None).values("id"))
    free = free.select_for_update(no_key=True, skip_locked=True)
    ahead = Now() + F("lifetime") * timedelta(seconds=1)
    return Memory.objects.filter(id__in=free).update(expires_at=ahead)
