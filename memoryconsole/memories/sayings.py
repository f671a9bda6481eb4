"""Finds what else says the same as a memory, so that a choice about it holds for the fact."""

import operator
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial, reduce
from typing import Any, NamedTuple

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, TextField, When
from django.db.models.functions import Cast
from pgvector.django import CosineDistance

from memoryconsole.gate.vocabulary import Kind
from memoryconsole.memories import guard, lineage, nearest, queries, visibility
from memoryconsole.memories.models import HELD, Embedding, Form, Lineage, Memory, Status
from memoryconsole.search import background
from memoryconsole.search.terms import terms
from memoryconsole.tenants import ids, scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission
from memoryconsole.text import encoder, sentences, statements, tellings
from memoryconsole.text.blanks import Blank, Cause
from memoryconsole.text.tellings import Telling
from memoryconsole.threads import withholding
from memoryconsole.threads.models import Message, MessageEmbedding, Role

# How many texts are read for their meaning and for their words, and how many of their sentences
# the network compares. Of the rest, those that have all of the fact's words are withheld.
NEAREST, MATCHING, COMPARED = 15, 2000, 100
# Among how many of the latest texts it looks for those that have no vector yet.
LATEST = 200
# A key word is looked for by its start, so that its other endings match.
STEM = 5
MOST_FACTS, MOST_WORDINGS = 100, 5


class Sentence(NamedTuple):
    message: Message
    start: int
    end: int
    # The memory that it gives away, and then the others that came from this message.
    of: Sequence[Memory]
    # Whether any of those came from this message.
    is_source: bool

    @property
    def text(self) -> str:
        return self.message.with_arguments[self.start : self.end]


@dataclass
class Sayings:
    # Memories that surely say the same, and those that may. Each leads to the one that it is like.
    same: dict[Memory, Memory] = field(default_factory=dict)
    alike: dict[Memory, Memory] = field(default_factory=dict)
    sentences: list[Sentence] = field(default_factory=list)
    # False if there were too many to look for ahead of the change, which then looks by itself.
    is_known: bool = True

    @property
    def extent(self) -> set[object]:
        """Return a value that changes if anything else would be reached."""
        said = {(each.message.id, each.start) for each in self.withheld}
        return {*said, *((m.revision_id, m in self.same) for m in self.same | self.alike)}

    @property
    def withheld(self) -> list[Sentence]:
        return [each for each in self.sentences if each.end > each.start]

    @property
    def beyond_sources(self) -> bool:
        return bool(self.same or self.alike or any(not each.is_source for each in self.sentences))

    @property
    def counts(self) -> dict[str, int]:
        return {"same": len(self.same), "alike": len(self.alike), "sentences": len(self.withheld)}

    def without(self, spared: Collection[uuid.UUID]) -> "Sayings":
        """Leave out these memories and messages."""
        return Sayings(
            {each: like for each, like in self.same.items() if each.id not in spared},
            {each: like for each, like in self.alike.items() if each.id not in spared},
            [s._replace(end=s.start) if s.message.id in spared else s for s in self.sentences],
            self.is_known,
        )

    def withhold(self, actor: Actor, cause: Cause) -> None:
        """Withhold the sentences. What a model removes, its own conversation still needs."""
        cause = Cause.WITHDRAWN if actor.by_model else cause
        found: dict[uuid.UUID, list[Blank]] = defaultdict(list)
        for message, start, end, of, _is_source in self.sentences:
            named = (each for each in of if each is of[0] or each in self.same | self.alike)
            found[message.root] += [
                Blank(start=start, end=end, cause=cause, of=ids.lasting(each.id)) for each in named
            ]
        withholding.withhold(found)


@encoder.caching()
def lock(
    actor: Actor, memory_ids: Iterable[uuid.UUID], spare: Collection[uuid.UUID] = ()
) -> Sayings:
    """Take the memories' locks, and return what else says the same."""
    actor.require(Permission.WRITE)
    wanted = list(memory_ids)
    # Once with no lock, so that the person's other writes need not wait for the encoder.
    find(actor, queries.among(visibility.within_reach(actor), wanted))
    return find(actor, queries.lock_memories(actor, wanted)).without(spare)


@encoder.caching()
def find(actor: Actor, memories: Sequence[Memory], *, instead: str = "") -> Sayings:
    """Return what says the same as these. `instead` is the text that corrects the one."""
    found, named = Sayings(), {each.id for each in memories}
    facts = _facts(memories)
    if not encoder.is_fetched() or guard.must_ask(actor):
        return found
    # What was made from them or merged into them follows them anyway.
    named |= lineage.descendants(named)
    for fact in facts:
        for other, telling in _memories(actor, fact, named, instead):
            (found.same if telling == Telling.SAME else found.alike).setdefault(other, fact)
    found.alike = {each: like for each, like in found.alike.items() if each not in found.same}
    for fact in facts:
        found.sentences += _sentences(actor, fact, found, instead) if fact.scope.subject_id else []
    return found


