"""Compares writes with what is known, and stores them. Use it under their scopes' locks."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from django.db.models import Model
from django.utils import timezone

from memoryconsole.gate.vocabulary import Kind, Outcome, Reason
from memoryconsole.jobs import kinds, queue
from memoryconsole.lib import sql
from memoryconsole.lib.sql import Copies, insert
from memoryconsole.memories import index, lineage, rivals, transitions
from memoryconsole.memories.models import HELD, Form, Memory, Sensitivity, Status
from memoryconsole.memories.uses import Limits
from memoryconsole.memories.write import duplicates, overwrite
from memoryconsole.memories.write.candidates import Procedure, Written
from memoryconsole.memories.write.draft import Draft, announce_held
from memoryconsole.search.embedder import Vector
from memoryconsole.tenants.models import Scope
from memoryconsole.text.changes import Reader


class Commit:
    """The rows of writes that stand alone wait here, to be inserted together.

    A write that has to consult the tables flushes them first, and so sees every write before it.
    """

    def __init__(
        self,
        writes: Iterable[tuple[Draft, Scope]],
        vector_of: Callable[[str], Vector | None],
        *,
        trial: bool = False,
    ) -> None:
        self._vector_of, self._trial = vector_of, trial
        by_scope = defaultdict(list)
        for draft, scope in writes:
            by_scope[scope].append(draft)
        self._reader = Reader()
        self._holders = {s: self._holders_in(s, drafts) for s, drafts in by_scope.items()}
        # Scopes in which one of those may have been retired, so that an older one is in play.
        self._changed: set[Scope] = set()
        digests = [draft.digest for drafts in by_scope.values() for draft in drafts]
        # In any of a person's scopes, since a pause in one holds in the others.
        known = sql.run(
            """SELECT digest FROM memories_memory WHERE digest = ANY(%s) AND scope_id = ANY(
                   %s::uuid[] || ARRAY(SELECT id FROM tenants_scope
                                       WHERE subject_id = ANY(%s::uuid[])))""",
            [digests, [each.id for each in by_scope], [each.subject_id for each in by_scope]],
        )
        self._digests = {digest for (digest,) in known}
        self._rows: list[Model | Copies] = []
        self._unembedded: list[tuple[Memory, Written]] = []

    def _holders_in(self, scope: Scope, drafts: list[Draft]) -> rivals.Holders:
        live = [draft for draft in drafts if not (draft.held or draft.candidate.path)]
        texts = ((draft.candidate.content, draft.observed_at) for draft in live)
        slots = {slot for text in texts for slot in index.slots_of(*text, scope, self._reader)}
        return rivals.Holders(scope.id, {each.candidate.key for each in live}, slots, self._reader)

    def write(self, draft: Draft, scope: Scope) -> Written:
        if draft.candidate.path:
            return self._store_document(draft, scope)
        written = _propose_next_version(draft, scope) or self.store(draft, scope)
        if draft.candidate.pinned and not draft.pins:
            written.reasons.append(Reason.NOT_PINNED)
        return written

    def store(self, draft: Draft, scope: Scope, *, disputes: Memory | None = None) -> Written:
        twin, paused = None, bool(draft.paused_with or (disputes and disputes.paused_at))
        if draft.digest in self._digests:
            self._flush()
            twin = duplicates.find(draft, scope)
            # Pausing a text pauses it under any other key or scope, and a disputed edit of it too.
            same = Memory.objects.filter(digest=draft.digest, scope__subject__in=[scope.subject_id])
            paused |= not twin and same.exclude(paused_at=None).exists()
        memory = twin or self._create(draft, scope, paused=paused)
        if twin:
            written = duplicates.add_source(draft, twin)
            self._changed.add(scope)
        elif draft.held:
            written = Written(draft.outcome, draft.reasons, memory.id)
        else:
            written = self._settle(draft, memory)
            written.reasons += [Reason.LIKE_PAUSED] if paused else []
        # Later writes of the same call must see this one.
        self._digests.add(memory.digest)
        if memory.state == Status.ACTIVE:
            self._holders[scope].add(memory)

        # Saying again what someone more trusted corrected is a disagreement with them.
        disputed = [*([] if twin else draft.once_said_by), *([disputes.id] if disputes else [])]
        if not disputed or draft.held or Reason.NEWER_KNOWN in written.reasons:
            return written
        self._flush()
        above = Memory.objects.filter(id__in=disputed, state=Status.ACTIVE, trust__gt=memory.trust)
        if transitions.flag(memory, above) and written.outcome != Outcome.CONFLICT:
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
        """Store a document at once, since the next write may be to the same path."""
        vector = self._vector_of(draft.candidate.content)
        if draft.document:
            return overwrite.apply(draft, draft.document, vector)
        memory = self._create(draft, scope, paused=False)
        self._flush()
        pending = [] if draft.held else index.replace(memory, vector)
        return Written(draft.outcome, [*draft.reasons, *pending], memory.id)

    def _flush(self) -> None:
        rows, self._rows = self._rows, []
        insert(rows)

    def _create(self, draft: Draft, scope: Scope, *, paused: bool) -> Memory:
        memory = _new_memory(draft, scope, paused=paused)
        source = draft.source(memory, 1)
        memory.revision = draft.revision(memory, 1, source)
        index.describe(memory, classify=not self._trial)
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

    def _settle(self, draft: Draft, memory: Memory) -> Written:
        written = Written(Outcome.STORED, draft.reasons, memory.id)
        self._rows.append(index.term_rows(memory, self._reader))
        self._unembedded.append((memory, written))
        if draft.inputs.thread_messages and not draft.inputs.trusts:
            # The same may have been learned from the conversation already.
            queue.enqueue_once(kinds.CONSOLIDATE, memory.scope_id)
        holders = self._holders[memory.scope]
        crowded = memory.scope in self._changed and len(holders.in_slots(memory)) == rivals.COMPARED
        # Most have no rival, and need no more queries.
        if crowded or any(holders.rivals_of(memory)) or memory.has_expired:
            self._flush()
            written.outcome, reasons = transitions.settle(
                draft.actor, memory, by_words=True, reader=self._reader
            )
            written.reasons += reasons
            if set(reasons) - {Reason.MAY_DISAGREE}:
                self._changed.add(memory.scope)
        return written


def _propose_next_version(draft: Draft, scope: Scope) -> Written | None:
    """Hold the write as the next version of the procedure with its key, if there is one."""
    if draft.candidate.kind != Kind.PROCEDURE or not draft.candidate.key:
        return None
    found = scope.memories.filter(kind=Kind.PROCEDURE, key=draft.candidate.key)
    found = found.filter(state__in=[Status.ACTIVE, *HELD]).order_by("state", "created_at")
    version = (draft.candidate.procedure or Procedure()).system_version
    procedure = found.exclude(digest=draft.digest, revision__system_version=version).first()
    if procedure is None:
        return None
    if procedure.revisions.filter(review__in=HELD, digest=draft.digest).exists():
        return Written(draft.outcome, [*draft.reasons, Reason.ALREADY_KNOWN], procedure.id)
    draft.add_revision(procedure)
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
        paused_with=draft.paused_with,
        asks=Reason.TOPIC_NEEDS_OPT_IN if draft.awaits_consent else "",
        owner_id=scope.owner_id or (scope.wildcard.owner_id if scope.wildcard else None),
        trust=draft.trust,
        sensitivity=Sensitivity.SENSITIVE if draft.topics else Sensitivity.NORMAL,
        confidence=candidate.confidence,
        importance=candidate.importance,
        pinned=draft.pins,
        observed_at=draft.observed_at,
        confirmed_at=draft.observed_at,
        valid_from=draft.observed_at,
        expires_at=expires_at,
        review_at=review_at,
        digest=draft.digest,
        **Limits.of(candidate).values(),
        **draft.document_settings,
    )
