"""What has happened to a request."""

import uuid

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.jobs import kinds, queue
from memoryconsole.privacy import clock
from memoryconsole.privacy.models import (
    Erasure,
    Finding,
    Note,
    PrivacySettings,
    Regime,
    Request,
    Step,
)
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.events import EventType, announce

# The steps that are for staff alone. The person's status page shows the others.
INTERNAL = (
    Step.Type.MATCHED,
    Step.Type.ASSIGNED,
    Step.Type.NOTED,
    Step.Type.MENTIONS_DECIDED,
    Step.Type.DECISION_UNDONE,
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
QUESTIONS = (Step.Type.IDENTITY_ASKED, Step.Type.CLARIFICATION_ASKED)
ANSWERS = (Step.Type.REPLIED, Step.Type.CLARIFIED)
CHANGES = {
    "name": _("The name was changed."),
    "email": _("The email address was changed."),
    "link": _("The earlier status link no longer works."),
    "person": _("It had been matched to someone else, so identity must be confirmed again."),
    "email_on_file": _("The email address was that person’s, and was removed."),
    "names": _("They are not a person here, so they are searched for by name."),
}
LABELS = {
    "received_on": _("Received on"),
    "due_on": _("Due on"),
    "regime": _("Law"),
    "right": _("Asks for"),
}
_CODES = dict([*Regime.choices, *Request.Right.choices])


def describe(step: Step) -> list[str]:
    """Return a step's facts as sentences."""
    facts = step.facts
    said = [str(CHANGES[each]) for each in facts.get("changed", ())]
    for name in (each for each in LABELS if each in facts):
        old, new = (_CODES.get(each, each) for each in facts[name])
        said.append(f"{LABELS[name]}: {old} → {new}.")
    said += [
        f"{label}: {facts[code]}." for code, label in Finding.Decision.choices if code in facts
    ]
    said += [f"“{Step.Type(facts['about']).label}”"] if "about" in facts else []
    return said + ([f"({facts['cause']})"] if "cause" in facts else [])


def open_questions(request: Request) -> list[Step]:
    """Return the questions that have been put to the requester since they last answered."""
    asked: list[Step] = []
    for step in request.steps.filter(type__in=[*QUESTIONS, *ANSWERS]).select_related("note"):
        asked = [*asked, step] if step.type in QUESTIONS else []
    needed = (
        each for each in asked if each.type != Step.Type.IDENTITY_ASKED or not request.identity
    )
    return list(needed) if request.is_open else []


def erasure_of(request: Request) -> Erasure | None:
    """Return the erasure that answers it, whoever started that. A mere claimant has none."""
    if request.right != Request.Right.ERASURE or not request.identity or request.has_lapsed:
        return None
    theirs = Erasure.objects.filter(type=Erasure.Type.SUBJECT, subject_id__in=[request.subject_id])
    return theirs.first()


def add(actor: Actor, request: Request, type: Step.Type, text: str = "", **facts: object) -> Step:
    step = Step.objects.create(request=request, type=type, member=actor.member, facts=facts)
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
