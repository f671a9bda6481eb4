"""The officer's follow-up on mentions: what to remove after an erasure, or release in an export."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.catalogue.registry import tables
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.lib.errors import Invalid, WrongState, one
from memoryconsole.memories.models import Revision
from memoryconsole.privacy import exports, mentions, names, receipts, released, timeline
from memoryconsole.privacy.models import Erasure, Finding, PrivacySettings, Step
from memoryconsole.privacy.names import Names
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Role, Subject

Decision = Finding.Decision
PLACES = {
    "memories_revision": gettext_lazy("A version of a memory"),
    "memories_source": gettext_lazy("A memory’s source"),
    "memories_memory": gettext_lazy("A memory’s key"),
    "memories_rule": gettext_lazy("A reviewer’s rule"),
    "threads_message": gettext_lazy("A message"),
    "threads_thread": gettext_lazy("A conversation’s state"),
    "threads_summaryline": gettext_lazy("A line of a summary"),
    "reviews_evidence": gettext_lazy("A test run"),
    "privacy_particulars": gettext_lazy("What a requester wrote"),
    "privacy_note": gettext_lazy("A note on a request"),
    "privacy_erasure": gettext_lazy("An erasure’s reference"),
    "tenants_invitation": gettext_lazy("An invitation"),
    "tenants_hold": gettext_lazy("A legal hold’s reference"),
    "tenants_statedreason": gettext_lazy("A reason that staff stated"),
    "reviews_comment": gettext_lazy("A reviewer’s comment"),
    "reviews_operation": gettext_lazy("An incident"),
    "evaluation_case": gettext_lazy("An evaluation case"),
    "transfer_import": gettext_lazy("The name of an imported file"),
    "transfer_row": gettext_lazy("A row of an upload"),
    "recall_agentaction": gettext_lazy("A reported action"),
}


@dataclass(frozen=True)
class Shown:
    """A finding, with its row and the names in it as they are now."""

    finding: Finding
    # None if it has been deleted, or is being erased.
    row: Any
    spans: mentions.Spans

    @property
    def place(self) -> StrOrPromise:
        if not isinstance(self.row, Revision):
            return PLACES.get(self.finding.store, "")
        live = self.row.memory.revision_id == self.row.id
        return _("A memory") if live else _("An old version of a memory")

    @property
    def texts(self) -> dict[str, list[tuple[str, bool]]]:
        """By column, the text in runs, each with whether it is a name."""
        return {
            name: _runs(mentions.as_text(getattr(self.row, name)), at)
            for name, at in self.spans.items()
        }

    @property
    def plain(self) -> str:
        return "\n".join("".join(text for text, _hit in runs) for runs in self.texts.values())

    @property
    def takes_memory(self) -> bool:
        """Whether removing it would delete a memory that is current."""
        live = isinstance(self.row, Revision) and self.row.memory.revision_id == self.row.id
        return live and "content" in self.spans

    @property
    def seen(self) -> int:
        """A value that changes if a decision would now mean something else."""
        return getattr(self.row, "mark", 0) if self.finding.export_id else int(self.takes_memory)

    @property
    def owner(self) -> Subject | None:
        id = mentions.owner_of(tables[self.finding.store], self.finding.object_id)
        return Subject.objects.filter(id__in=[id], fenced_at=None).first()


def waiting() -> QuerySet[Finding]:
    return Finding.objects.filter(decision="").order_by("store", "id")


def show(actor: Actor, findings: Iterable[Finding]) -> list[Shown]:
    actor.require_role(Role.PRIVACY_OFFICER)
    shown = [as_now(each) for each in findings]
    for each in shown:
        id = each.finding.object_id
        owner_id = mentions.owner_of(tables[each.finding.store], id)
        trail.record(actor, Action.MENTIONS_READ, [id], subject_id=owner_id)
    return shown


def as_now(finding: Finding) -> Shown:
    table, export, erasure = tables[finding.store], finding.export, finding.erasure
    rows = (
        released.originals(table, exported=export.subject_id) if export else mentions.shown(table)
    )
    if (row := rows.filter(pk=finding.object_id).first()) is None:
        return Shown(finding, None, {})
    if export:
        columns: mentions.Spans = {name: [] for name in finding.spans or ["content"]}
        return Shown(finding, row, columns | mentions.found_in(row, names.of(export.subject)))
    assert erasure
    # A link has no name to look for, and an earlier release kept only positions.
    if not (finding.spans and erasure.names):
        return Shown(finding, row, finding.spans or {"content": []})
    return _in_live_version(finding, row, erasure.names) or Shown(
        finding, row, mentions.found_in(row, erasure.names)
    )


def _in_live_version(finding: Finding, row: Any, known: Names) -> Shown | None:
    """Return the memory's current text, if it has been edited since and still has the name."""
    live = row.memory.revision if isinstance(row, Revision) else None
    if live is None or Finding.objects.filter(erasure=finding.erasure, object_id=live.id).exists():
        return None
    spans = mentions.found_in(live, known)
    return Shown(finding, live, spans) if "content" in spans else None


def _runs(text: str, spans: list[list[int]]) -> list[tuple[str, bool]]:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return [(text[edges[i] : edges[i + 1]], bool(i % 2)) for i in range(len(edges) - 1)]


def _lock(actor: Actor, finding_id: uuid.UUID) -> Finding:
    actor.require_role(Role.PRIVACY_OFFICER)
    return one(Finding.objects.select_for_update(), id=finding_id)


