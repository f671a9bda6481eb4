"""For staff: how one recall came out as it did, and why a memory was left out of it."""

import uuid
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.db import models, transaction
from django.db.models import Count, QuerySet
from django.utils.translation import gettext_lazy as _

from memoryconsole.memories import queries, visibility
from memoryconsole.memories.models import Memory, Status, Term
from memoryconsole.recall import recall, results, statements
from memoryconsole.recall.found import Found
from memoryconsole.recall.scoring import Standing
from memoryconsole.search.terms import terms
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import REVIEWERS, Scope

# Of each sort: the runners-up, the matches that were never ranked, and those looked for by words.
SHOWN = 5
MATCHES_READ = 500


class Cause(models.TextChoices):
    AGENT = "agent", _("Memory is off for this agent, or this person is outside its pilot.")
    SCOPE = "scope", _("It is in a scope that was not named, or that this agent is not granted.")
    STATUS = "status", _("It is not in use, or what it was made from is not.")
    SWITCH = "switch", _("The person has turned its use off, or their data is restricted.")
    PURPOSE = "purpose", _("Its uses are limited, and this purpose is not among them.")
    ROLLOUT = "rollout", _("Its rollout has not reached this agent or person.")
    FILTER = "filter", _("A filter rules it out.")
    UNSEARCHED = "unsearched", _("Memories were not searched.")
    SHORTLIST = (
        "shortlist",
        _("The scope is large, and it was not among the closest by any measure."),
    )
    THRESHOLD = "threshold", _("It has too little to do with the query.")
    REPEAT = results.REPEAT, _("A better result says the same.")
    BUDGET = recall.BUDGET, _("It did not fit the token budget.")
    LIMIT = "limit", _("Better results filled the limit.")


@dataclass(frozen=True)
class Given:
    found: Found
    score: float
    parts: dict[str, float]


@dataclass(frozen=True)
class LeftOut:
    memory: Memory
    cause: Cause
    standing: Standing | None


@dataclass(frozen=True)
class Report:
    recalled: recall.Recalled
    given: list[Given]
    left_out: list[LeftOut]
    # The memories that were looked for, or else those that come closest.
    sought: list[uuid.UUID]
    # A memory was looked for, and none has that id or all of those words.
    unmatched: bool


@transaction.atomic
def debug(
    actor: Actor, *, look_for: str = "", also: Collection[uuid.UUID] = (), **asked: Any
) -> Report:
    """Try a recall. It explains the memories that hold these words, or `also`, or else a few."""
    actor.require_role(*REVIEWERS)
    recalled = recall.recall(actor, trial=True, **asked)
    near = Scope.objects.filter(subject=None, name__in=asked.get("scope_names", ()))
    theirs = Scope.objects.filter(subject=recalled.reach.subject_id, subject__isnull=False)
    near, anywhere = near | theirs, Scope.objects.filter(subject=None) | theirs
    visible = visibility.visible_to(actor)
    sought, unmatched = _looked_for(visible, near, anywhere, look_for) if look_for else ([], False)
    ids = [*sought, *also] or _near_misses(recalled, near, asked["query"])
    came = {found.id for found in recalled.found}
    memories = visible.in_bulk([id for id in ids if id not in came])
    queries.record_read(actor, memories.values())
    left_out = [memories[id] for id in dict.fromkeys(ids) if id in memories]
    return Report(
        recalled,
        [_given(recalled, found, score) for found, score in recalled.results],
        [LeftOut(m, _cause(recalled, m), _standing(recalled, m.id)) for m in left_out],
        sought,
        unmatched,
    )


def _looked_for(
    visible: QuerySet[Memory], near: QuerySet[Scope], anywhere: QuerySet[Scope], text: str
) -> tuple[list[uuid.UUID], bool]:
    """Return the memories with this id or these words, or else the closest; and whether so."""
    try:
        matches = [visible.filter(id=uuid.UUID(text))]
    except ValueError:
        matches = [
            queries.having_words(visible.filter(scope__in=s), text) for s in (near, anywhere)
        ]
    for found in matches:
        if ids := list(found.order_by("-created_at").values_list("id", flat=True)[:SHOWN]):
            return ids, False
    shared = Term.objects.filter(scope__in=anywhere, term__in=list(terms(text)), memory__in=visible)
    closest = shared.values("memory").annotate(count=Count("term")).order_by("-count", "memory")
    return [each["memory"] for each in closest[:SHOWN]], True


def _near_misses(recalled: recall.Recalled, near: QuerySet[Scope], query: str) -> list[uuid.UUID]:
    came = {found.id for found in recalled.found}
    scored = recalled.scored.get("memories")
    ranked = scored.everything() if scored else iter(())
    runners_up = islice((id for id in ranked if id not in came), SHOWN)
    matches = Term.objects.filter(scope__in=list(near), term__in=list(terms(query)))
    holders = dict.fromkeys(matches.values_list("memory", flat=True)[:MATCHES_READ])
    unranked = (id for id in holders if not (scored and scored.standing(id)))
    return [*islice(unranked, SHOWN), *runners_up]


def _standing(recalled: recall.Recalled, id: uuid.UUID) -> Standing | None:
    return next(filter(None, (each.standing(id) for each in recalled.scored.values())), None)


def _given(recalled: recall.Recalled, found: Found, score: float) -> Given:
    standing = _standing(recalled, found.id)
    parts = standing.parts if standing else {}
    # By the reranker; or it is a message beside memories, or takes the score of one it disputes.
    return Given(found, score, parts | {"adjustment": score - sum(parts.values())})


def _cause(recalled: recall.Recalled, memory: Memory) -> Cause:
    """Return the first check that the memory fails, by the conditions that recall applies."""
    within = recalled.reach
    if within.is_off:
        return Cause.AGENT
    if memory.scope_id not in within.addresses:
        return Cause.SCOPE
    if memory.status != Status.ACTIVE:
        return Cause.STATUS
    checks = {"switch": visibility.SWITCHED_ON.on("m", **statements.VALUES)}
    checks |= statements.conditions(within.variant)
    select = f"SELECT {', '.join(checks.values())} FROM memories_memory m WHERE m.id = %(id)s"
    for row in within.run(select, id=memory.id):
        for name, met in zip(checks, row, strict=True):
            if not met:
                return Cause(name)
    if memory.id in recalled.passed_over:
        return Cause(recalled.passed_over[memory.id])
    if (standing := _standing(recalled, memory.id)) is None:
        return Cause.SHORTLIST if "memories" in recalled.scored else Cause.UNSEARCHED
    return Cause.LIMIT if standing.relevant else Cause.THRESHOLD
