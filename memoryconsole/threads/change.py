"""A thread's state, and its end."""

import uuid
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.gate.minimise import Minimiser
from memoryconsole.gate.vocabulary import Kind, SourceType
from memoryconsole.jobs import kinds, queue
from memoryconsole.lib.errors import StaleVersion
from memoryconsole.memories import controls, visibility
from memoryconsole.memories.delete import tombstones
from memoryconsole.memories.write import remember
from memoryconsole.memories.write.candidates import Candidate, Origin, Written
from memoryconsole.tenants import storage
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission
from memoryconsole.threads import append, forget, queries
from memoryconsole.threads.models import Thread

# How the key of an open question begins. The person's next thread is given these unasked.
OPEN_QUESTION = "open-question:"
OPEN_FOR = timedelta(days=30)
LEADS = {"outcome": "A conversation ended", "decision": "Decided", "question": "Left open"}


@transaction.atomic
def set_state(
    actor: Actor, thread_id: str, *, subject: str, state: dict[str, Any], expected_version: int
) -> Thread:
    actor.require(Permission.WRITE)
    if state:  # emptying it is a deletion
        storage.require_room(actor.tenant, chars=len(str(state)))
    thread = append.open_thread(actor, thread_id, subject)
    if thread.state_version != expected_version:
        raise StaleVersion(f"The state has changed. It is now at version {thread.state_version}.")
    thread.state, thread.state_version = Minimiser().json(state), expected_version + 1
    append.touch(thread)
    trail.record(actor, Action.THREAD_CHANGED, [thread], subject_id=thread.subject_id)
    return thread


def note(thread: Thread, what: str, text: str, **provenance: Any) -> Candidate:
    """Return a candidate memory for an outcome, a decision or an open question."""
    stays_open = what == "question"
    return Candidate(
        subject=thread.subject.external_id,
        thread=thread.external_id,
        content=f"{LEADS[what]}: {text.strip()}",
        kind=Kind.EPISODE,
        key=OPEN_QUESTION + tombstones.text_digest(text)[:16] if stays_open else "",
        expires_at=timezone.now() + OPEN_FOR if stays_open else None,
        importance=0.7 if stays_open else 0.5,
        optional=True,
        **provenance,
    )


@transaction.atomic
def close(
    actor: Actor,
    thread_id: str,
    *,
    subject: str,
    outcome: str = "",
    decisions: Sequence[str] = (),
    open_questions: Sequence[str] = (),
    resolved: Sequence[uuid.UUID] = (),
) -> list[Written]:
    """Close a thread and remember its outcome. With none given, a job takes it from the summary."""
    thread = queries.lock_thread(actor, subject, thread_id)
    trail.record(actor, Action.THREAD_CLOSED, [thread], subject_id=thread.subject_id)
    given = [("outcome", outcome)] if outcome else []
    given += [("decision", each) for each in decisions]
    given += [("question", each) for each in open_questions]
    candidates = [note(thread, *each, source=Origin(SourceType.AGENT)) for each in given]
    written = remember.remember_many(actor, candidates)
    if thread.incognito:
        forget.expire(actor, [thread])
        return written

    theirs = visibility.within_reach(actor).filter(scope__subject=thread.subject)
    controls.expire(actor, theirs.filter(id__in=resolved, key__startswith=OPEN_QUESTION))
    thread.closed_at, thread.owes_outcome = timezone.now(), not given
    append.touch(thread)
    queue.hurry(kinds.LEARN, thread.id)
    return written