@transaction.atomic
def save_draft(actor: Actor, finding_id: uuid.UUID, text: str, seen: int | None) -> None:
    """Keep a redaction that the officer has typed, and has yet to release."""
    actor.require_role(Role.PRIVACY_OFFICER)
    for finding in waiting().filter(id=finding_id, erasure=None).select_for_update():
        now = as_now(finding)
        if now.row and seen == now.seen:
            finding.released, finding.mark = "" if text == now.plain else text, seen
            finding.save()


@transaction.atomic
def decide(
    actor: Actor, finding_id: uuid.UUID, decision: str, *, text: str = "", seen: int | None = None
) -> Finding:
    """Decide on a finding. To release one, give the redacted `text`. `seen` is `Shown.seen`."""
    finding = _lock(actor, finding_id)
    if finding.decision:
        raise WrongState(_("This has already been decided. Nothing was changed."))
    open_to_it = [Decision.REMOVED] if finding.erasure else [Decision.RELEASED, Decision.WITHHELD]
    if decision not in (*open_to_it, Decision.NOT_THEM):
        raise Invalid(_("That is not one of the choices."))
    if decision == Decision.RELEASED:
        if not text.strip():
            raise Invalid(_("Give the text to release, or withhold it."))
        if (now := as_now(finding)).row is None or seen not in (None, now.seen):
            raise WrongState(_("This has changed since you opened it. Nothing was released."))
        finding.mark = now.seen
    elif decision == Decision.REMOVED:
        decision = _remove(actor, finding, seen)
    finding.decision, finding.released = decision, text if decision == Decision.RELEASED else ""
    finding.decided_at, finding.decided_by = timezone.now(), actor.member
    finding.save()
    _note(actor, finding, decision)
    return finding


def _remove(actor: Actor, finding: Finding, seen: int | None) -> Decision:
    """Find the name again, remove it, and check that it has gone."""
    assert finding.erasure
    table, known = tables[finding.store], finding.erasure.names
    owner = mentions.owner_of(table, finding.object_id)
    if (row := mentions.lock(table, finding.object_id)) is None:
        return Decision.REMOVED
    now = as_now(finding)
    if now.row is None:  # hidden, and perhaps under a hold
        now = Shown(finding, row, mentions.found_in(row, known) if known else finding.spans)
    if seen is not None and now.seen > seen:
        raise WrongState(_("This has changed since you opened it. Nothing was removed."))
    if now.spans:
        mentions.remove(actor, now.row, now.spans)
        by_name = known if finding.spans else None
        removed = {"store": table.name, "object_id": now.row.pk, "spans": now.spans}
        entries.record(Change.MENTION_REMOVED, **removed, names=by_name)
    if known:
        left = mentions.shown(table).filter(pk=finding.object_id).first()
        if left and mentions.found_in(left, known):
            raise WrongState(_("The name could not be removed from this. Nothing was changed."))
        mentions.record_since(finding, owner)
    return Decision.REMOVED if now.spans else Decision.GONE


def undoable(findings: QuerySet[Finding]) -> QuerySet[Finding]:
    """Return the decisions that have not reached the person, and have deleted nothing."""
    answered = Q(export__request__closed_at__isnull=False)
    unsent = Q(~answered, export__isnull=False, delivered=False) & ~Q(decision="")
    return findings.filter(unsent | Q(decision=Decision.NOT_THEM, erasure__names__isnull=False))


@transaction.atomic
def undo(actor: Actor, finding_id: uuid.UUID) -> None:
    """Have a finding wait again. What was redacted stays as a draft."""
    finding = _lock(actor, finding_id)
    if not undoable(Finding.objects.filter(id=finding.id)).exists():
        raise WrongState(_("This can no longer be undone. Nothing was changed."))
    finding.decision, finding.decided_at, finding.decided_by = "", None, None
    finding.save()
    if request := (finding.export or finding.erasure or Erasure()).request:
        timeline.add(actor, request, Step.Type.DECISION_UNDONE)
    _note(actor, finding, "undone")


def _note(actor: Actor, finding: Finding, outcome: str) -> None:
    trail.record(actor, Action.MENTION_DECIDED, [finding, finding.object_id], outcome=outcome)
    whole = finding.export or finding.erasure
    assert whole
    if finding.export:
        mentions.record_edits(finding.export)
    # Not those that were released with no officer.
    asked = whole.findings.filter(Q(decision="") | Q(decided_at__isnull=False))
    counts = dict(asked.values_list("decision").annotate(Count("id")))
    if whole.request and "" not in counts:
        timeline.add(actor, whole.request, Step.Type.MENTIONS_DECIDED, **counts)
    if finding.export:
        exports.note_decision(actor, finding.export)
    else:
        note_on_receipt(whole.id, removed=outcome == Decision.REMOVED)


def note_on_receipt(erasure_id: uuid.UUID, *, removed: bool) -> None:
    erasure = Erasure.objects.select_for_update(no_key=True).get(id=erasure_id)
    if not erasure.findings.filter(decision="").exists():
        erasure.names = None
        timeline.wake_erasure(erasure.subject_id)
    finished = erasure.state in (Erasure.State.DONE, Erasure.State.HELD)
    if finished and removed:
        receipts.note_deletion(erasure, PrivacySettings.current())
    elif finished:
        receipts.issue(erasure)
    erasure.save()
