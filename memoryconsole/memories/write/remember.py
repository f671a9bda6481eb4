"""Writing new memories."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate

from django.db import transaction

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action, Event
from memoryconsole.gate.vocabulary import Outcome
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Problem
from memoryconsole.lib.sql import insert
from memoryconsole.memories import index
from memoryconsole.memories.write import admit, objections
from memoryconsole.memories.write.candidates import Candidate, Written
from memoryconsole.memories.write.commit import Commit
from memoryconsole.memories.write.draft import Draft
from memoryconsole.memories.write.lookups import Lookups
from memoryconsole.search import background, embedder
from memoryconsole.tenants import scopes, storage
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission
from memoryconsole.text import encoder


@transaction.atomic
def remember(actor: Actor, candidate: Candidate) -> Written:
    [written] = _remember(actor, [candidate])
    if written.problem:
        raise written.problem
    return written


def _remember(
    actor: Actor, candidates: Sequence[Candidate], *, embed: bool = True, limited: bool = True
) -> list[Written]:
    """Write in order, with an outcome for each. One that is refused does not stop the others.

    Without `embed`, vectors are left to a job. That suits a trial that will be rolled back.
    The storage limit holds unless it is such a trial, or not `limited`. So does the limit on what
    is checked at once, past which writes are held until a job has checked them.
    """
    actor.require(Permission.WRITE)
    if candidates and embed and limited:
        chars = sum(len(each.content) for each in candidates)
        storage.require_room(actor.tenant, items=len(candidates), chars=chars)
    lookups = Lookups()
    results: dict[int, Written] = {}
    drafts: dict[int, Draft] = {}
    # Whom each write that reached a decision was about.
    audited: dict[int, uuid.UUID | None] = {}
    at_once = checked_at_once(candidates) if embed and limited else len(candidates)
    with encoder.caching(), background.Feed(seconds=index.EMBED_SECONDS) as vectors:
        for position, candidate in enumerate(candidates):
            try:
                with encoder.put_off(position >= at_once):
                    draft = _admit(actor, candidate, lookups, classify=embed)
            except Problem as problem:
                results[position] = Written.refused(problem)
                continue
            if draft.outcome == Outcome.REJECTED:
                results[position] = Written(Outcome.REJECTED, draft.reasons, topics=draft.topics)
                audited[position] = draft.subject_id
                continue
            drafts[position] = draft
            if embed and draft.wants_vector:
                vectors.add(draft.candidate.content)

        # A model in this process works beside what follows. No lock waits for another host.
        if embedder.provider():
            vectors.wait()
        locked = scopes.lock_all(each for draft in drafts.values() for each in draft.addresses)
        writes = [(draft, locked[draft.address]) for draft in drafts.values()]
        commit, buried = (
            Commit(writes, vectors.get, trial=not embed),
            objections.tombstones_for(writes),
        )
        for position, (draft, scope), tombstones in zip(drafts, writes, buried, strict=True):
            try:
                with encoder.put_off(position >= at_once):
                    reason = objections.find(draft, scope, tombstones)
                    results[position] = (
                        Written(Outcome.REJECTED, [reason])
                        if reason
                        else commit.write(draft, scope)
                    )
            except Problem as problem:
                results[position] = Written.refused(problem)
            audited[position] = scope.subject_id
        rows = commit.finish()
    rows += [event(actor, Action.MEMORY_WRITTEN, id, results[at]) for at, id in audited.items()]
    insert(rows)
    return [results[position] for position in range(len(candidates))]


remember_many = transaction.atomic(_remember)


def checked_at_once(candidates: Sequence[Candidate]) -> int:
    """Return how many of the first the encoder has time for in one call. The first always is."""
    sizes = (
        len(each.content + each.source.quote + str(each.metadata or "")) for each in candidates
    )
    return max(sum(total <= limits.CHECKED_CHARS for total in accumulate(sizes)), 1)


def rehearse(actor: Actor, candidates: Sequence[Candidate], *, classify: bool) -> None:
    """Do the encoder's work ahead, for a caller that is `caching` and will write under a lock."""
    lookups = Lookups()
    for candidate in candidates:
        with suppress(Problem):
            _admit(actor, candidate, lookups, classify=classify)


def _admit(actor: Actor, candidate: Candidate, lookups: Lookups, *, classify: bool) -> Draft:
    draft = admit.admit(actor, candidate, lookups)
    if classify and draft.outcome != Outcome.REJECTED and encoder.is_at_hand():
        index.read(draft.candidate.content)
    return draft


def event(actor: Actor, action: Action, subject_id: uuid.UUID | None, written: Written) -> Event:
    ids = [written.memory_id] if written.memory_id else []
    return trail.event(
        actor, action, ids, subject_id=subject_id, outcome=written.outcome, reasons=written.reasons
    )