def withhold_all(actor: Actor, memories: QuerySet[Memory]) -> None:
    """Withhold what gives away any of a person's memories. Past a hundred, that is everything."""
    if len(facts := list(memories[: MOST_FACTS + 1])) > MOST_FACTS:
        said = Message.objects.filter(subject=facts[0].scope.subject_id, withdrawn=False)
        said = said if is_their_choice(actor) else said.filter(thread__agent=actor.agent)
        withholding.withdraw(actor, list(said.values_list("root", flat=True)))
    elif encoder.is_fetched():
        with encoder.caching():
            told = [
                each for fact in _facts(facts) for each in _sentences(actor, fact, Sayings(), "")
            ]
        Sayings(sentences=told).withhold(actor, Cause.DELETED)


def _facts(memories: Iterable[Memory]) -> list[Memory]:
    """Return the statements that have been in use, or that wait only for consent."""
    stated = (e for e in memories if e.form == Form.STATEMENT and e.kind != Kind.PROCEDURE)
    return [e for e in stated if e.state in (Status.ACTIVE, Status.SUPERSEDED) or e.asks]


def rewords(old: str, new: str) -> bool:
    """Whether the new text still says all that the old one did."""
    if not encoder.is_fetched() or old.casefold() == new.casefold():
        return old.casefold() == new.casefold()
    kept = all(word[:STEM].lower() in new.lower() for word in tellings.key_words(old))
    return kept and tellings.chance(old, new) >= tellings.TELLS


def _wordings(fact: Memory, instead: str) -> list[str]:
    """Return its text and, unless that is only being corrected, each statement within it."""
    return [fact.content, *([] if instead else statements.within(fact.content))]


def is_their_choice(actor: Actor) -> bool:
    return bool(actor.person) or actor.can(Permission.LINK)


def _memories(
    actor: Actor, fact: Memory, named: set[uuid.UUID], instead: str
) -> Iterator[tuple[Memory, Telling]]:
    person = fact.scope.subject
    within = scopes.ids_of(subject=person) if person else [fact.scope_id]
    if person and is_their_choice(actor):
        others = visibility.within_reach(Actor(actor.tenant, person=person))
    else:
        others = visibility.within_reach(actor).filter(scope__in=within, form=Form.STATEMENT)
    others = others.exclude(
        Q(id__in=named) | Q(kind=Kind.PROCEDURE) | Q(state=Status.REJECTED) | Q(merged=True)
    )
    if fact.kind == Kind.EPISODE:  # the same words on another day are another event
        others = others.filter(~Q(kind=Kind.EPISODE) | Q(observed_at__date=fact.observed_at))
    own = fact.embedding.first()
    vectors = Embedding.objects.filter(memory=OuterRef("pk"), model__in=[own.model] if own else [])
    found = _candidates(fact, others, "revision__content", vectors)
    if own:
        found += nearest.among(others, within, own.vector, model=own.model, most=NEAREST)
    rows = queries.load_in_full(found)
    parts = {
        (each, *span): each.content[slice(*span)]
        for each in rows
        for span in sentences.spans(each.content)
    }
    told = dict.fromkeys(
        each for each, *_span in _telling(actor, _wordings(fact, instead), parts, instead)
    )
    compare = cache(partial(tellings.compare, fact.content))
    twins = [each.content for each in told if compare(each.content) == Telling.SAME]
    # What the network misses in one wording, it often sees in another.
    told |= {each: None for each, *_span in _telling(actor, twins, parts, instead)}
    fixed = (
        set(guard.protected(others.filter(id__in=[e.id for e in told]))) if actor.by_model else ()
    )
    for other in (each for each in told if each not in fixed):
        plain = other.form == Form.STATEMENT and not other.consequential
        same = other.digest == fact.digest or compare(other.content) == Telling.SAME
        # Two keys are two matters to the application, however alike their words.
        apart = len({fact.key, other.key} - {""}) > 1
        probably = tellings.chance(fact.content, other.content) >= tellings.TELLS
        if plain and same and not apart:
            yield other, Telling.SAME
        elif fact.state in HELD and other.state in HELD and other.asks and probably:
            yield other, Telling.SAME  # or an opt-in would keep what they have said no to
        elif apart and not (same and is_their_choice(actor)):
            continue
        elif person and other.state not in HELD:  # shared memory has nobody to ask
            yield other, Telling.TELLS


