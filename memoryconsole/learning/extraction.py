"""A thread's background work: extract memories, summarise what was cut, and offer its outcome.

A model is asked with no lock held. What it read is checked again, under the lock, before any of
its answer is stored.
"""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from datetime import timedelta
from itertools import takewhile
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from memoryconsole.gate.vocabulary import SourceType, Topic, Trust
from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.learning import consolidate
from memoryconsole.learning.echoes import Echoes, Voice
from memoryconsole.learning.models import Pass
from memoryconsole.learning.passes import Record, model_for
from memoryconsole.lib import limits
from memoryconsole.llm import ask, client, prompts
from memoryconsole.llm.text import WORD
from memoryconsole.memories import consent, labels, policies, visibility
from memoryconsole.memories.models import Lineage
from memoryconsole.memories.write.candidates import Candidate, Method, Origin
from memoryconsole.tenants import locks
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import REVIEWERS, Learning, Permission
from memoryconsole.text import dates, encoder, statements
from memoryconsole.text.values import Statement
from memoryconsole.threads import change, queries, summaries
from memoryconsole.threads.models import Message, Progress, Role, Thread

BY_RULES = 200
BY_MODEL = 20
EARLIER = 4
# Fewer words than this, left over from a sentence, are no statement.
FEWEST_WORDS = 3
# After this many failures in a row, the model is tried again only on request or on a new message.
ATTEMPTS = 5
FIRST_RETRY = timedelta(seconds=30)
LONGEST_RETRY = timedelta(hours=1)
OFFERED = {"status": "outcome", "worked": "decision", "next": "question"}
CLOSING_TURNS = 3


def run(job: Job) -> bool:
    thread = queries.live().filter(id=job.target, incognito=False).first()
    if thread and not encoder.is_fetched():
        queue.postpone(job, FIRST_RETRY, cause="Unavailable")
        return True
    if job.last_error == "Unavailable":
        job.failures = 0  # waiting for the encoder used up none of the model's attempts
    record = step(thread) if thread else None
    if record is None:
        return False
    if not record.outage:
        return True
    # Rules have covered what the model failed on. Let them cover the rest before waiting.
    while thread and step(thread, use_model=False):
        pass
    if job.failures + 1 >= ATTEMPTS:
        return False
    wait = max(FIRST_RETRY * 2**job.failures, timedelta(seconds=min(record.retry_after or 0, 1e6)))
    queue.postpone(job, min(wait, LONGEST_RETRY), cause=record.run.failure)
    return True


@encoder.caching()
def step(thread: Thread, *, use_model: bool = True) -> Record | None:
    """Do one batch of whatever is next. Returns None when nothing is."""
    if not queries.live().filter(id=thread.id).exists():
        return None
    thread.refresh_from_db()
    learns = visibility.agent_learns(thread.agent, thread.subject.external_id)
    allowed = model_for(thread.subject) if learns else None
    model = allowed if use_model else None
    # With no model to wait for, what rules have done is finished.
    owed = Progress.DONE if model or not allowed else Progress.BY_RULES
    messages = thread.messages.order_by("position")
    count = BY_MODEL if model else BY_RULES
    if batch := list(messages.filter(learned__lt=owed)[:count]):
        # One key at a time, since what is learned is that key's write.
        same_key = takewhile(lambda each: each.key_id == batch[0].key_id, batch)
        return _extract(thread, list(same_key), model, owed)
    before = thread.length + 1 if thread.owes_outcome else thread.cut_before
    if batch := list(messages.filter(position__lt=before, summarised__lt=owed)[:count]):
        return _summarise(thread, batch, model, owed)
    return _offer_outcome(thread) if thread.owes_outcome else None


def _writer(thread: Thread, message: Message) -> Actor | None:
    """Return whoever appended the message, if they may still write about this person."""
    actor, person = Actor(thread.tenant, key=message.key), thread.subject
    if message.key and not message.key.is_live:
        return None
    learning = visibility.may_learn(person, actor.agent) and Learning.current().extracts
    return actor if learning and actor.can(Permission.WRITE) else None


def _usable(messages: Sequence[Message]) -> QuerySet[Message]:
    return Message.objects.filter(
        visibility.NOT_WITHHELD.q(), id__in=[each.id for each in messages]
    )


def _lock(thread: Thread) -> bool:
    """Lock the thread and its subject, and return whether the thread is still there."""
    locks.subject(thread.subject_id)
    locked = queries.live().filter(id=thread.id).select_for_update(no_key=True, of=["self"])
    return bool(locked.values_list("id"))


