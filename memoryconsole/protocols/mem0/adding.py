"""`add`: learns from a conversation at once, or stores texts as they are given."""

import hashlib
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from memoryconsole import limits
from memoryconsole.api import outcomes
from memoryconsole.consolidation import consolidate, extraction
from memoryconsole.consolidation.echoes import Echoes
from memoryconsole.consolidation.models import Pass
from memoryconsole.consolidation.passes import Record
from memoryconsole.errors import Invalid, WrongState
from memoryconsole.gate import screening
from memoryconsole.gate.vocabulary import Kind, Outcome, Reason, SourceType
from memoryconsole.memories import remember
from memoryconsole.memories.candidates import Candidate, Method, Origin, Written
from memoryconsole.memories.models import HELD
from memoryconsole.protocols.mem0 import labels, notes
from memoryconsole.protocols.mem0.reading import NO_USER
from memoryconsole.reading import statements
from memoryconsole.reading.values import Statement
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Learning, Subject
from memoryconsole.threads import append, items, summaries
from memoryconsole.threads.append import NewMessage
from memoryconsole.threads.models import Message, Progress, Role

THREAD_PREFIX = "mem0:"
SOURCES = {Role.USER: SourceType.AGENT, Role.ASSISTANT: SourceType.AGENT}
NOTHING_FOUND = "The rules found nothing to remember. To store a text as it is, pass infer=False."

# With the index of the message that it came from.
Result = tuple[int, Written]


@dataclass(frozen=True, kw_only=True)
class Addition:
    user: str
    labels: labels.Labels
    messages: Sequence[NewMessage]
    metadata: dict[str, Any]
    infer: bool
    at: datetime | None
    expires_at: datetime | None


def add(actor: Actor, asked: Addition) -> list[Result]:
    labels.check(asked.labels)
    if not asked.user and "agent_id" in asked.labels:
        if asked.infer and len(asked.messages) > 1:
            cause = "A conversation belongs to a person. Give a user_id, or pass infer=False."
            raise Invalid(cause, field="user_id")
        return _store(actor, asked, scopes.address(actor, "", f"agent:{asked.labels['agent_id']}"))
    if not (subject := scopes.subject_for(actor, asked.user)):
        raise Invalid(NO_USER, field="user_id")
    if asked.infer:
        return _learn(actor, asked, subject)
    return _store(actor, asked, scopes.address(actor, subject, ""))


def _store(actor: Actor, asked: Addition, address: scopes.Address) -> list[Result]:
    # As in a thread, what comes after untrusted content may only be repeating it.
    writer = actor
    candidates: dict[Actor, dict[int, Candidate]] = defaultdict(dict)
    for index, message in enumerate(asked.messages):
        read = items.read(message.item or {"role": message.role, "content": message.content})
        if read.role == Role.TOOL or read.foreign:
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
            source=Origin(SOURCES.get(read.role, SourceType.TOOL), labels.reference(asked.labels)),
            metadata=labels.attach(asked.metadata, asked.labels),
            observed_at=message.at or asked.at,
            expires_at=asked.expires_at,
        )
    if not candidates:
        raise Invalid("There is no text to store. System messages are skipped.", field="messages")
    results: list[Result] = []
    for writer, theirs in candidates.items():
        results += zip(theirs, remember.remember_many(writer, list(theirs.values())), strict=True)
    return results


def _thread_name(actor: Actor, given: labels.Labels) -> str:
    """One for each agent and set of labels, so that deleting a run can take its conversation."""
    whose = f"{actor.agent.name if actor.agent else ''}\n{labels.reference(given)}"
    return THREAD_PREFIX + hashlib.sha256(whose.encode()).hexdigest()[:16]


def _learn(actor: Actor, asked: Addition, subject: str) -> list[Result]:
    metadata = labels.attach(asked.metadata, asked.labels)
    messages = [replace(m, at=m.at or asked.at, metadata=metadata) for m in asked.messages]
    rows, removed = append.append(
        actor, _thread_name(actor, asked.labels), subject=subject, messages=messages
    )
    thread = rows[0].thread
    if not rows[0].teaches:
        return [(0, _not_learning(actor, thread.subject))]

    # No host named this thread, so a key that asks the person must still ask.
    asks_person = bool(actor.key and actor.key.asks_person)
    results, indexes, candidates, echoes = [], [], [], Echoes(thread)
    for index, row in enumerate(rows):
        if row.learned == Progress.WAITING:
            for candidate in _candidates(row, asked, echoes, alone=len(rows) == 1):
                indexes.append(index)
                candidates.append(replace(candidate, thread="") if asks_person else candidate)
        elif row.role == Role.USER and (alarms := screening.screen(row.content)):
            results.append((index, Written(Outcome.REJECTED, list(alarms))))
    record = Record(Pass.Type.EXTRACTION, thread.subject, thread=thread, inputs=len(rows))
    for index, written in zip(indexes, remember.remember_many(actor, candidates), strict=True):
        record.note_write(written)
        written.reasons += [each for each in removed if each not in written.reasons]
        results.append((index, written))
    record.save()
    consolidate.schedule_for(thread.subject)
    # A language model, if there is one, reads them later. It would neither ask nor set an expiry.
    waiting = Message.objects.filter(id__in=[row.id for row in rows], learned=Progress.WAITING)
    waiting.update(learned=Progress.DONE if asks_person or asked.expires_at else Progress.BY_RULES)
    return sorted(results, key=lambda result: result[0])


def _candidates(
    row: Message, asked: Addition, echoes: Echoes, *, alone: bool
) -> Iterator[Candidate]:
    found, rule, text = statements.extract(summaries.said(row)), "statements", row.content.strip()
    # `add("Likes tea")` is a note for keeping, in which the rules would see no conversation.
    if alone and not found and notes.is_note(text):
        note = Statement(number=row.position, content=text, quote=text, kind=Kind.FACT)
        found, rule = [note], "note"
    for each in found:
        voice = echoes.voice(each, row, by_model=False)
        candidate = extraction.candidate_from(row.thread, row, each, Method(rule=rule), voice)
        source = replace(candidate.source, ref=labels.reference(asked.labels))
        yield replace(candidate, source=source, expires_at=asked.expires_at)


def _not_learning(actor: Actor, person: Subject) -> Written:
    if actor.agent and not actor.agent.learns(person.external_id):
        return Written(Outcome.REJECTED, [Reason.MEMORY_OFF])
    if Learning.current().extracts:
        return Written(Outcome.REJECTED, [Reason.LEARNING_OFF])
    cause = "Learning from conversations is turned off here. Pass infer=False."
    return Written.refused(WrongState(cause, field="infer"))


def answer(actor: Actor, results: Sequence[Result]) -> dict[str, Any]:
    """`results` has only what was stored, and `status` says whether that was all."""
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
