"""What a write was derived from, and what was derived from a memory.

Threads are a layer above this one, so they are reached through their relations, not imported.
"""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from memoryconsole.errors import Invalid, WrongState
from memoryconsole.gate.vocabulary import SourceType, Trust
from memoryconsole.memories import queries
from memoryconsole.memories.candidates import Candidate, Method
from memoryconsole.memories.models import Lineage, Memory, Status
from memoryconsole.search.terms import terms
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Subject
from memoryconsole.tenants.scopes import Address

WRITTEN_BY_A_MODEL = set(SourceType) - {SourceType.CONSOLE, SourceType.USER, SourceType.SYSTEM}
# A write may reword the person, but this share of its terms must be theirs.
SUPPORTED_SHARE = 0.75
MESSAGES_SEARCHED = 200
FRAMING = "user person customer prefers wants likes says said"


@dataclass
class Inputs:
    memories: list[Memory] = field(default_factory=list)
    message_ids: list[uuid.UUID] = field(default_factory=list)
    trusts: list[Trust] = field(default_factory=list)
    # When the newest of the material behind the write was written, if that is known.
    newest: datetime | None = None
    untrusted_thread: bool = False

    @property
    def withheld(self) -> bool:
        return any(memory.status != Status.ACTIVE for memory in self.memories)


def gather(actor: Actor, address: Address, candidate: Candidate) -> Inputs:
    inputs = Inputs()
    if not candidate.derived_from and not candidate.thread:
        return inputs
    if candidate.thread and not address.subject:
        raise Invalid("A thread belongs to a subject, so name the subject.", field="thread")
    subject = Subject.objects.filter(external_id=address.subject).first()
    times = []

    if wanted := set(candidate.derived_from):
        inputs.memories = [
            memory
            for memory in queries.within_reach(actor).filter(id__in=wanted)
            # One person's memory is never built from another's.
            if not address.subject or memory.scope.subject in (None, subject)
        ]
        messages = list(subject.messages.filter(id__in=wanted)) if subject else []
        if len(inputs.memories) + len(messages) < len(wanted):
            raise Invalid("Name only this subject's memories and messages.", field="derived_from")
        inputs.message_ids = [message.id for message in messages]
        inputs.trusts = [Trust(memory.trust) for memory in inputs.memories]
        inputs.trusts += [Trust(message.trust) for message in messages]
        times = [memory.confirmed_at for memory in inputs.memories] + [m.at for m in messages]

    thread = subject and subject.threads.filter(external_id=candidate.thread).first()
    if thread:
        if thread.last_message_at and not times:
            times = [thread.last_message_at]
        if thread.untrusted and candidate.source.type in WRITTEN_BY_A_MODEL:
            said = thread.messages.filter(role="user").order_by("-position")[:MESSAGES_SEARCHED]
            texts = said.values_list("content", flat=True)
            inputs.untrusted_thread = not is_supported(candidate.content, texts, subject)
    inputs.newest = max(times, default=None)
    return inputs


def is_supported(claim: str, messages: Iterable[str], subject: Subject | None) -> bool:
    """Whether one message of the person's holds nearly all of the claim's words."""
    claimed = terms(claim).keys() - terms(f"{FRAMING} {subject.name if subject else ''}").keys()
    return bool(claimed) and any(
        len(claimed & terms(text).keys()) >= SUPPORTED_SHARE * len(claimed) for text in messages
    )


def recheck(inputs: Inputs, subject: Subject | None) -> None:
    """Call under the inputs' locks: one may have been deleted or corrected since `gather`."""
    revisions = [memory.revision_id for memory in inputs.memories]
    current = Memory.objects.filter(revision__in=revisions).count()
    messages = subject.messages.filter(id__in=inputs.message_ids).count() if subject else 0
    if current < len(revisions) or messages < len(inputs.message_ids):
        raise WrongState("An input changed while this was being written.", field="derived_from")


def record(memory: Memory, inputs: Inputs, method: Method) -> None:
    if not inputs.memories and not inputs.message_ids:
        return
    rows = [Lineage(input_memory=each, input_version=each.version) for each in inputs.memories]
    rows += [Lineage(input_message_id=each) for each in inputs.message_ids]
    inherited = Lineage.objects.filter(memory__in=inputs.memories)
    columns = ("input_memory_id", "input_version", "input_message_id")
    rows += [Lineage(direct=False, **row) for row in inherited.values(*columns).distinct()]
    for row in rows:
        row.memory = memory
        row.rule, row.model, row.prompt_version = method.rule, method.model, method.prompt_version
    Lineage.objects.bulk_create(row for row in rows if row.input_memory_id != memory.id)


def descendants(memory_ids: Iterable[uuid.UUID]) -> set[uuid.UUID]:
    """Everything derived from these memories, however indirectly."""
    roots = set(memory_ids)
    found, frontier = set(roots), roots
    while frontier:
        derived = Lineage.objects.filter(input_memory__in=frontier).values_list("memory", flat=True)
        frontier = set(derived) - found
        found |= frontier
    return found - roots