def _sentences(actor: Actor, fact: Memory, found: Sayings, instead: str) -> Iterator[Sentence]:
    others = [each for each, like in (found.same | found.alike).items() if like is fact]
    made = {each.id: each for each in (fact, *others)}
    links = Lineage.objects.filter(lineage.CAME_FROM, memory__in=made)
    links = links.filter(source__version=F("memory__revision__number")) if instead else links
    sources = defaultdict(list)
    for root, id, quote in links.values_list("input_message__root", "memory", "source__quote"):
        sources[root].append((made[id], quote))

    messages = _messages(fact, list(sources))
    twins = [each.content for each in others if each in found.same]
    texts = {each: each.with_arguments for each in messages}
    parts = {(m, *at): texts[m][slice(*at)] for m in texts for at in sentences.spans(texts[m])}
    told = defaultdict(list)
    for message, *span in _telling(actor, [*_wordings(fact, instead), *twins], parts, instead):
        told[message].append(tuple(span))
    for message in messages:
        theirs, spans = sources[message.root], set(told[message])
        # What a memory came from says it, whatever the network makes of the words.
        for quote in (quote for memory, quote in theirs if memory not in found.alike):
            whole = [(0, len(message.content))]
            spans.update(sentences.around(message.content, quote) or told[message] or whole)
        of = list(dict.fromkeys([fact, *(memory for memory, _quote in theirs)]))
        yield from (Sentence(message, a, b, of, bool(theirs)) for a, b in sorted(spans))


def _messages(fact: Memory, source_roots: list[uuid.UUID]) -> list[Message]:
    """Return the messages that may give it away, oldest first, and each without its copies."""
    person = fact.scope.subject_id
    said = Message.objects.filter(subject=person, thread__hidden_at=None)
    said = said.filter(role__in=[Role.USER, Role.ASSISTANT, Role.TOOL])
    calling = When(role=Role.ASSISTANT, item__isnull=False, then=Cast("item", TextField()))
    said = said.alias(words=Case(calling, default="content", output_field=TextField()))
    sources = list(said.filter(root__in=source_roots))
    # The reply is the likeliest echo, and may have neither its words nor a vector yet.
    replies = (Q(thread=each.thread_id, position=each.position + 1) for each in sources[:NEAREST])
    own = fact.embedding.first()
    vectors = MessageEmbedding.objects.filter(model__in=[own.model] if own else [])
    near = _candidates(fact, said, "words", vectors.filter(message=OuterRef("pk")))
    if own:
        closest = vectors.filter(subject=person).order_by(CosineDistance("vector", own.vector))
        near += closest.values_list("message", flat=True)[:NEAREST]
    rows = [*sources, *said.filter(reduce(operator.or_, replies, Q(id__in=near)))]
    by_root = {each.root: each for each in sorted(rows, key=lambda each: each.searchable)}
    return sorted(by_root.values(), key=lambda each: (each.at, each.position, each.id))


def _candidates(fact: Memory, rows: QuerySet[Any], text: str, vectors: QuerySet[Any]) -> list[Any]:
    """Return the ids of the rows with most of its key words, and of the latest with no vector.

    `vectors` are those of one row that could be compared with its own.
    """
    stems = [word[:STEM] for word in tellings.key_words(fact.content)] or [fact.content]
    held = (Case(When(**{f"{text}__icontains": each}, then=1), default=0) for each in stems)
    matching = rows.alias(held=reduce(operator.add, held)).filter(held__gte=(len(stems) + 1) // 2)
    found = matching.order_by("-held", "-created_at").values_list("id", flat=True)[:MATCHING]
    latest = rows.order_by("-created_at").values_list("id", Exists(vectors))[:LATEST]
    return [*found, *[id for id, has_vector in latest if not has_vector][:NEAREST]]


def _telling(actor: Actor, wordings: list[str], parts: dict[Any, str], instead: str) -> list[Any]:
    """Return the keys of the sentences that give the fact away, and not its correction."""
    # An agent that tidies its own notes is not the person asking to be forgotten.
    least = tellings.MAY_TELL if is_their_choice(actor) else tellings.TELLS
    told: set[str] = set()
    for fact in wordings[:MOST_WORDINGS]:
        overlaps = {each: tellings.overlap(fact, each) for each in set(parts.values()) - told}
        near = sorted(overlaps, key=lambda each: (-overlaps[each], each))
        told |= {each for each in near[COMPARED:] if terms(fact).keys() <= terms(each).keys()}
        background.encode(near[:COMPARED])
        for sentence in near[:COMPARED]:
            if (chance := tellings.chance(fact, sentence)) >= least:
                told |= (
                    set() if instead and tellings.chance(instead, sentence) > chance else {sentence}
                )
    return [key for key, sentence in parts.items() if sentence in told]
