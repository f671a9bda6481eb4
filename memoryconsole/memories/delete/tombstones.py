"""Keeps what was deleted or corrected from coming back, without keeping the text."""

import hashlib
import unicodedata
import uuid
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain, combinations

from django.db import transaction

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.memories.delete import block_words
from memoryconsole.memories.models import Form, Memory, Revision, Tombstone
from memoryconsole.tenants import ids, scopes, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Scope, Subject
from memoryconsole.tenants.tokens import tenant_digest
from memoryconsole.text import classifier, encoder, sentences, tellings
from memoryconsole.text.blanks import Cause
from memoryconsole.text.tellings import Telling
from memoryconsole.threads import withholding

# A block is known by up to this many words together, among a sentence's longest.
KEY_WORDS, MOST_STEMS = 3, 20
LIKELY_THEME = 0.1


def text_digest(text: str) -> str:
    """Return a digest that ignores case, spacing and a final full stop.

    Never change it: tombstones, reviewers' rules and imports keep it when the text is gone.
    """
    plain = " ".join(unicodedata.normalize("NFC", text).casefold().split()).removesuffix(".")
    return hashlib.sha256(plain.encode()).hexdigest()


def _keyed(owner: uuid.UUID, value: str) -> str:
    return tenant_digest(f"tombstone:{ids.lasting(owner)}", value)


def _owner(scope: Scope) -> uuid.UUID:
    """Return the salt: the subject if there is one, so that a digest covers all their scopes."""
    return scope.subject_id or scope.id


def _digests(scope: Scope, values: Iterable[str]) -> list[str]:
    owners = scope.subject.all_ids if scope.subject else [scope.id]
    return [_keyed(owner, value) for value in values for owner in owners]


def rule_digest(digest: str) -> str:
    return tenant_digest("rule", digest)


def _forms(text: str, key: str, *, wide: bool) -> Iterator[str]:
    """Yield the text's digest and, if `wide`, its words in any order and its key."""
    yield text_digest(text)
    if wide and (words := block_words.of(text)):
        yield "words:" + " ".join(words)
    if wide and key:
        yield f"key:{key}"


def make(memory: Memory, texts: Sequence[str], *, blocks: bool = False) -> list[Tombstone]:
    forms = {form for text in texts for form in _forms(text, memory.key, wide=blocks)}
    if blocks and memory.form == Form.STATEMENT and encoder.is_fetched():
        forms |= {form for text in texts for form in _key_word_forms(text)}
    return [of_form(memory.scope, memory.id, form, blocks=blocks) for form in forms]


def of_form(scope: Scope, memory_id: uuid.UUID, form: str, *, blocks: bool = False) -> Tombstone:
    digest = _keyed(_owner(scope), form)
    return Tombstone(scope=scope, memory_id=memory_id, digest=digest, blocks=blocks)


def among(scope: Scope, forms: Iterable[str]) -> set[str]:
    """Return those of the forms that have a tombstone."""
    wanted = {digest: form for form in forms for digest in _digests(scope, [form])}
    found = Tombstone.objects.load("m.digest = ANY(%(digests)s)", {"digests": list(wanted)})
    return {wanted[each.digest] for each in found}


def _key_word_forms(text: str) -> Iterator[str]:
    """Yield the few words that a rewording keeps: alone, and with each likely theme."""
    stems = (max(block_words.of(word), key=len, default="") for word in tellings.key_words(text))
    if words := " ".join(sorted([*filter(None, dict.fromkeys(stems))][:KEY_WORDS])):
        yield f"keys:{words}"
        themes = classifier.read(text).themes
        yield from (f"keys:{each}:{words}" for each in themes if themes[each] >= LIKELY_THEME)


def by_key_words(person: Subject, text: str, blocks: Container[str]) -> tuple[str, Telling] | None:
    """Return the block whose key words a sentence has, and whether it has little else."""
    if not encoder.is_at_hand():
        return None

    def blocked(form: str) -> str | None:
        return next((e for e in _digests(Scope(subject=person), [form]) if e in blocks), None)

    all_stems = block_words.of(text)
    for start, end in sentences.spans(text):
        stems = sorted(sorted(block_words.of(text[start:end]), key=len)[-MOST_STEMS:])
        for keys in chain(*(combinations(stems, n) for n in range(KEY_WORDS, 0, -1))):
            words = " ".join(keys)
            if blocked(f"keys:{words}"):
                theme = classifier.read(text[start:end]).theme
                if digest := blocked(f"keys:{theme}:{words}"):
                    return digest, Telling.SAME if len(all_stems) <= len(
                        keys
                    ) + 1 else Telling.TELLS
    return None


def bury(memories: Sequence[Memory], *, blocked: Container[uuid.UUID] = ()) -> None:
    """Leave a tombstone for every text that these memories have held."""
    texts = defaultdict(list)
    revisions = Revision.objects.filter(memory__in=memories)
    for memory_id, text in revisions.values_list("memory", "content"):
        texts[memory_id].append(text)
    Tombstone.objects.bulk_create(
        tombstone
        for memory in memories
        for tombstone in make(memory, texts[memory.id], blocks=memory.id in blocked)
    )


def matching_each(texts: Sequence[tuple[Scope, str, str]]) -> list[list[Tombstone]]:
    """Return the tombstones that match each scope, text and key, in one query."""
    wanted = [_digests(scope, _forms(text, key, wide=True)) for scope, text, key in texts]
    found = defaultdict(list)
    values = {"digests": list(chain(*wanted))}
    for tombstone in Tombstone.objects.load("m.digest = ANY(%(digests)s)", values):
        found[tombstone.digest].append(tombstone)
    return [[each for digest in digests for each in found[digest]] for digests in wanted]


def for_thread(scope: Scope, thread_id: uuid.UUID, external_id: str, incognito: bool) -> Tombstone:
    return of_form(scope, thread_id, f"{'incognito' if incognito else 'thread'}:{external_id}")


def thread_was_deleted(scope: Scope, external_id: str) -> bool:
    return bool(among(scope, [f"thread:{external_id}"]))


def was_incognito(subject: Subject, external_id: str) -> bool:
    return bool(among(Scope(subject=subject), [f"incognito:{external_id}"]))


def count_blocks(subject: Subject) -> int:
    blocks = Tombstone.objects.filter(scope__subject=subject, blocks=True)
    return blocks.values("memory_id").distinct().count()


def unblock(subject_id: uuid.UUID) -> None:
    blocks = Tombstone.objects.filter(scope__subject=subject_id, blocks=True)
    lifted = {ids.lasting(id) for id in blocks.values_list("memory_id", flat=True)}
    blocks.update(blocks=False)
    withholding.lift([subject_id], [Cause.REPEATED], lifted)


@transaction.atomic
def lift_blocks(actor: Actor, external_id: str) -> None:
    """Let new statements through again. Old material stays refused."""
    actor.require_person()
    subject = scopes.lock_subject(subjects.named_subject(actor, external_id))
    unblock(subject.id)
    entries.record(Change.BLOCKS_LIFTED, subject=subject.id, lifts=True)
    trail.record(actor, Action.BLOCKS_LIFTED, subject_id=subject.id)
