"""The record of background work: what each pass decided, and undoing what it got wrong."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action as Audited
from memoryconsole.gate.vocabulary import Outcome, Reason
from memoryconsole.learning.models import Decision, Pass
from memoryconsole.lib.errors import WrongState, one
from memoryconsole.llm import client
from memoryconsole.memories import controls, visibility
from memoryconsole.memories.models import Memory
from memoryconsole.memories.write import remember
from memoryconsole.memories.write.candidates import Candidate, Written
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import REVIEWERS, Learning, Subject

Action = Decision.Action
BY_OUTCOME = {
    Outcome.STORED: Action.APPENDED,
    Outcome.DUPLICATE: Action.MERGED,
    Outcome.SUPERSEDED: Action.SUPERSEDED,
    Outcome.CONFLICT: Action.FLAGGED,
    Outcome.PROPOSED: Action.HELD,
    Outcome.QUARANTINED: Action.HELD,
    Outcome.REJECTED: Action.REJECTED,
}


def model_for(subject: Subject | None) -> client.Model | None:
    """Return the model, if one is set up, the tenant allows it and the subject is not stopped."""
    model = client.configured()
    allowed = model and Learning.current().uses_model and not (subject and subject.is_stopped)
    return model if allowed else None


class Record:
    """Collects a pass. Nothing is stored until `save`, which needs the subject's lock."""

    def __init__(self, type: Pass.Type, subject: Subject | None, **more: object) -> None:
        self.run = Pass(type=type, subject=subject, **more)
        self.decisions: list[Decision] = []
        self.retry_after: float | None = None
        # A pass also notes a failure when the provider refuses one message, which is no outage.
        self.outage = False

    @contextmanager
    def asking(self, model: client.Model) -> Iterator[None]:
        """Note that the block asks this model. A failure is noted too, and ends the block."""
        self.run.model, self.run.provider = model.name, model.provider
        try:
            yield
        except client.Failure as failure:
            self.run.failure, self.retry_after = failure.cause, failure.retry_after
            self.outage = True

    def note(
        self,
        action: Action,
        memory_id: uuid.UUID | None,
        other_id: uuid.UUID | None = None,
        reasons: Iterable[str] = (),
    ) -> None:
        self.decisions.append(
            Decision(action=action, memory_id=memory_id, other_id=other_id, reasons=list(reasons))
        )

    def remember(
        self, actor: Actor, candidates: Sequence[Candidate], stored: Action = Action.APPENDED
    ) -> list[Written]:
        """Write the candidates, and note what came of each."""
        # They come from what was already accepted, and a refusal would lose them for good.
        results = remember.remember_many(actor, candidates, limited=False)
        for written in results:
            self.note_write(written, stored)
        return results

    def note_write(self, written: Written, stored: Action = Action.APPENDED) -> None:
        action = stored if written.outcome == Outcome.STORED else BY_OUTCOME[written.outcome]
        reasons = [Reason.NOT_ALLOWED] if written.problem else written.reasons
        replaced = Memory.objects.filter(superseded_by__in=[written.memory_id])
        other = replaced.latest("updated_at") if action == Action.SUPERSEDED and replaced else None
        self.note(action, written.memory_id, other.id if other else None, reasons)

    def save(self) -> None:
        if self.decisions or self.run.model:
            self.run.save()
            for decision in self.decisions:
                decision.run = self.run
            Decision.objects.bulk_create(self.decisions)


def visible_to(actor: Actor) -> QuerySet[Pass]:
    actor.require_role(*REVIEWERS)
    runs = (
        Pass.objects.filter(subject__fenced_at=None)
        .select_related("subject")
        .prefetch_related("decisions")
    )
    # Those have pages of their own, and there is one for each case.
    return runs.exclude(type=Pass.Type.EVALUATION).order_by("-created_at")


def inspect(
    actor: Actor, pass_id: uuid.UUID
) -> tuple[Pass, list[tuple[Decision, Memory | None, Memory | None]]]:
    """Return a pass, and each of its decisions with the memories that are still there."""
    run = one(visible_to(actor), id=pass_id)
    decisions = list(run.decisions.all())
    ids = [id for each in decisions for id in (each.memory_id, each.other_id) if id]
    found: dict[uuid.UUID | None, Memory] = visibility.visible_to(actor).in_bulk(ids)
    trail.record(actor, Audited.PASS_READ, [run, *found.values()], subject_id=run.subject_id)
    return run, [(each, found.get(each.memory_id), found.get(each.other_id)) for each in decisions]


@transaction.atomic
def undo(actor: Actor, decision_id: uuid.UUID) -> Decision:
    """Bring back what a merge, a promotion or a replacement retired."""
    actor.require_role(*REVIEWERS)
    decision = one(Decision.objects.all(), id=decision_id)
    # Only while that decision is the reason: the person may have settled it since.
    replaced = Memory.objects.filter(superseded_by__in=[decision.memory_id])
    last = replaced.filter(id__in=[decision.other_id]).first()
    if decision.undone_at or decision.action == Action.FLAGGED or not last:
        raise WrongState(_("There is nothing left to undo."))
    # One write can replace several memories, and its decision names only the last.
    others = replaced.filter(updated_at__range=(decision.run.created_at, last.updated_at))
    named = decision.run.decisions.exclude(other_id=None).values("other_id")
    for memory in [last, *others.exclude(id__in=named)]:
        controls.reinstate(actor, memory.id)
    decision.undone_at = timezone.now()
    decision.save(update_fields=["undone_at"])
    return decision
