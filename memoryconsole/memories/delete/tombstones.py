"""Keeps what was deleted or corrected from coming back, without keeping the text."""

import hashlib
import unicodedata
import uuid
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain

from django.db import transaction

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.memories.delete import block_words
from memoryconsole.memories.models import Memory, Revision, Tombstone
from memoryconsole.tenants import ids, scopes, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Scope, Subject
from memoryconsole.tenants.tokens import tenant_digest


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


def _exists(scope: Scope, value: str) -> bool:
    return Tombstone.objects.filter(digest__in=_digests(scope, [value])).exists()


def rule_digest(digest: str) -> str:
    return tenant_digest("rule", digest)


def _forms(text: str, key: str, *, wide: bool) -> Iterator[str]:
    """Yield the text's digest and, if `wide`, its words in any order and its key."""
    yield text_digest(text)
    if wide and (words := block_words.of(text)):
        yield "words:" + " ".join(words)
    if wide and key:
        yield f"key:{key}"


def make(memory: Memory, texts: Iterable[str], *, blocks: bool = False) -> list[Tombstone]:
    forms = {form for text in texts for form in _forms(text, memory.key, wide=blocks)}
    owner = _owner(memory.scope)
    return [
        Tombstone(scope=memory.scope, memory_id=memory.id, digest=_keyed(owner, f), blocks=blocks)
        for f in forms
    ]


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
    digest = _keyed(_owner(scope), f"{'incognito' if incognito else 'thread'}:{external_id}")
    return Tombstone(scope=scope, memory_id=thread_id, digest=digest)


def thread_was_deleted(scope: Scope, external_id: str) -> bool:
    return _exists(scope, f"thread:{external_id}")


def was_incognito(subject: Subject, external_id: str) -> bool:
    return _exists(Scope(subject=subject), f"incognito:{external_id}")


def count_blocks(subject: Subject) -> int:
    blocks = Tombstone.objects.filter(scope__subject=subject, blocks=True)
    return blocks.values("memory_id").distinct().count()


@transaction.atomic
def lift_blocks(actor: Actor, external_id: str) -> None:
    """Let new statements through again. Old material stays refused."""
    actor.require_person()
    subject = scopes.lock_subject(subjects.named_subject(actor, external_id))
    Tombstone.objects.filter(scope__subject=subject, blocks=True).update(blocks=False)
    entries.record(Change.BLOCKS_LIFTED, subject=subject.id, lifts=True)
    trail.record(actor, Action.BLOCKS_LIFTED, subject_id=subject.id)
