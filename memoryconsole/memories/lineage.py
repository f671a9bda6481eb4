"""What a write was derived from, and what was derived from a memory."""

import uuid
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Least

from memoryconsole.gate.support import is_supported
from memoryconsole.gate.vocabulary import SourceType, Trust
from memoryconsole.lib.errors import Invalid, WrongState
from memoryconsole.lib.sql import insert
from memoryconsole.memories import visibility
from memoryconsole.memories.delete import tombstones
from memoryconsole.memories.models import Lineage, Memory, Source
from memoryconsole.memories.visibility import SAID
from memoryconsole.memories.write.candidates import Candidate, Method
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.ids import lasting
from memoryconsole.tenants.models import Subject
from memoryconsole.tenants.scopes import Address
from memoryconsole.text import blanks
from memoryconsole.text.blanks import Blank, Cause
from memoryconsole.text.sentences import around, assertions
from memoryconsole.threads import withholding
from memoryconsole.threads.models import Message

WRITTEN_BY_A_MODEL = set(SourceType) - {SourceType.CONSOLE, SourceType.USER, SourceType.SYSTEM}
MESSAGES_SEARCHED = 200
SHOWN = Q(thread__hidden_at=None)
# The messages that a memory came from, and not those that its inputs did.
CAME_FROM = Q(input_message__isnull=False) & (Q(direct=True) | Q(rule=SAID))


class Said(NamedTuple):
    id: uuid.UUID
    role: str
    text: str
    trust: int
    at: datetime


@dataclass
class Inputs:
    memories: list[Memory] = field(default_factory=list)
    messages: list[Said] = field(default_factory=list)
    # The person's latest messages in the thread that the write names.
    thread_messages: list[Said] = field(default_factory=list)
    thread_began: datetime | None = None
    # Those of them that bear the write out.
    supporting: list[uuid.UUID] = field(default_factory=list)
    # Untrusted content in a thread that it names, or takes messages from, may have shaped it.
    untrusted_thread: bool = False
    incognito: bool = False
    person_name: str = ""

    @property
    def trusts(self) -> list[Trust]:
        return [Trust(m.trust) for m in self.memories] + [Trust(m.trust) for m in self.messages]

    @property
    def newest(self) -> datetime | None:
        times = [each.confirmed_at for each in self.memories] + [each.at for each in self.messages]
        return max(times, default=None)

    def said_by_person(self, after: datetime | None) -> list[str]:
        theirs = (each for each in self.messages or self.thread_messages if each.role == "user")
        return [each.text for each in theirs if after is None or each.at > after]

    def stated(self, text: str, after: datetime | None = None) -> bool:
        """Whether the person said as much themselves, and not in a question or a quotation."""
        return is_supported(text, map(assertions, self.said_by_person(after)), self.person_name)


def _said(messages: QuerySet[Any]) -> list[Said]:
    # A message dated in the future would otherwise count as newer than any deletion.
    rows = messages.values_list("id", "role", "content", "trust", Least("at", "created_at"))
    return [Said(*row) for row in rows]


def gather(actor: Actor, address: Address, subject: Subject | None, candidate: Candidate) -> Inputs:
    inputs = Inputs()
    if not candidate.derived_from and not candidate.thread:
        return inputs
    if candidate.thread and not address.subject:
        raise Invalid("A thread belongs to a subject, so name the subject.", field="thread")
    inputs.person_name = subject.name if subject else ""
    exposed = candidate.exposed
    if exposed is None:
        exposed = actor.by_model or candidate.source.type in WRITTEN_BY_A_MODEL

    if wanted := set(candidate.derived_from):
        inputs.memories = [
            memory
            for memory in visibility.within_reach(actor).filter(id__in=wanted)
            # One person's memory is never built from another's.
            if not address.subject or memory.scope.subject in (None, subject)
        ]
        inputs.messages = _said(subject.messages.filter(SHOWN, id__in=wanted)) if subject else []
        if len(inputs.trusts) < len(wanted):
            raise Invalid("Name only this subject's memories and messages.", field="derived_from")
        if subject and inputs.messages:
            threads = set(subject.threads.filter(messages__in=wanted).defer("state"))
            inputs.incognito = any(each.incognito for each in threads)
            inputs.untrusted_thread = exposed and any(each.untrusted for each in threads)

    if subject is None:
        return inputs
    if thread := subject.threads.filter(external_id=candidate.thread, hidden_at=None).first():
        inputs.thread_began = thread.created_at
        inputs.incognito |= thread.incognito
        latest = thread.messages.filter(role="user").order_by("-position")
        inputs.thread_messages = _said(latest[:MESSAGES_SEARCHED])
        inputs.untrusted_thread |= exposed and thread.untrusted
        quote = candidate.source.quote.strip()
        inputs.supporting = [
            each.id
            for each in ([] if wanted else inputs.thread_messages)
            if (quote and quote in each.text)
            or is_supported(candidate.content, [each.text], inputs.person_name)
        ]
    elif candidate.thread:
        inputs.incognito |= tombstones.was_incognito(subject, candidate.thread)
    return inputs


