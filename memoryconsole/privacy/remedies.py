"""Carries out what a request asks, once the requester's identity is confirmed."""

import uuid
from typing import Unpack

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from memoryconsole.gate.vocabulary import Outcome, SourceType
from memoryconsole.lib.errors import Invalid, WrongState
from memoryconsole.memories.models import Mention
from memoryconsole.memories.write import correct
from memoryconsole.memories.write.candidates import Origin
from memoryconsole.privacy import erasure, exports, notices, people, recipients, requests, timeline
from memoryconsole.privacy.models import Erasure, Export, Particulars, Request, Step
from memoryconsole.tenants import restrictions, scopes, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Subject
from memoryconsole.tenants.subjects import Details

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
    request, subject = _lock_confirmed(actor, request_id, *Request.STOPS)
    if subject.external_id == request.stand_in_id:
        raise WrongState(_("A name alone cannot be restricted. Erase its mentions instead."))
    if request.right == Right.RESTRICTION:
        restrictions.set_restricted(actor, subject.id, on=True)
    else:
        restrictions.set_objected(actor, subject.external_id, on=True)
    _answer_stops(actor, subject.id, request.right)


@transaction.atomic
def restrict(actor: Actor, subject_id: uuid.UUID) -> None:
    """Restrict their data, and answer any open request for that."""
    restrictions.set_restricted(actor, subject_id, on=True)
    _answer_stops(actor, subject_id, Right.RESTRICTION)


@transaction.atomic
def lift_restriction(actor: Actor, subject_id: uuid.UUID) -> Step | None:
    """Lift a restriction and notify them. The officer must warn them first (Article 18(3))."""
    restrictions.set_restricted(actor, subject_id, on=False)
    return _tell(actor, subject_id, Step.Type.LIFTED, Right.RESTRICTION)


@transaction.atomic
def set_objection(actor: Actor, external_id: str, *, on: bool) -> Step | None:
    """Record or lift an objection, and return the step that tells the person of a lifting."""
    if not restrictions.set_objected(actor, external_id, on=on):
        unchanged = _("They already object.") if on else _("No objection is recorded for that id.")
        raise WrongState(f"{unchanged} {_('Nothing was changed.')}")
    if (subject_id := erasure.subject_id_of(actor, external_id)) is None:
        return None
    if on:
        _answer_stops(actor, subject_id, Right.OBJECTION)
        return None
    return _tell(actor, subject_id, Step.Type.OBJECTION_LIFTED, Right.OBJECTION, Right.ERASURE)


def _confirmed(actor: Actor, subject_id: uuid.UUID, *rights: str) -> QuerySet[Request]:
    theirs = requests.visible_to(actor).filter(subject_id=subject_id, right__in=rights)
    return theirs.exclude(identity="")


def _answer_stops(actor: Actor, subject_id: uuid.UUID, right: str) -> None:
    for request in _confirmed(actor, subject_id, right).filter(state=Request.State.OPEN):
        recipients.list_for(request)
        notices.notify(timeline.add(actor, request, Step.Type.RESTRICTED))
        timeline.close(actor, request, Request.State.ANSWERED)


def _tell(actor: Actor, subject_id: uuid.UUID, type: Step.Type, *rights: str) -> Step | None:
    """Add a step to their latest answered request for one of these rights, if they have one."""
    request = _confirmed(actor, subject_id, *rights).filter(state=Request.State.ANSWERED).first()
    notices.notify(step := timeline.add(actor, request, type) if request else None)
    return step


@transaction.atomic
def rectify(
    actor: Actor, request_id: uuid.UUID, memory_id: uuid.UUID, *, content: str, version: int
) -> None:
    """Correct a memory about the person, in their words. The timeline names the officer."""
    request, subject = _lock_confirmed(actor, request_id, Right.RECTIFICATION)
    memory = people.get_memory(actor, subject, memory_id)
    edit, writer = correct.Edit(content=content), Actor(actor.tenant, person=subject)
    if memory.scope.subject != subject:
        # They cannot write there, so the server does it for them.
        origin = Origin(SourceType.USER, f"request:{request.reference}")
        edit, writer = correct.Edit(content=content, source=origin), Actor(actor.tenant)
        # The new text is made from nothing of theirs, and must stay theirs.
        Mention.objects.update_or_create({"declared": True}, memory=memory, subject=subject)
    written = correct.correct(writer, memory_id, edit, expected_version=version)
    if written.outcome == Outcome.DUPLICATE:
        raise Invalid(_("That is what it already says. Nothing was changed."))
    if written.memory_id != memory_id and written.outcome != Outcome.REJECTED:
        raise Invalid(_("These are another person’s own words. You can erase them, but not edit."))
    if written.outcome in (Outcome.REJECTED, Outcome.PROPOSED, Outcome.QUARANTINED):
        raise Invalid(written.explanation)
    recipients.list_for(request)
    timeline.add(actor, request, Step.Type.RECTIFIED)


@transaction.atomic
def rectify_details(actor: Actor, request_id: uuid.UUID, **details: Unpack[Details]) -> None:
    """Correct the person's name, aliases or emails."""
    request, subject = _lock_confirmed(actor, request_id, Right.RECTIFICATION)
    if all(getattr(subject, name) == value for name, value in details.items()):
        raise Invalid(_("That is what it already says. Nothing was changed."))
    subjects.save_subject(Actor(actor.tenant, person=subject), subject.external_id, **details)
    copied = Particulars.objects.filter(request__subject_id=subject.id, email_on_file=True)
    if (emails := details.get("emails", subject.emails)) != subject.emails:
        copied.exclude(email__in=emails).update(email=next(iter(emails), ""))
    recipients.list_for(request)
    timeline.add(actor, request, Step.Type.DETAILS_RECTIFIED)


@transaction.atomic
def copy_for_me(actor: Actor) -> Export:
    """Start a person's own export, with no officer. Asking again reuses the open request."""
    assert actor.person
    scopes.lock_subject(actor.person.external_id)
    mine = requests.visible_to(actor).filter(right=Right.ACCESS, channel=Request.Channel.PAGE)
    request = mine.filter(state=Request.State.OPEN).first() or requests.take_in(actor, Right.ACCESS)
    mine.filter(id=request.id).update(language=get_language())
    return exports.start(actor, actor.person, request=request)


@transaction.atomic
def erase_me(actor: Actor, *, email: str = "", objected: bool, forgo_copy: bool = False) -> Request:
    assert actor.person
    if forgo_copy:
        for each in requests.visible_to(actor).filter(right__in=Request.COPIES):
            timeline.close(actor, each, Request.State.WITHDRAWN)
    waiting = _confirmed(actor, actor.person.id, Right.ERASURE).filter(state=Request.State.OPEN)
    request = waiting.first() or requests.take_in(actor, Right.ERASURE, email=email)
    if email:
        Particulars.objects.filter(request=request).update(email=email, email_on_file=False)
    asked = Erasure(type=Erasure.Type.SUBJECT, subject_id=actor.person.id, objected=objected)
    asked.request = request
    erasure.start(actor, asked)
    return request
