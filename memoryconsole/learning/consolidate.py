"""Goes over a scope's new memories: merges, replaces, flags, promotes, reflects and fades.

It writes no text of its own but reflections and promotions, and those go through the gate.
"""

import re
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone

from memoryconsole.gate.vocabulary import Kind, Reason, Trust
from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.learning import promotion, reflections, twins
from memoryconsole.learning.models import Pass
from memoryconsole.learning.passes import Action, Record, model_for
from memoryconsole.llm import ask, client
from memoryconsole.memories import controls, rivals, transitions, visibility
from memoryconsole.memories.models import SLIGHT, Conflict, Embedding, Form, Memory, Status
from memoryconsole.memories.uses import Limits
from memoryconsole.search import embedder
from memoryconsole.tenants import holds, scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import REVIEWERS, Agent, Learning, Scope, Subject
from memoryconsole.text import encoder, matters
from memoryconsole.text.values import Relation

BATCH, BATCH_WITH_MODEL = 200, 10
# New memories are set against this many of the scope's latest, so that a pass stays linear.
AMONG = 1000
NEIGHBOURS = 5
# Cosines: near enough to compare at all, to ask a model about, and to merge on a model's word.
NEAR, WORTH_ASKING, ALIKE = 0.3, 0.55, 0.8
FADES_AFTER = timedelta(days=30)


@dataclass
class Pair:
    older: Memory
    newer: Memory
    cosine: float
    relation: Relation
    # If they say the same: those that may be kept, the better first. Empty means either.
    keepers: Sequence[Memory] = ()

    @property
    def goes_together(self) -> bool:
        """Whether recall gives the newer with the older in any case."""
        old, new = self.older.matter, self.newer.matter
        return bool(old and new and matters.between(old, new) >= matters.POSSIBLE)


def _eligible() -> QuerySet[Memory]:
    """Return active statements, less procedures and what an agent with memory off wrote."""
    memories = Memory.objects.filter(state=Status.ACTIVE, form=Form.STATEMENT)
    return memories.exclude(kind=Kind.PROCEDURE).exclude(revision__agent__mode=Agent.Mode.OFF)


def _fresh() -> QuerySet[Memory]:
    return _eligible().filter(consolidated=False, embedding__model=embedder.name())


def _fading() -> QuerySet[Memory]:
    unheld = _eligible().exclude(scope__subject__in=holds.in_force().values("subject"))
    slight = unheld.filter(
        SLIGHT, visibility.OWN_UNEXPIRED.q(), kind=Kind.EPISODE, trust__lt=Trust.OWN
    )
    last = Greatest("last_recalled_at", "updated_at", "created_at")
    return slight.alias(last=last).filter(last__lt=timezone.now() - FADES_AFTER, paused_at=None)


def schedule(subject: Subject | None = None) -> None:
    """Queue a pass for each scope that needs one: this subject's, or else all."""
    if not Learning.current().consolidates:
        return
    chosen = visibility.learning_scopes().filter(Q(subject=subject) if subject else Q())
    for memories in (_fresh(), _fading()):
        for id in memories.filter(scope__in=chosen).values_list("scope", flat=True).distinct():
            queue.enqueue_once(kinds.CONSOLIDATE, id)


@transaction.atomic
def run_now(actor: Actor) -> None:
    actor.require_role(*REVIEWERS)
    schedule()


def run(job: Job) -> bool:
    scope = visibility.learning_scopes().filter(id=job.target).select_related("subject").first()
    if scope is None or not Learning.current().consolidates:
        return False
    actor, model = Actor(scope.tenant), model_for(scope.subject)
    waiting = _fresh().filter(scope=scope).order_by("created_at")
    fresh = dict(waiting.values_list("id", "revision")[: BATCH_WITH_MODEL if model else BATCH])
    record = Record(Pass.Type.CONSOLIDATION, scope.subject, inputs=len(fresh))
    nearest = _nearest(scope, list(fresh))
    with encoder.caching():
        pairs = list(_pairs(nearest))
    if model:
        _ask_about(pairs, model, record)
    drafts = reflections.draft(nearest, model, record) if scope.subject else []

    scopes.lock_existing([scopes.address_of(scope)])
    if not visibility.learning_scopes().filter(id=scope.id).exists():
        return False
    for pair in pairs:
        # Nobody chose this, so it may touch no more than a model may.
        _settle(actor.as_model(), pair, record)
    if drafts:
        record.remember(actor, drafts, Action.REFLECTED)
    if scope.subject and scope.name.startswith("thread:"):
        promotion.promote(actor, _eligible().filter(id__in=list(fresh)), record)
    for id in controls.expire(actor, _fading().filter(scope=scope)):
        record.note(Action.FADED, id, reasons=[Reason.UNUSED])
    # By revision, so that one corrected meanwhile is looked at again.
    Memory.objects.filter(revision__in=list(fresh.values())).update(consolidated=True)
    record.save()
    return bool(fresh)


