"""Compares writes with what is known, and stores them. Use it under their scopes' locks."""

import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable

from django.db.models import Model, QuerySet, TextField, UUIDField
from django.utils import timezone

from memoryconsole.gate.vocabulary import Kind, Outcome, Reason
from memoryconsole.memories import duplicates, index, lineage, live, overwrite, supersession
from memoryconsole.memories.candidates import Procedure, Written
from memoryconsole.memories.draft import Draft, announce_held
from memoryconsole.memories.known import Known
from memoryconsole.memories.models import HELD, Form, Memory, Sensitivity, Status
from memoryconsole.memories.uses import Limits
from memoryconsole.prepared import Copies, Param, insert, prepared
from memoryconsole.reading.changes import Reader
from memoryconsole.search.embedder import Vector
from memoryconsole.tenants.models import Scope


class Commit:
    """The rows of writes that stand alone wait here, to be inserted together.

    A write that has to consult the tables flushes them first, and so sees every write before it.
    """

    def __init__(
        self, writes: Iterable[tuple[Draft, Scope]], vector_of: Callable[[str], Vector | None]
    ) -> None:
        self._vector_of = vector_of
        by_scope = defaultdict(list)
        for draft, scope in writes:
            by_scope[scope].append(draft)
        self._reader = Reader()
        self._known = {s: Known(s, drafts, self._reader) for s, drafts in by_scope.items()}
        self._rows: list[Model | Copies] = []
        self._unembedded: list[tuple[Memory, Written]] = []

    def write(self, draft: Draft, scope: Scope) -> Written:
        if draft.candidate.path:
            return self._store_document(draft, scope)
        if procedure := _procedure_with_key(draft, scope):
            return _propose_successor(draft, procedure)
        return self.store(draft, scope)

    def store(self, draft: Draft, scope: Scope, *, disputes: Memory | None = None) -> Written:
        known, twin, paused = self._known[scope], None, bool(disputes and disputes.paused_at)
        if draft.digest in known.digests:
            self._flush()
            twin = duplicates.find(draft, scope)
            # Pausing a text pauses it under any other key or scope, and a disputed edit of it too.
            paused |= bool(not twin and _paused(digest=draft.digest, subject=scope.subject_id))
        memory = twin or self._create(draft, scope, paused=paused)
        if twin:
            written, known.has_changed = duplicates.add_source(draft, twin), True
        elif draft.held:
            written = Written(draft.outcome, draft.reasons, memory.id)
        else:
            written = self._settle(draft, memory, known)
        known.note(memory)

        # Saying again what someone more trusted corrected is a disagreement with them.
        disputed = [*([] if twin else draft.once_said_by), *([disputes.id] if disputes else [])]
        if not disputed or draft.held or Reason.NEWER_KNOWN in written.reasons:
            return written
        self._flush()
        rivals = Memory.objects.filter(id__in=disputed, state=Status.ACTIVE, trust__gt=memory.trust)
        if supersession.flag(memory, rivals) and written.outcome != Outcome.CONFLICT:
            written.outcome = Outcome.CONFLICT
            written.reasons.append(Reason.TRUST_CONFLICT)
        return written

    def finish(self) -> list[Model]:
        """Store what waits, and return the vectors' rows for the caller to insert with its own.

        The vectors are asked for last, since they may still be on their way.
        """
        self._flush()
        rows: list[Model] = []
        waiting = set()
        for memory, written in self._unembedded:
            if (vector := self._vector_of(memory.content)) is None:
                written.reasons.append(Reason.EMBEDDING_PENDING)
                waiting.add(memory.scope_id)
            else:
                rows.append(index.embedding(memory, vector))
        for scope_id in waiting:
            index.embed_later(scope_id)
        return rows

    def _store_document(self, draft: Draft, scope: Scope) -> Written:
        """At once, since the next write may be to the same path."""
        vector = self._vector_of(draft.candidate.content)
        if draft.document:
            return overwrite.apply(draft, draft.document, vector)
        memory = self._create(draft, scope, paused=False)
        self._flush()
        pending = [] if draft.held else live.reindex(memory, vector)
        return Written(draft.outcome, [*draft.reasons, *pending], memory.id)

    def _flush(self) -> None:
        rows, self._rows = self._rows, []
        insert(rows)

    def _create(self, draft: Draft, scope: Scope, *, paused: bool) -> Memory:
        memory = _new_memory(draft, scope, paused=paused)
        source = draft.source(memory, 1)
        memory.revision = draft.revision(memory, 1, source)
        index.describe(memory)
        # The rows refer to each other; their foreign keys are checked at the commit.
        self._rows += [memory, source, memory.revision, *draft.mentions_in(memory)]
        lineage.record(source, draft.inputs, draft.candidate.derived_by)
        # What is held is counted, and a procedure is looked up by its key, by the next write.
        if draft.held or memory.kind == Kind.PROCEDURE or draft.inputs.trusts:
            self._flush()
        if draft.inputs.trusts:
            lineage.rebind(memory)
        if draft.held:
            announce_held(draft.actor, memory.revision)
        return memory

    def _settle(self, draft: Draft, memory: Memory, known: Known) -> Written:
        written = Written(Outcome.STORED, draft.reasons, memory.id)
        self._rows.append(index.term_rows(memory, self._reader))
        self._unembedded.append((memory, written))
        if not known.stands_alone(memory):
            self._flush()
            written.outcome, reasons = supersession.settle(
                draft.actor, memory, new=True, reader=self._reader
            )
            written.reasons += reasons
            known.has_changed |= bool(set(reasons) - {Reason.MAY_DISAGREE})
        return written