def recheck(inputs: Inputs, subject: Subject | None) -> None:
    """Read the inputs again under their locks, and raise if one has changed since `gather`."""
    if subject and inputs.supporting:
        still_there = subject.messages.filter(id__in=inputs.supporting)
        inputs.supporting = list(still_there.values_list("id", flat=True))
    if not inputs.trusts:
        return
    unchanged = visibility.shown().filter(revision__in=[m.revision_id for m in inputs.memories])
    memories = list(visibility.with_status(unchanged.select_related("revision", "scope")))
    ids = [each.id for each in inputs.messages]
    messages = subject.messages.filter(SHOWN, id__in=ids).count() if subject and ids else 0
    if len(memories) + messages < len(inputs.trusts):
        raise WrongState("An input changed while this was being written.", field="derived_from")
    inputs.memories = memories


def record(source: Source, inputs: Inputs, method: Method) -> None:
    if not inputs.trusts:
        link = {"source": source, "memory_id": source.memory_id, "direct": False, "rule": SAID}
        insert(Lineage(input_message_id=id, **link) for id in inputs.supporting)
        return
    rows = [Lineage(input_memory=each, input_version=each.version) for each in inputs.memories]
    rows += [Lineage(input_message_id=each.id) for each in inputs.messages]
    inherited = Lineage.objects.filter(memory__in=inputs.memories, binding=True)
    columns = ("input_memory_id", "input_version", "input_message_id")
    rows += [Lineage(direct=False, **row) for row in inherited.values(*columns).distinct()]
    for row in rows:
        row.source, row.memory_id = source, source.memory_id
        row.rule, row.model, row.prompt_version = method.rule, method.model, method.prompt_version
    Lineage.objects.bulk_create(row for row in rows if row.input_memory_id != source.memory_id)


def rebind(memory: Memory) -> None:
    """Work out again which inputs the live text rests on. Call after its sources change."""
    rows = Lineage.objects.filter(memory=memory)
    if rows.update(binding=False):
        live = Source.objects.filter(memory=memory, version=memory.version)
        # A message is never paused, so a source that rests on messages alone is independent.
        derived = Lineage.objects.filter(source=OuterRef("pk"), input_memory__isnull=False)
        if live.filter(~Exists(derived), trust__gte=memory.trust).exists():
            live = live.filter(~Exists(derived))
        rows.filter(source__in=live).update(binding=True)


def descendants(memory_ids: Iterable[uuid.UUID]) -> set[uuid.UUID]:
    """Return the ids of the memories whose live text rests on these, however indirectly."""
    roots = set(memory_ids)
    rows = Lineage.objects.filter(input_memory__in=roots, binding=True)
    return set(rows.values_list("memory", flat=True)) - roots


def came_from(rows: QuerySet[Lineage]) -> QuerySet[Any]:
    """Return the messages that these rows say a memory came from, and their copies in forks."""
    return Message.objects.filter(root__in=rows.filter(CAME_FROM).values("input_message__root"))


def withdraw_messages(rows: QuerySet[Lineage]) -> None:
    """Keep what was deleted or corrected from coming back by way of its conversation.

    That is the sentence that it quotes or, if there is none, the whole message.
    """
    found: dict[uuid.UUID, list[Blank]] = defaultdict(list)
    whole: set[uuid.UUID] = set()
    for link in rows.filter(CAME_FROM).select_related("input_message", "source"):
        message, of = link.input_message, lasting(link.memory_id)
        assert message
        if any(each["of"] == of and each["cause"] in blanks.FOR_GOOD for each in message.blanks):
            continue
        spans = around(message.content, link.source.quote)
        found[message.root] += [
            Blank(start=a, end=b, cause=Cause.WITHDRAWN, of=of) for a, b in spans
        ]
        whole |= set() if spans else {message.root}
    withholding.add(found)
    Message.objects.filter(root__in=whole).update(withdrawn=True)


def reconsolidate_inputs(memory_ids: Iterable[uuid.UUID]) -> None:
    """Have the next pass look again at the inputs of these memories, which are going."""
    rows = Lineage.objects.filter(memory__in=memory_ids, direct=True)
    Memory.objects.filter(id__in=rows.values("input_memory")).update(consolidated=False)
