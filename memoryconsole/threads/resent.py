"""Knows the messages of a deleted conversation when an application sends them again."""

from collections.abc import Iterator, Sequence
from datetime import UTC

from memoryconsole.memories.delete import tombstones
from memoryconsole.memories.models import Tombstone
from memoryconsole.tenants.models import Scope
from memoryconsole.threads import attachments
from memoryconsole.threads.models import Message, Role, Thread


def _forms(message: Message, thread_id: str) -> tuple[str, str, str]:
    """Return it as sent with its time, and as sent without: after a person's or a key's delete."""
    said = f"{message.role}:{tombstones.text_digest(message.content)}"
    # Or every photo that has no words would be taken for the one that was deleted.
    said += "".join(sorted(attachments.marks(message.item)))
    at = message.at.astimezone(UTC).isoformat()
    return f"at:{at}:{said}", f"deleted:{thread_id}:{said}", f"cleared:{thread_id}:{said}"


def bury(scope: Scope, thread: Thread, *, by_person: bool) -> Iterator[Tombstone]:
    for message in thread.messages.only("thread", "role", "content", "item", "at").iterator():
        dated, deleted, cleared = _forms(message, thread.external_id)
        for form in (dated, deleted if by_person else cleared):
            yield tombstones.of_form(scope, thread.id, f"message:{form}")


def sort(thread: Thread, rows: Sequence[Message], *, live: bool) -> tuple[set[int], set[int]]:
    """Return the indexes of rows that are not to be stored, and of those that are not to be used.

    An undated one may be new: a program clears a thread to rewrite it, and people repeat
    themselves. The `live` turn is always stored, since the model is about to answer it.
    """
    forms = [[f"message:{each}" for each in _forms(row, thread.external_id)] for row in rows]
    known = tombstones.among(Scope(subject=thread.subject), (f for each in forms for f in each))
    dropped, unused = set(), set()
    for at, (dated, deleted, cleared) in enumerate(forms):
        lone = len(rows) == 1 and rows[0].role == Role.USER
        if dated in known or (deleted in known and not lone):
            dropped.add(at)
        elif deleted in known or (cleared in known and not lone):
            unused.add(at)
    # So that what is stored is the end of what was sent.
    first_kept = min({*range(len(rows))} - dropped, default=len(rows) - 1)
    kept = {at for at in dropped if live and at >= first_kept}
    return dropped - kept, unused | kept