@prepared
def _paused() -> QuerySet[Memory, uuid.UUID]:
    same = Memory.objects.filter(
        digest=Param("digest", TextField()), scope__subject=Param("subject", UUIDField())
    )
    return same.exclude(paused_at=None).values_list("id", flat=True)[:1]


def _procedure_with_key(draft: Draft, scope: Scope) -> Memory | None:
    if draft.candidate.kind != Kind.PROCEDURE or not draft.candidate.key:
        return None
    found = scope.memories.filter(kind=Kind.PROCEDURE, key=draft.candidate.key, state=Status.ACTIVE)
    version = (draft.candidate.procedure or Procedure()).system_version
    return found.exclude(digest=draft.digest, revision__system_version=version).first()


def _propose_successor(draft: Draft, procedure: Memory) -> Written:
    """The next version of a procedure waits beside the live one, to be compared with it."""
    if procedure.revisions.filter(review__in=HELD, digest=draft.digest).exists():
        return Written(draft.outcome, [*draft.reasons, Reason.ALREADY_KNOWN], procedure.id)
    draft.add_revision(procedure, live.next_number(procedure))
    return Written(draft.outcome, draft.reasons, procedure.id)


def _new_memory(draft: Draft, scope: Scope, *, paused: bool) -> Memory:
    candidate = draft.candidate
    expires_at, review_at = draft.dates()
    return Memory(
        scope=scope,
        kind=candidate.kind,
        key=candidate.key,
        form=Form.DOCUMENT if candidate.path else Form.STATEMENT,
        path=candidate.path,
        is_json=candidate.is_json,
        state=Status(draft.outcome.value) if draft.held else Status.ACTIVE,
        paused_at=timezone.now() if paused else None,
        owner_id=scope.owner_id or (scope.wildcard.owner_id if scope.wildcard else None),
        trust=draft.trust,
        sensitivity=Sensitivity.SENSITIVE if draft.topics else Sensitivity.NORMAL,
        confidence=candidate.confidence,
        importance=candidate.importance,
        observed_at=draft.observed_at,
        confirmed_at=draft.observed_at,
        valid_from=draft.observed_at,
        expires_at=expires_at,
        review_at=review_at,
        digest=draft.digest,
        **Limits.of(candidate).values(),
        **draft.document_settings,
    )
