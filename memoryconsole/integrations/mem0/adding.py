"""`add`: learns from a conversation at once, or stores texts as they are given."""

import hashlib
import uuid
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from memoryconsole.api import outcomes
from memoryconsole.gate.vocabulary import Outcome, Reason, SourceType
from memoryconsole.integrations.mem0 import owners
from memoryconsole.learning import immediate
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid, WrongState
from memoryconsole.memories import labels, visibility
from memoryconsole.memories.models import HELD
from memoryconsole.memories.write import remember
from memoryconsole.memories.write.candidates import Candidate, Origin, Written
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Learning, Subject
from memoryconsole.threads import append, items
from memoryconsole.threads.models import Role

THREAD_PREFIX = "mem0:"
SOURCES = {Role.USER: SourceType.AGENT, Role.ASSISTANT: SourceType.AGENT}
NOTHING_FOUND = "The rules found nothing to remember. To store a text as it is, pass infer=False."

# With the index of the message that it came from.
Result = tuple[int, Written]


def add(actor: Actor, asked: dict[str, Any]) -> list[Result]:
    given = labels.among(asked)
    labels.check(given)
    user = asked.get("user_id") or owners.stand_in(actor, given)
    if not user and "agent_id" in given:
        if asked["infer"] and len(asked["messages"]) > 1:
            cause = "A conversation belongs to a person. Give a user_id or run_id, or infer=False."
            raise Invalid(cause, field="user_id")
        return _store(actor, asked, visibility.address(actor, "", f"agent:{given['agent_id']}"))
    if not (subject := scopes.subject_for(actor, user)):
        raise Invalid(owners.NOBODY, field="user_id")
    if asked["infer"]:
        return _learn(actor, asked, subject)
    return _store(actor, asked, visibility.address(actor, subject, ""))


def _store(actor: Actor, asked: dict[str, Any], address: scopes.Address) -> list[Result]:
    # As in a thread, what comes after untrusted content may only be repeating it.
    writer, given = actor, labels.among(asked)
    candidates: dict[Actor, dict[int, Candidate]] = defaultdict(dict)
    for index, message in enumerate(asked["messages"]):
        read = items.read(message.item or {"role": message.role, "content": message.content})
        if read.role == Role.TOOL or read.foreign or read.ran:
            writer = actor.as_model(untrusted=True)
        if read.role in append.INSTRUCTIONS or not read.text.strip():
            continue
        if len(read.text) > limits.CONTENT_CHARS:
            cause = f"With infer=False, the limit is {limits.CONTENT_CHARS} characters."
            raise Invalid(cause, field=f"messages.{index}.content")
        candidates[writer][index] = Candidate(
            subject=address.subject,
            scope=address.name,
            content=read.text,
            source=Origin(SOURCES.get(read.role, SourceType.TOOL), labels.reference(given)),
            metadata=labels.attach(asked["metadata"], given),
            observed_at=message.at or asked.get("timestamp"),
            expires_at=asked.get("expiration_date"),
        )
    if not candidates:
        raise Invalid("There is no text to store. System messages are skipped.", field="messages")
    results: list[Result] = []
    for writer, theirs in candidates.items():
        results += zip(theirs, remember.remember_many(writer, list(theirs.values())), strict=True)
    return results


def _thread_name(actor: Actor, given: labels.Labels) -> str:
    """Name a thread by agent and labels, so that deleting a run can take its conversation."""
    whose = f"{actor.agent.name if actor.agent else ''}\n{labels.reference(given)}"
    return THREAD_PREFIX + hashlib.sha256(whose.encode()).hexdigest()[:16]


def _learn(actor: Actor, asked: dict[str, Any], subject: str) -> list[Result]:
    given, at = labels.among(asked), asked.get("timestamp")
    metadata = labels.attach(asked["metadata"], given)
    messages = [replace(m, at=m.at or at, metadata=metadata) for m in asked["messages"]]
    thread = _thread_name(actor, given)
    rows, removed = append.append(actor, thread, subject=subject, messages=messages)
    if len(rows) < len(messages):
        return [(0, Written(Outcome.REJECTED, [Reason.WITHDRAWN]))]
    if not rows[0].teaches:
        return [(0, _not_learning(actor, rows[0].thread.subject))]

    ref = labels.reference(given)
    results = immediate.learn(actor, rows, ref=ref, expires_at=asked.get("expiration_date"))
    for _index, written in results:
        written.reasons += [each for each in removed if each not in written.reasons]
    return results


def _not_learning(actor: Actor, person: Subject) -> Written:
    if not visibility.agent_learns(actor.agent, person.external_id):
        return Written(Outcome.REJECTED, [Reason.MEMORY_OFF])
    if Learning.current().extracts:
        return Written(Outcome.REJECTED, [Reason.LEARNING_OFF])
    cause = "Learning from conversations is turned off here. Pass infer=False."
    return Written.refused(WrongState(cause, field="infer"))


def answer(actor: Actor, results: Sequence[Result]) -> dict[str, Any]:
    """Build Mem0's answer. `results` has what was stored, and `status` says if that was all."""
    lists: dict[str, list[dict[str, Any]]] = {"results": [], "held": [], "refused": []}
    rendered = outcomes.render(actor, [outcomes.keep(written) for _index, written in results])
    for (index, _written), each in zip(results, rendered, strict=True):
        memory = each.pop("memory")
        entry = each | {"index": index}
        if memory:
            entry |= {"id": memory["id"], "memory": memory.get("content")}
        name = "refused" if not memory else "held" if each["outcome"] in HELD else "results"
        if name == "results":
            event = "NONE" if each["outcome"] == Outcome.DUPLICATE else "ADD"
            entry |= {"event": event, "data": {"memory": entry["memory"]}}
        lists[name].append(entry)
    stored, held, refused = (len(each) for each in lists.values())
    status = "SUCCEEDED"
    if held or refused:
        status = "PARTIAL" if stored else "HELD" if held else "FAILED"
    causes = (r["detail"] for each in lists["held"] + lists["refused"] for r in each["reasons"])
    told = [f"Stored {stored}, held {held}, refused {refused}.", *dict.fromkeys(causes)]
    message = " ".join(told) if results else NOTHING_FOUND
    return {"event_id": uuid.uuid4(), "status": status, "message": message, **lists}
