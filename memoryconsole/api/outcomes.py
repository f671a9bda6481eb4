"""Turns the results of writes into answers, by way of a form that is safe to keep for replay."""

import uuid
from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

from django.http import HttpResponseBase
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response

from memoryconsole.api import problems
from memoryconsole.api.fields import shared
from memoryconsole.api.serializers.memories import MemorySerializer
from memoryconsole.gate.topics import OWN
from memoryconsole.gate.vocabulary import Outcome, Reason
from memoryconsole.memories import queries, visibility
from memoryconsole.memories.models import Memory
from memoryconsole.memories.write.candidates import Written
from memoryconsole.tenants.actors import Actor

STATUS = {
    Outcome.STORED: 201,
    Outcome.SUPERSEDED: 201,
    Outcome.CONFLICT: 201,
    Outcome.DUPLICATE: 200,
    Outcome.PROPOSED: 202,
    Outcome.QUARANTINED: 202,
}
BARE = ("id", "version", "status")


class Kept(TypedDict):
    outcome: str
    reasons: list[dict[str, str]]
    memory: str | None


def explain(reasons: Iterable[Reason]) -> list[dict[str, str]]:
    return [{"code": reason.value, "detail": str(reason.label)} for reason in reasons]


def keep(written: Written) -> Kept:
    """Reduce a write's result to ids and codes, which an idempotency record may hold."""
    reasons = explain(written.reasons)
    for reason in reasons:
        if reason["code"] in (Reason.TOPIC_REFUSED, Reason.TOPIC_NEEDS_OPT_IN) and written.topics:
            names = ("the tenant's own" if each == OWN else each for each in sorted(written.topics))
            reason["detail"] += f" ({', '.join(names)})"
    if problem := written.problem:
        reasons.append({"code": problem.code, "detail": str(problem), "field": problem.field})
    memory_id = str(written.memory_id) if written.memory_id else None
    return {"outcome": written.outcome.value, "reasons": reasons, "memory": memory_id}


def invalid(error: ValidationError) -> Kept:
    reasons = [
        {"code": "invalid", "detail": f"{each['field']}: {each['detail']}", "field": each["field"]}
        for each in problems.field_errors(error)
    ]
    return {"outcome": Outcome.REJECTED.value, "reasons": reasons, "memory": None}


def _written_only_by(actor: Actor, memory: Memory) -> bool:
    writers = {memory.revision.writer_id, *(source.key_id for source in memory.all_sources)}
    # A disputed edit is a new memory, but one that took the original's key.
    return writers == {actor.id} and not memory.conflict_ids


def render(actor: Actor, results: Sequence[Kept]) -> list[dict[str, Any]]:
    ids = {uuid.UUID(result["memory"]) for result in results if result["memory"]}
    memories = queries.load_in_full(ids) if ids else []
    # A key's reach never changes, but a grant can be taken away before a request is repeated.
    names = [memory.scope.name for memory in memories if not memory.scope.subject_id]
    lost = set(names) - set(visibility.readable_shared(actor, names))
    memories = [each for each in memories if each.scope.subject_id or each.scope.name not in lost]
    # Writing must not be a way to read: a duplicate or an edit points at what others stored.
    others = {each.id for each in memories if each.in_pilot or not _written_only_by(actor, each)}
    given = queries.readable_revisions(actor, others)
    for each in memories:
        each.given = given.get(each.id, each.revision_id)
    hidden = {str(id) for id in others - given.keys()}
    shown = {
        each["id"]: {name: each[name] for name in BARE} if each["id"] in hidden else each
        for each in map(shared(MemorySerializer).to_representation, memories)
    }
    answers: list[dict[str, Any]] = []
    for result in results:
        if result["memory"] and result["memory"] not in shown:
            result = keep(Written(Outcome.REJECTED, [Reason.DELETED_SINCE]))
        memory = shown.get(result["memory"])
        answers.append(
            {"outcome": result["outcome"], "reasons": result["reasons"], "memory": memory}
        )
    return answers


def answer(actor: Actor, result: Kept, *, is_edit: bool = False) -> HttpResponseBase:
    [body] = render(actor, [result])
    if body["memory"] is None:
        detail = " ".join(reason["detail"] for reason in body["reasons"])
        return problems.response(422, "rejected", detail, **body)
    status = STATUS[Outcome(body["outcome"])]
    headers = {"ETag": f'"{body["memory"]["version"]}"'}
    if status == 201:
        headers["Location"] = f"/api/v1/memories/{body['memory']['id']}"
    return Response(body, status=200 if is_edit and status == 201 else status, headers=headers)