def _extract(
    thread: Thread, batch: list[Message], model: client.Model | None, owed: Progress
) -> Record:
    record = Record(Pass.Type.EXTRACTION, thread.subject, thread=thread, inputs=len(batch))
    actor = _writer(thread, batch[0])
    messages = list(_usable(batch).order_by("position")) if actor else []
    checked: ask.Checked[Statement] = ask.Checked([])
    if model and messages:
        with record.asking(model):
            checked = ask.extract(
                [summaries.said(each) for each in messages],
                earlier=[summaries.said(each) for each in _around(thread, messages)],
                guidance=policies.current().guidance,
            )
            batch = _as_far_as_read(batch, messages, checked, record)
    messages, echoes = [each for each in messages if each in batch], Echoes(thread)
    method = Method(model=record.run.model, prompt_version=prompts.VERSION)
    offered = [(each, one) for each in messages for one in _readings(echoes, each, checked, method)]
    if not _lock(thread):
        return record

    # Deleting all of a person's memories marks their messages as done.
    standing = {m.id: m.usable_text for m in _usable(messages).filter(learned__lt=owed)}
    candidates = [
        one
        for each, one in offered
        if (one.source.quote or each.usable_text) in standing.get(each.id, "")
    ]
    if actor and candidates:
        record.remember(actor, candidates)
        consolidate.schedule(thread.subject)
    for each in messages:
        for source_id, quote in _stored(each).items() if checked.read else ():
            if topics := _topics(each, quote, checked):
                consent.add_topics(Actor(thread.tenant), thread.subject, source_id, topics)
    rows = Message.objects.filter(id__in=[each.id for each in batch])
    rows.filter(learned__lt=owed).update(learned=Progress.BY_RULES if record.outage else owed)
    record.save()
    return record


def from_rules(echoes: Echoes, message: Message) -> Iterator[Candidate]:
    asked = echoes.thread.messages.filter(
        visibility.NOT_WITHHELD.q(), position=message.position - 1, role=Role.ASSISTANT
    )
    before = asked.first() if message.role == Role.USER else None
    for found in statements.extract(
        summaries.said(message), before=before.usable_text if before else ""
    ):
        voice = echoes.voice(found, message, by_model=False)
        if before and before.trust < Trust.STATED and found.question:
            voice = Voice.UNSURE  # untrusted content may have worded the question
        yield candidate_from(echoes.thread, message, found, Method(rule="statements"), voice)


def _as_far_as_read(
    batch: list[Message], asked: list[Message], checked: ask.Checked[Any], record: Record
) -> list[Message]:
    """Note how the model fared, and leave the messages that it did not reach to the next step."""
    unread = asked[checked.read :]
    batch = [each for each in batch if not unread or each.position < unread[0].position]
    record.run.inputs, record.run.dropped = len(batch), checked.dropped
    record.run.failure = checked.refusal or ""
    return batch


def _readings(
    echoes: Echoes, message: Message, checked: ask.Checked[Statement], method: Method
) -> Iterator[Candidate]:
    """Yield each sentence once: as the model's notes, or else as the classifier reads it.

    The classifier's reading stands if it is stored already, or if the notes leave something out.
    """
    voices = {
        each: echoes.voice(each, message, by_model=True)
        for each in checked.items
        if each.number == message.position
    }
    sure = [each for each, voice in voices.items() if voice == Voice.OWN]
    taken = list(_stored(message).values())
    for own in from_rules(echoes, message) if message.learned == Progress.WAITING else ():
        quote = own.source.quote
        notes = _touching(message, quote, sure)
        dropped = _touching(message, quote, checked.unsupported)
        if dropped or not notes or _says_more(echoes, message, quote, notes):
            taken.append(quote)
            yield replace(own, topics=own.topics | _topics(message, quote, checked))
    twins = {each for quote in taken for each in _touching(message, quote, voices)}
    for note, voice in voices.items():
        if note not in twins and voice != Voice.BORROWED:
            noted = candidate_from(echoes.thread, message, note, method, voice)
            # The quote must not carry another statement's sensitive matter along.
            quote = "" if _topics(message, note.quote, checked) - note.topics else note.quote
            yield replace(noted, source=replace(noted.source, quote=quote))


def _says_more(echoes: Echoes, message: Message, sentence: str, notes: list[Statement]) -> bool:
    """Whether the classifier would keep a part of the sentence that no note quotes."""
    for note in notes:
        sentence = "" if sentence in note.quote else sentence.replace(note.quote, "\n")
    rest = copy(message)
    parts = [each for each in sentence.splitlines() if len(WORD.findall(each)) >= FEWEST_WORDS]
    rest.content, rest.blanks = "\n".join(parts), []
    return bool(parts and list(from_rules(echoes, rest)))


def _touching(message: Message, quote: str, found: Iterable[Statement]) -> list[Statement]:
    """Return the statements whose quotes overlap this one. With none, that is the whole message."""

    def span(words: str) -> set[int]:
        start = message.content.find(words) if words else -1
        return set(range(len(message.content)) if start < 0 else range(start, start + len(words)))

    return [e for e in found if e.number == message.position and span(e.quote) & span(quote)]


def _topics(message: Message, quote: str, checked: ask.Checked[Statement]) -> frozenset[Topic]:
    """Return the sensitive topics that the model named for these words, in any answer."""
    named = _touching(message, quote, [*checked.items, *checked.unsupported])
    return frozenset(topic for each in named for topic in each.topics)


