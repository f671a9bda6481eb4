"""What a person has paused, denied or blocked, and whether a new text says it again."""

import uuid
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from memoryconsole.lib import sql
from memoryconsole.memories.delete import tombstones
from memoryconsole.memories.models import Memory, Revision
from memoryconsole.tenants.models import Subject
from memoryconsole.text import encoder, tellings
from memoryconsole.text.tellings import Telling

# A text is compared with this many of each sort: those with which it shares the most.
COMPARED = 6
MOST_SUSPECTS = 200
_RULINGS = """
    WITH theirs AS (SELECT ARRAY(SELECT id FROM tenants_scope WHERE subject_id = %(subject)s) ids)
    SELECT CASE WHEN r.denied_at IS NULL THEN 'paused' ELSE 'denied' END,
           CASE WHEN r.denied_at IS NULL THEN coalesce(m.paused_with, m.id) ELSE m.id END,
           r.content, r.id, r.denied_at,
           CASE WHEN m.state = 'active' AND m.key <> '' THEN m.scope_id || m.key END
    FROM memories_memory m JOIN memories_revision r ON r.memory_id = m.id
    WHERE m.scope_id = ANY((SELECT ids FROM theirs)::uuid[])
      AND (m.paused_at IS NOT NULL OR m.has_denials) AND m.hidden_at IS NULL
      AND m.form = 'statement' AND m.kind <> 'procedure'
      AND (r.denied_at IS NOT NULL OR r.id = m.revision_id AND m.paused_at IS NOT NULL
           AND m.asks = '' AND m.state <> 'rejected')
    UNION ALL
    SELECT 'blocked', memory_id, digest, NULL, NULL, NULL FROM memories_tombstone
    WHERE scope_id = ANY((SELECT ids FROM theirs)::uuid[]) AND blocks"""


class Ruling(NamedTuple):
    memory_id: uuid.UUID
    # For a block, a digest.
    text: str
    revision_id: uuid.UUID
    denied_at: datetime
    # Its scope's id and its key, while it holds one.
    keyed: str | None
    # How plainly the new text says it.
    telling: Telling = Telling.SAME


class Rulings:
    def __init__(self, person: Subject) -> None:
        self.person = person
        self._found: dict[str, list[Ruling]] = {"paused": [], "denied": [], "blocked": []}
        for sort, *row in sql.run(_RULINGS, {"subject": person.id}):
            self._found[sort].append(Ruling(*row))

    def __bool__(self) -> bool:
        return any(self._found.values())

    def suspects(self, sentences: Iterable[str]) -> set[str]:
        """Return those to compare by meaning: all of a few, and else the likeliest by words."""
        texts = [each.text for sort in ("paused", "denied") for each in self._found[sort]]
        if len(distinct := set(sentences)) <= MOST_SUSPECTS:
            return distinct
        shared = {s: max((tellings.overlap(t, s) for t in texts), default=0) for s in distinct}
        likeliest = sorted(distinct, key=lambda each: (-shared[each], each))[:MOST_SUSPECTS]
        return {*likeliest, *(each for each in distinct if shared[each] >= tellings.ALL_WORDS)}

    def against(self, text: str, *, theirs: bool = False) -> Ruling | None:
        """Return any ruling that the text goes against. The person may undo their own denial."""
        denied = () if theirs else self.denying(text)
        return self.pausing(text) or self.blocking(text) or next(iter(denied), None)

    def pausing(self, text: str, keyed: str = "") -> Ruling | None:
        """Return a paused memory that the text gives away, or whose scope and key it has."""
        same_key = (each for each in self._found["paused"] if each.keyed == keyed)
        return next(same_key, None) or next(iter(_told(self._found["paused"], text)), None)

    def denying(self, text: str) -> list[Ruling]:
        """Return what they have called wrong and the text says again, the plainest first."""
        return _told(self._found["denied"], text)

    def blocking(self, text: str) -> Ruling | None:
        """Return a block whose key words the text has."""
        blocks = {each.text: each for each in self._found["blocked"]}
        found = tombstones.by_key_words(self.person, text, blocks) if blocks else None
        return found and blocks[found[0]]._replace(telling=found[1])


def _told(rulings: list[Ruling], text: str) -> list[Ruling]:
    if not encoder.is_at_hand():
        return []
    if len(rulings) > COMPARED:
        rulings = sorted(rulings, key=lambda each: tellings.overlap(each.text, text))[-COMPARED:]
    compared = (each._replace(telling=tellings.compare(each.text, text)) for each in rulings)
    return sorted((each for each in compared if each.telling), key=lambda each: -each.telling)


def deny(revisions: QuerySet[Revision]) -> None:
    """Record that the person called these texts wrong, so that no assistant brings them back."""
    revisions.update(denied_at=timezone.now())
    Memory.objects.filter(revisions__in=revisions).update(has_denials=True)
