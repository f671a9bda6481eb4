"""A write over an existing memory or document. Call these under the scope's lock."""

from django.db.models import QuerySet

from memoryconsole.gate.vocabulary import Outcome, Reason, Trust
from memoryconsole.lib.errors import Invalid, StaleVersion
from memoryconsole.memories import flags, guard, index, transitions, visibility
from memoryconsole.memories.models import Form, Memory, Status
from memoryconsole.memories.write.candidates import Written
from memoryconsole.memories.write.draft import Draft
from memoryconsole.search.embedder import Vector
from memoryconsole.tenants.models import Scope

CURRENT = (Status.ACTIVE, Status.PAUSED)


def occupants(scope: Scope) -> QuerySet[Memory]:
    """Return the scope's documents, in use or not, since each holds its path."""
    found = scope.memories.filter(form=Form.DOCUMENT, hidden_at=None)
    return visibility.with_status(found.select_related("revision"))


def check_path(draft: Draft, scope: Scope) -> Reason | None:
    """Find the document that the write would replace, and hold the write if it may not."""
    candidate = draft.candidate
    draft.document = old = occupants(scope).filter(path=candidate.path).first()
    version = old.version if old and old.status in CURRENT else 0
    if candidate.expected_version not in (None, version):
        raise StaleVersion(f"This document is now at version {version}.")
    if old is None:
        return None
    if old.is_json != candidate.is_json:
        form = "JSON" if old.is_json else "text"
        raise Invalid(f"The document at this path is {form}. Delete it first.", field="path")
    if old.state == Status.ACTIVE:
        guard.require_editable(draft.actor, old)
    if _is_unchanged(draft, old) or not version:
        return None
    if candidate.observed_at and draft.observed_at < old.observed_at:
        return Reason.NEWER_DOCUMENT
    # A statement would be kept beside the other, as a conflict. A path has room for one.
    if draft.trust < old.trust and not draft.held:
        own = old.trust == Trust.OWN and draft.trust > Trust.UNTRUSTED
        draft.outcome = Outcome.PROPOSED if own else Outcome.QUARANTINED
        draft.grounds = [Reason.REPLACES_OWN if own else Reason.REPLACES_TRUSTED]
    return None


def _is_unchanged(draft: Draft, old: Memory) -> bool:
    new = (draft.candidate.content, draft.candidate.metadata)
    return old.status in CURRENT and new == (old.content, old.revision.metadata)


def apply(draft: Draft, old: Memory, vector: Vector | None) -> Written:
    candidate, unchanged = draft.candidate, _is_unchanged(draft, old)
    same_search = old.searchable == candidate.searchable
    if not draft.held and (draft.trust >= old.trust or old.status not in CURRENT):
        _take_settings(draft, old)
    if unchanged and (draft.trust <= old.trust or draft.held):
        if not same_search:
            index.replace(old, vector)
        return Written(Outcome.DUPLICATE, [*draft.removed, Reason.UNCHANGED], old.id)
    if draft.held:
        twins = old.revisions.filter(review=draft.outcome.value, content=candidate.content)
        if any(each.waiting and each.metadata == candidate.metadata for each in twins):
            return Written(draft.outcome, [*draft.reasons, Reason.ALREADY_KNOWN], old.id)
        if old.status not in CURRENT:
            _take_settings(draft, old)
    return revise(draft, old, vector, in_use=old.status in CURRENT)


def _take_settings(draft: Draft, old: Memory) -> None:
    """Apply the write's settings. An expiry from the person or policy stays, if it names none."""
    candidate, changes = draft.candidate, draft.document_settings
    if candidate.expires_at or candidate.lifetime or old.lifetime or old.status not in CURRENT:
        changes["expires_at"] = draft.dates()[0]
    for name, value in changes.items():
        setattr(old, name, value)
    old.save(update_fields=list(changes))


def revise(
    draft: Draft,
    memory: Memory,
    vector: Vector | None,
    *,
    in_use: bool,
    restored_from: int | None = None,
) -> Written:
    """Add the draft as the next version. If it is held, text that is in use stays so."""
    revision = draft.add_revision(memory, restored_from)
    if not draft.held:
        outcome, reasons = transitions.go_live(draft.actor, memory, revision, draft.trust, vector)
        if draft.paused_with and flags.pause(draft.actor, [memory], following=draft.paused_with):
            reasons.append(Reason.LIKE_PAUSED)
        return Written(outcome, [*draft.reasons, *reasons], memory.id)
    if not in_use and (memory.path or draft.trust >= memory.trust):
        transitions.show_held(memory, revision, draft.trust)
    return Written(draft.outcome, draft.reasons, memory.id)
