"""The officer's follow-up on mentions: what to remove after an erasure, or release in an export."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.catalogue.registry import tables
from memoryconsole.lib.errors import Invalid, WrongState, one
from memoryconsole.memories.models import Revision
from memoryconsole.privacy import exports, mentions, receipts, released
from memoryconsole.privacy.models import Erasure, Finding, PrivacySettings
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
    "transfer_row": gettext_lazy("A row of an upload"),
    "recall_agentaction": gettext_lazy("A reported action"),
}


@dataclass(frozen=True)
class Shown:
    finding: Finding
    # By column, the text in runs, each with whether it matched. Empty if the row has since gone.
    texts: dict[str, list[tuple[str, bool]]]
    owner: Subject | None
    # Removing it would delete a memory that is current, and not only words or an old version.
    takes_memory: bool
    # For an export: the row's mark as it is shown, to give back to `decide`.
    mark: int | None

    @property
    def place(self) -> StrOrPromise:
        return PLACES.get(self.finding.store, "")

    @property
    def plain(self) -> str:
        return "\n".join("".join(text for text, _hit in runs) for runs in self.texts.values())


def waiting() -> QuerySet[Finding]:
    return Finding.objects.filter(decision="").order_by("store", "id")


def show(actor: Actor, findings: Iterable[Finding]) -> list[Shown]:
    actor.require_role(Role.PRIVACY_OFFICER)
    shown = []
    for finding in findings:
        table = tables[finding.store]
        row = _row(finding)
        spans = (finding.spans or {"content": []}) if row else {}
        texts = {
            name: _runs(mentions.as_text(getattr(row, name)), at) for name, at in spans.items()
        }
        owner_id = mentions.owner_of(table, finding.object_id)
        trail.record(actor, Action.MENTIONS_READ, [finding.object_id], subject_id=owner_id)
        live = isinstance(row, Revision) and row.memory.revision_id == row.id
        owner = Subject.objects.filter(id__in=[owner_id], fenced_at=None).first()
        takes_memory, mark = live and "content" in spans, getattr(row, "mark", None)
        shown.append(Shown(finding, texts, owner, takes_memory, mark))
    return shown


def _row(finding: Finding) -> Any:
    table, export = tables[finding.store], finding.export
    rows = (
        released.originals(table, exported=export.subject_id) if export else mentions.shown(table)
    )
    return rows.filter(pk=finding.object_id).first()


def _runs(text: str, spans: list[list[int]]) -> list[tuple[str, bool]]:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return [(text[edges[i] : edges[i + 1]], bool(i % 2)) for i in range(len(edges) - 1)]


@transaction.atomic
def decide(
    actor: Actor, finding_id: uuid.UUID, decision: str, *, text: str = "", seen: int | None = None
) -> Finding:
    """Decide on a finding. To release one, give the redacted `text` and the mark `seen`."""
    actor.require_role(Role.PRIVACY_OFFICER)
    finding = one(Finding.objects.select_for_update(), id=finding_id)
    if finding.decision:
        raise WrongState(_("This has already been decided. Nothing was changed."))
    open_to_it = [Decision.REMOVED] if finding.erasure else [Decision.RELEASED, Decision.WITHHELD]
    if decision not in (*open_to_it, Decision.NOT_THEM):
        raise Invalid(_("That is not one of the choices."))
    if decision == Decision.RELEASED:
        if not text.strip():
            raise Invalid(_("Give the text to release, or withhold it."))
        if (row := _row(finding)) is None or seen not in (None, row.mark):
            raise WrongState(_("This has changed since you opened it. Nothing was released."))
        finding.mark = row.mark
    finding.decision, finding.released = decision, text if decision == Decision.RELEASED else ""
    finding.save()
    if decision == Decision.REMOVED:
        mentions.remove(actor, finding.store, finding.object_id, finding.spans)
    trail.record(actor, Action.MENTION_DECIDED, [finding, finding.object_id], outcome=decision)
    if finding.erasure_id:
        note_on_receipt(finding.erasure_id, removed=decision == Decision.REMOVED)
    elif finding.export:
        exports.note_decision(actor, finding.export)
    return finding


def note_on_receipt(erasure_id: uuid.UUID, *, removed: bool) -> None:
    erasure = Erasure.objects.select_for_update(no_key=True).get(id=erasure_id)
    if erasure.state not in (Erasure.State.DONE, Erasure.State.HELD):
        return
    if removed:
        receipts.note_deletion(erasure, PrivacySettings.current())
    else:
        receipts.issue(erasure)
    erasure.save()