def _nearest(scope: Scope, fresh: Sequence[uuid.UUID]) -> reflections.Nearest:
    """Return, for each new memory in use, the near ones in its scope, nearest first."""
    if not fresh:
        return {}
    in_use = visibility.usable([scope.id]).filter(id__in=_eligible().values("id"))
    latest = in_use.order_by("-created_at").values_list("id", flat=True)[:AMONG]
    ids = {*latest, *in_use.filter(id__in=fresh).values_list("id", flat=True)}
    stored = Embedding.objects.filter(memory__in=ids, model=embedder.name())
    rows = list(stored.values_list("memory", "vector"))
    vectors = np.array([vector for _id, vector in rows], dtype=np.float32)
    near = {}
    for at, (id, _vector) in enumerate(rows):
        if id in fresh:
            cosines = vectors @ vectors[at]
            best = [i for i in np.argsort(-cosines)[: 2 * NEIGHBOURS] if i != at]
            near[id] = [(rows[i][0], float(cosines[i])) for i in best if cosines[i] >= NEAR]
    wanted = {*near, *(id for others in near.values() for id, _cosine in others)}
    found = Memory.objects.select_related("revision__source", "scope__subject").in_bulk(wanted)
    return {
        found[id]: [(found[other], cosine) for other, cosine in others if other in found]
        for id, others in near.items()
        if id in found
    }


def _pairs(nearest: reflections.Nearest) -> Iterator[Pair]:
    seen = set()
    for memory, others in nearest.items():
        for other, cosine in others[:NEIGHBOURS]:
            older, newer = sorted([memory, other], key=lambda m: (m.confirmed_at, m.created_at))
            if (older, newer) not in seen and rivals.comparable(older, newer):
                seen.add((older, newer))
                if keepers := twins.keepers(older, newer, cosine):
                    yield Pair(older, newer, cosine, Relation.SAME, keepers)
                else:
                    yield Pair(older, newer, cosine, rivals.relation(newer, older))


def _ask_about(pairs: Sequence[Pair], model: client.Model, record: Record) -> None:
    """Ask the model about undecided pairs.

    Its word alone never retires a memory: the rules or the encoder must lean its way.
    """
    undecided = (Relation.UNRELATED, Relation.UNSURE)
    asked = [p for p in pairs if p.relation in undecided]
    asked = [p for p in asked if p.cosine >= WORTH_ASKING or p.goes_together][:20]
    if not asked:
        return
    with record.asking(model):
        answers = ask.compare([(pair.older.content, pair.newer.content) for pair in asked])
        for pair, answer in zip(asked, answers, strict=True):
            numbers = [re.findall(r"\d+", each.content) for each in (pair.older, pair.newer)]
            leans = pair.goes_together or pair.relation == Relation.UNSURE
            if answer == Relation.CHANGED:
                pair.relation = answer if leans else Relation.UNSURE
            # A mere doubt is not worth anyone's time: recall gives both, and the later stands.
            elif answer == Relation.SAME and pair.cosine >= ALIKE and numbers[0] == numbers[1]:
                pair.relation = answer if pair.relation == Relation.UNRELATED else pair.relation


def _settle(actor: Actor, pair: Pair, record: Record) -> None:
    older, newer = pair.older, pair.newer
    if pair.relation == Relation.UNRELATED:
        return
    in_use = visibility.usable([older.scope_id])
    if in_use.filter(revision__in=[older.revision, newer.revision]).count() < 2:
        return
    if pair.relation == Relation.SAME:
        for keeper in pair.keepers or (newer, older):
            other = older if keeper == newer else newer
            if _may_merge(keeper, other) and transitions.merge(actor, keeper, other):
                record.note(Action.MERGED, keeper.id, other.id, [Reason.SAYS_THE_SAME])
                return
    elif older.kind == Kind.EPISODE:
        return  # it happened, whatever came after
    elif (
        pair.relation == Relation.CHANGED
        and rivals.outranks(newer, older)
        and older.trust != Trust.OWN
        and transitions.replace(actor, older, by=newer)
    ):
        record.note(Action.SUPERSEDED, newer.id, older.id, [Reason.CLEAR_CHANGE])
    elif not Conflict.objects.filter(memory=older, other=newer).exists():
        transitions.flag(newer, [older])
        record.note(Action.FLAGGED, newer.id, older.id, [Reason.MAY_DISAGREE])


def _may_merge(keeper: Memory, other: Memory) -> bool:
    """Whether a merge would lose no limit, lifetime, date, key, metadata or own entry."""
    ends = keeper.expires_at
    outlasts = not ends or bool(other.expires_at and other.expires_at <= ends)
    same_day = keeper.observed_at.date() == other.observed_at.date()
    return (
        Kind.PROCEDURE not in (keeper.kind, other.kind)
        and keeper.trust >= other.trust != Trust.OWN
        and Limits.of(keeper) == Limits.of(other)
        and outlasts
        and (same_day or Kind.EPISODE not in (keeper.kind, other.kind))
        and other.key in ("", keeper.key)
        and other.revision.metadata in ({}, keeper.revision.metadata)
    )