def _stored(message: Message) -> dict[uuid.UUID, str]:
    """Return the quote of each source that was stored while the message waited for the model."""
    if message.learned == Progress.WAITING:
        return {}
    links = Lineage.objects.filter(input_message=message, direct=True, model="").exclude(rule="")
    return dict(links.filter(source__type=SourceType.USER).values_list("source", "source__quote"))


def _around(thread: Thread, messages: Sequence[Message]) -> list[Message]:
    """Return what was said before and between, so that a model can tell what "there" means.

    Untrusted messages are left out, or all that the model finds would be untrusted too.
    """
    said = thread.messages.filter(visibility.NOT_WITHHELD.q(), role__in=[Role.USER, Role.ASSISTANT])
    near = said.filter(position__range=(messages[0].position - EARLIER, messages[-1].position))
    others = near.filter(searchable=True, teaches=True, trust=Trust.STATED)
    others = others.exclude(id__in=[each.id for each in messages])
    return list(others.order_by("-position")[:BY_MODEL])[::-1]


def candidate_from(
    thread: Thread, message: Message, found: Statement, method: Method, voice: Voice
) -> Candidate:
    by_mem0 = labels.KEY in message.metadata
    ref = labels.reference(labels.of("", message.metadata)) if by_mem0 else ""
    return Candidate(
        subject=thread.subject.external_id,
        content=dates.resolve(found.content, summaries.said(message).at),
        kind=found.kind,
        importance=found.importance,
        topics=found.topics,
        learned=True,
        # Mem0's client expects a conversation's metadata on whatever is learned from it.
        metadata=message.metadata if by_mem0 else {},
        source=Origin(SourceType.USER, ref[: limits.REFERENCE_CHARS], found.quote),
        observed_at=message.at,
        thread=thread.external_id,
        derived_from=[message.id],
        derived_by=method,
        exposed=voice != Voice.OWN,
    )


def _summarise(
    thread: Thread, batch: list[Message], model: client.Model | None, owed: Progress
) -> Record:
    record = Record(Pass.Type.SUMMARY, thread.subject, thread=thread, inputs=len(batch))
    lines, shown = None, _usable(batch).filter(role__in=summaries.SPOKEN).exclude(content="")
    if model and (messages := list(shown.order_by("position"))):
        sections = {s["key"]: s["guidance"] for s in summaries.template(Learning.current())}
        with record.asking(model):
            checked = ask.summarise([summaries.said(each) for each in messages], sections)
            lines, batch = checked.items, _as_far_as_read(batch, messages, checked, record)
    if not _lock(thread):
        return record
    # Where a model gave nothing for a message, what rules find is better than a gap.
    covered = {line.number for line in lines or ()}
    rest = [each for each in batch if each.position not in covered]
    summaries.save([m for m in batch if m.position in covered], lines or (), owed, record.run.model)
    progress = Progress.BY_RULES if record.outage else owed
    summaries.save(rest, summaries.by_rules(rest), progress)
    record.save()
    return record


def _offer_outcome(thread: Thread) -> Record:
    """Remember how a closed thread ended, from the last lines of its summary."""
    record = Record(Pass.Type.CLOSING, thread.subject, thread=thread)
    owing = Thread.objects.filter(id=thread.id, owes_outcome=True)
    if not _lock(thread) or not owing.update(owes_outcome=False):
        return record
    ending = summaries.best(thread, thread.length + 1).filter(
        position__gt=0, message__turn__gt=thread.turns - CLOSING_TURNS, section__in=list(OFFERED)
    )
    # A tool's own words are not the conversation's outcome.
    ending = ending.filter(message__teaches=True).exclude(message__role=Role.TOOL)
    latest = {line.section: line for line in summaries.usable(ending.order_by("position"))}
    for section, line in latest.items():
        message, actor = line.message, _writer(thread, line.message)
        speaker = "the person" if message.role == Role.USER else "the assistant"
        text = f"{speaker} said “{dates.resolve(line.text, summaries.said(message).at)}”"
        if actor:
            candidate = change.note(
                thread,
                OFFERED[section],
                text,
                source=Origin(SourceType.SUMMARY),
                derived_from=[message.id],
                derived_by=Method(rule="closing", model=line.model),
            )
            record.remember(actor, [candidate])
    record.run.inputs = len(latest)
    record.save()
    return record


def owed_to_model() -> QuerySet[Thread]:
    """Return the threads in which rules stood in for a model that failed."""
    waiting = Message.objects.filter(learned=Progress.BY_RULES)
    return queries.live().filter(id__in=waiting.values("thread"))


@transaction.atomic
def try_again(actor: Actor) -> None:
    actor.require_role(*REVIEWERS)
    for id in owed_to_model().values_list("id", flat=True):
        queue.hurry(kinds.LEARN, id)
