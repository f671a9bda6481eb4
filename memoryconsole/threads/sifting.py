"""Finds the sentences of a message that other conversations may not be given."""

from collections.abc import Iterator, Sequence

from django.db.models import QuerySet

from memoryconsole.gate import topics
from memoryconsole.gate.evaluate import topic_refusal
from memoryconsole.gate.policy import Policy
from memoryconsole.lib import limits
from memoryconsole.memories import policies
from memoryconsole.memories.rulings import Rulings
from memoryconsole.tenants import ids, locks
from memoryconsole.tenants.models import Subject
from memoryconsole.text import blanks, classifier, encoder, sentences
from memoryconsole.text.blanks import Blank, Cause
from memoryconsole.threads import index, withholding
from memoryconsole.threads.models import Message, Role

BATCH = 20


@encoder.caching()
def step(waiting: QuerySet[Message]) -> bool:
    """Sift a batch of one subject's messages, and say whether there were any."""
    if not (batch := index.batch_of(waiting, BATCH)):
        return False
    # Once with no lock, so that the encoder's work is done and they need not wait for it.
    bring_up_to_date(batch)
    locks.subject(batch[0].subject_id)
    save(list(waiting.filter(id__in=[each.id for each in batch]).defer("item")))
    return True


def save(messages: Sequence[Message]) -> None:
    """Sift one subject's messages, and store the result. Call under their lock."""
    bring_up_to_date(messages)
    withholding.replace({each.root: each.blanks for each in messages})
    Message.objects.filter(id__in=[each.id for each in messages]).update(sifted=True)


def bring_up_to_date(messages: Sequence[Message]) -> None:
    """Give those of one subject's messages that are not yet sifted their blanks. Does not save."""
    if not (messages := [each for each in messages if not each.sifted]):
        return
    person, policy = Subject.objects.get(id=messages[0].subject_id), policies.current()
    rulings = Rulings(person)
    for message in messages:
        if encoder.is_fetched():
            found = [*_sensitive(message, person, policy), *_repeated(message, rulings)]
        else:
            found = [Blank(start=0, end=len(message.content), cause=Cause.SENSITIVE, of="")]
        message.blanks = [e for e in message.blanks if e["cause"] in blanks.UNUSED] + found


def is_not_kept(said: str, person: Subject) -> bool:
    """Whether what the person has just said about themselves is on a topic that is not kept."""
    policy = policies.current()
    told = topics.classify(said[: limits.CONTENT_CHARS], policy)
    return bool(topic_refusal(told, person.topics, policy))


def _sensitive(message: Message, person: Subject, policy: Policy) -> Iterator[Blank]:
    text, theirs = message.content, message.role == Role.USER
    found = list(topics.locate(text, policy, unskimmed=topics.MANY if theirs else 0))
    if theirs and not found and len(text) <= classifier.SHORT_ANSWER:
        # "Nuts" tells nothing until it is read with "Any allergies?".
        before = Message.objects.filter(thread=message.thread_id, position=message.position - 1)
        for asked in before.filter(role=Role.ASSISTANT).values_list("content", flat=True):
            if question := sentences.last_question(asked):
                told = topics.classify(f"{question} {text}", policy)
                found = [((0, len(text)), topic) for topic in told]
    for (start, end), topic in found:
        if topic_refusal([topic], person.topics, policy):
            yield Blank(start=start, end=end, cause=Cause.SENSITIVE, of=topic)


def _repeated(message: Message, rulings: Rulings) -> Iterator[Blank]:
    if not rulings:
        return
    parts = {span: message.content[slice(*span)] for span in sentences.spans(message.content)}
    suspects, theirs = rulings.suspects(parts.values()), message.role == Role.USER
    for (start, end), text in parts.items():
        ruling = (
            rulings.against(text, theirs=theirs) if text in suspects else rulings.blocking(text)
        )
        if ruling:
            of = ids.lasting(ruling.memory_id)
            yield Blank(start=start, end=end, cause=Cause.REPEATED, of=of)
