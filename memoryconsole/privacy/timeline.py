"""What has happened to a request."""

import uuid

from django.utils import timezone

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.jobs import kinds, queue
from memoryconsole.privacy import clock
from memoryconsole.privacy.models import Erasure, Note, PrivacySettings, Request, Step
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.events import EventType, announce

# The steps that are for staff alone. The person's status page shows the others.
INTERNAL = (
    Step.Type.MATCHED,
    Step.Type.ASSIGNED,
    Step.Type.NOTED,
    Step.Type.ACKNOWLEDGED,
    Step.Type.EMAIL_SENT,
    Step.Type.EMAIL_FAILED,
)
ANNOUNCED = {
    Step.Type.RECEIVED: EventType.REQUEST_RECEIVED,
    Step.Type.ANSWERED: EventType.REQUEST_CLOSED,
    Step.Type.REFUSED: EventType.REQUEST_CLOSED,
    Step.Type.WITHDRAWN: EventType.REQUEST_CLOSED,
}


def add(actor: Actor, request: Request, type: Step.Type, text: str = "") -> Step:
    step = Step.objects.create(request=request, type=type, member=actor.member)
    if text:
        Note.objects.create(step=step, text=text)
    trail.record(
        actor, Action.REQUEST_CHANGED, [request], subject_id=request.subject_id, outcome=type
    )
    if event := ANNOUNCED.get(type):
        whom, right, state = request.subject_id, request.right, request.state
        announce(actor, event, subject=whom, request=request.id, right=right, state=state)
    return step


def close(actor: Actor, request: Request, state: Request.State, text: str = "") -> Step | None:
    """Close the request and return the closing step, or None if it was closed already."""
    request.was_due_on = clock.read(request, PrivacySettings.current()).due_on
    request.state, request.closed_at = state, timezone.now()
    changes = {name: getattr(request, name) for name in ("state", "closed_at", "was_due_on")}
    if not Request.objects.filter(id=request.id, state=Request.State.OPEN).update(**changes):
        return None
    wake_erasure(request.subject_id)
    return add(actor, request, Step.Type(state.value), text)


def wake_erasure(subject_id: uuid.UUID | None) -> None:
    """Queue the subject's erasure, which may have been waiting for a request or an export."""
    waiting = [Erasure.State.WAITING, Erasure.State.RUNNING]
    theirs = Erasure.objects.filter(type=Erasure.Type.SUBJECT, subject_id=subject_id)
    for erasure in theirs.filter(state__in=waiting):
        queue.enqueue_once(kinds.ERASE, erasure.id)
