"""Carries out what a request asks, once the requester's identity is confirmed."""

import uuid

from django.db import transaction
from django.utils.translation import gettext as _

from memoryconsole.lib.errors import WrongState, one
from memoryconsole.memories import visibility
from memoryconsole.memories.write import correct
from memoryconsole.memories.write.candidates import Written
from memoryconsole.privacy import erasure, exports, notices, recipients, requests, timeline
from memoryconsole.privacy.models import Erasure, Export, Request, Step
from memoryconsole.tenants import restrictions, scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Subject

Right = Request.Right


def _lock_confirmed(actor: Actor, request_id: uuid.UUID, *rights: str) -> tuple[Request, Subject]:
    request = requests.lock(actor, request_id)
    if request.right not in rights:
        raise WrongState(_("That is not what this request asks for."))
    if request.subject_id is None:
        raise WrongState(_("Match the request to a person first."))
    if not request.identity:
        raise WrongState(_("Confirm their identity first."))
    return request, scopes.lock_by_id(request.subject_id)


@transaction.atomic
def give_copy(actor: Actor, request_id: uuid.UUID) -> Export:
    request, subject = _lock_confirmed(actor, request_id, *Request.COPIES)
    return exports.start(actor, subject, request=request)


@transaction.atomic
def erase(actor: Actor, request_id: uuid.UUID, *, objected: bool) -> Erasure:
    request, subject = _lock_confirmed(actor, request_id, Right.ERASURE)
    asked = Erasure(type=Erasure.Type.SUBJECT, subject_id=subject.id, objected=objected)
    asked.request = request
    return erasure.start(actor, asked)


@transaction.atomic
def stop_using(actor: Actor, request_id: uuid.UUID) -> None:
    request, subject = _lock_confirmed(actor, request_id, Right.RESTRICTION, Right.OBJECTION)
    if request.right == Right.RESTRICTION:
        restrictions.set_restricted(actor, subject.id, on=True)
    else:
        restrictions.set_objected(actor, subject.external_id, on=True)
    recipients.list_for(request)
    notices.notify(timeline.add(actor, request, Step.Type.RESTRICTED))
    timeline.close(actor, request, Request.State.ANSWERED)


@transaction.atomic
def lift_restriction(actor: Actor, subject_id: uuid.UUID) -> None:
    """Lift a restriction and notify them. The officer must warn them first (Article 18(3))."""
    restrictions.set_restricted(actor, subject_id, on=False)
    theirs = requests.visible_to(actor).filter(subject_id=subject_id, right=Right.RESTRICTION)
    if request := theirs.filter(state=Request.State.ANSWERED).first():
        notices.notify(timeline.add(actor, request, Step.Type.LIFTED))


@transaction.atomic
def rectify(
    actor: Actor, request_id: uuid.UUID, memory_id: uuid.UUID, *, content: str, version: int
) -> Written:
    """Correct a memory as the person, and so with their trust. The timeline names the officer."""
    request, subject = _lock_confirmed(actor, request_id, Right.RECTIFICATION)
    person = Actor(actor.tenant, person=subject)
    one(visibility.within_reach(person), id=memory_id)
    edit = correct.Edit(content=content)
    written = correct.correct(person, memory_id, edit, expected_version=version)
    if written.memory_id:
        recipients.list_for(request)
        timeline.add(actor, request, Step.Type.RECTIFIED)
    return written


@transaction.atomic
def copy_for_me(actor: Actor) -> Export:
    """Start a person's own export, with no officer. Asking again reuses the open request."""
    assert actor.person
    scopes.lock_subject(actor.person.external_id)
    mine = requests.visible_to(actor).filter(right=Right.ACCESS, channel=Request.Channel.PAGE)
    request = mine.filter(state=Request.State.OPEN).first() or requests.take_in(actor, Right.ACCESS)
    return exports.start(actor, actor.person, request=request)


@transaction.atomic
def erase_me(actor: Actor, *, email: str = "", objected: bool, forgo_copy: bool = False) -> Request:
    assert actor.person
    if forgo_copy:
        for each in requests.visible_to(actor).filter(right__in=Request.COPIES):
            timeline.close(actor, each, Request.State.WITHDRAWN)
    request = requests.take_in(actor, Right.ERASURE, email=email)
    asked = Erasure(type=Erasure.Type.SUBJECT, subject_id=actor.person.id, objected=objected)
    asked.request = request
    erasure.start(actor, asked)
    return request
