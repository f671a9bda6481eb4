"""Keeps what was deleted or corrected from coming back, without keeping the text."""

import hashlib
import unicodedata
import uuid
from collections.abc import Iterable, Iterator

from django.db import transaction
from django.db.models import QuerySet

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.memories.models import Memory, Tombstone
from memoryconsole.search.terms import terms
from memoryconsole.tenants import scopes, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Scope, Subject
from memoryconsole.tenants.tokens import keyed_digest


def text_digest(text: str) -> str:
    """Equal for texts that differ only in case, spacing or a final full stop."""
    plain = " ".join(unicodedata.normalize("NFC", text).casefold().split()).removesuffix(".")
    return hashlib.sha256(plain.encode()).hexdigest()


def _keyed(scope: Scope, value: str) -> str:
    salt = f"tombstone:{scope.subject_id or scope.id}"
    return keyed_digest(salt, value)


def rule_digest(digest: str) -> str:
    return keyed_digest("rule", digest)


def _digests(scope: Scope, text: str, key: str, *, wide: bool) -> Iterator[str]:
    """The text's own digest and, if `wide`, those of its words in any order and of its key."""
    yield _keyed(scope, text_digest(text))
    if wide and (words := terms(text).keys() - {"user", "person"}):
        yield _keyed(scope, "words:" + " ".join(sorted(words)))
    if wide and key:
        yield _keyed(scope, f"key:{key}")


def make(memory: Memory, texts: Iterable[str], *, blocks: bool = False) -> list[Tombstone]:
    digests = {d for text in texts for d in _digests(memory.scope, text, memory.key, wide=blocks)}
    return [
        Tombstone(scope=memory.scope, memory_id=memory.id, digest=digest, blocks=blocks)
        for digest in digests
    ]


def matching(scope: Scope, text: str, key: str = "") -> QuerySet[Tombstone]:
    # The digests are salted with the subject, and so cover all of that person's scopes.
    return Tombstone.objects.filter(digest__in=list(_digests(scope, text, key, wide=True)))


def for_thread(scope: Scope, thread_id: uuid.UUID, external_id: str) -> Tombstone:
    digest = _keyed(scope, f"thread:{external_id}")
    return Tombstone(scope=scope, memory_id=thread_id, digest=digest)


def thread_was_deleted(scope: Scope, external_id: str) -> bool:
    return Tombstone.objects.filter(digest=_keyed(scope, f"thread:{external_id}")).exists()


def count_blocks(subject: Subject) -> int:
    blocks = Tombstone.objects.filter(scope__subject=subject, blocks=True)
    return blocks.values("memory_id").distinct().count()


@transaction.atomic
def lift_blocks(actor: Actor, external_id: str) -> None:
    """Let new statements through again. Old material stays refused."""
    actor.require_person()
    subject = scopes.lock_subject(subjects.named_subject(actor, external_id))
    Tombstone.objects.filter(scope__subject=subject, blocks=True).update(blocks=False)
    trail.record(actor, Action.BLOCKS_LIFTED, subject_id=subject.id)
