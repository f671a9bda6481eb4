"""A person's request under privacy law, from intake to its answer."""

import uuid
from datetime import date

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.gate.minimise import Minimiser
from memoryconsole.lib.errors import Invalid, WrongState, one
from memoryconsole.privacy import clock, notices, revocation, timeline
from memoryconsole.privacy.models import Particulars, PrivacySettings, Regime, Request, Step
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Member, Role, Subject

Type = Step.Type
EARLIEST = date(2000, 1, 1)


@transaction.atomic
def take_in(
    actor: Actor,
    right: str,
    *,
    subject: Subject | None = None,
    name: str = "",
    email: str = "",
    details: str = "",
    received_on: date | None = None,
    regime: str = "",
    identity: str = "",
) -> Request:
    """Create a request. `received_on` is when it first reached the organisation."""
    if actor.person:
        subject, identity, channel = actor.person, Request.Identity.SIGNED_IN, Request.Channel.PAGE
    else:
        actor.require_privacy()
        channel = Request.Channel.API if actor.key else Request.Channel.HAND
    if not (subject or name or email):
        raise Invalid(_("Say who asks: a subject, a name or an email address."), field="subject")
    settings = PrivacySettings.current()
    today = clock.day_of(settings)
    if received_on and not EARLIEST <= received_on <= today:
        raise Invalid(_("Choose a day from the year 2000 up to today."), field="received_on")
    if subject and not scopes.lock_by_id(subject.id).fenced_at and identity:
        email = email or _email_of(subject)
    request = Request.objects.create(
        right=right,
        channel=channel,
        subject_id=subject.id if subject else None,
        identity=identity,
        regime=regime or settings.regime,
        received_on=received_on or today,
        # On their own page they see it at once.
        acknowledged_on=today if actor.person else None,
    )
    details = Minimiser().text(details)
    Particulars.objects.create(request=request, name=name, email=email, details=details)
    notices.notify(timeline.add(actor, request, Type.RECEIVED))
    return request


def _email_of(subject: Subject) -> str:
    logins = Member.objects.filter(subject=subject).values_list("user__email", flat=True)
    return next(iter([*subject.emails, *logins]), "")


def visible_to(actor: Actor) -> QuerySet[Request]:
    if not actor.person:
        actor.require_privacy()
    requests = Request.objects.select_related("particulars", "assignee__user")
    requests = requests.order_by("-created_at")
    return requests.filter(subject_id=actor.only_subject.id) if actor.only_subject else requests


def get_request(actor: Actor, request_id: uuid.UUID) -> Request:
    request = one(visible_to(actor), id=request_id)
    record_read(actor, [request])
    return request


def record_read(actor: Actor, requests: list[Request]) -> None:
    trail.record_each(actor, Action.REQUEST_READ, ((each.subject_id, each) for each in requests))


def lock(actor: Actor, request_id: uuid.UUID, *, closed_too: bool = False) -> Request:
    actor.require_role(Role.PRIVACY_OFFICER)
    request = one(Request.objects.select_for_update(no_key=True), id=request_id)
    if not request.is_open and not closed_too:
        raise WrongState(_("This request is closed. Nothing was changed."))
    return request


def _today() -> date:
    return clock.day_of(PrivacySettings.current())


def _day_since(asked: date, day: date | None) -> date:
    if not asked <= (day or _today()) <= _today():
        raise Invalid(_("Choose a day from %(first)s up to today.") % {"first": asked})
    return day or _today()


def _save(actor: Actor, request: Request, type: Step.Type, text: str = "") -> Step:
    request.save()
    return timeline.add(actor, request, type, Minimiser().text(text))


@transaction.atomic
def match(actor: Actor, request_id: uuid.UUID, subject_id: uuid.UUID) -> None:
    request = lock(actor, request_id)
    if request.erasures.exists():
        raise WrongState(_("Work on this request has begun, so it stays with that person."))
    before, request.subject_id = request.subject_id, scopes.lock_by_id(subject_id).id
    if before not in (None, request.subject_id):
        request.identity = ""  # it was someone else's that was confirmed
        Particulars.objects.filter(request=request).update(email="")
        revocation.end_copy(actor, request)
        request.exports.update(request=None)
        timeline.wake_erasure(before)
    _save(actor, request, Type.MATCHED)


@transaction.atomic
def assign(actor: Actor, request_id: uuid.UUID, *, assignee: Member | None) -> None:
    request = lock(actor, request_id)
    request.assignee = assignee
    _save(actor, request, Type.ASSIGNED)


@transaction.atomic
def acknowledge(actor: Actor, request_id: uuid.UUID) -> None:
    """Record that the officer has acknowledged the request by hand."""
    request = lock(actor, request_id)
    request.acknowledged_on = request.acknowledged_on or _today()
    _save(actor, request, Type.ACKNOWLEDGED)


@transaction.atomic
def ask_identity(actor: Actor, request_id: uuid.UUID, *, text: str, pauses: bool = False) -> None:
    request = lock(actor, request_id)
    if request.identity:
        raise WrongState(_("Their identity is already confirmed."))
    request.identity_asked_on = request.identity_asked_on or _today()
    request.identity_pauses |= pauses and request.regime == Regime.EU
    notices.notify(_save(actor, request, Type.IDENTITY_ASKED, text))


@transaction.atomic
def confirm_identity(
    actor: Actor, request_id: uuid.UUID, *, how: str, day: date | None = None
) -> None:
    """Record how their identity was checked. The proof itself is never kept."""
    request = lock(actor, request_id)
    request.identity = Request.Identity(how)
    if request.identity_asked_on and not request.identity_given_on:
        request.identity_given_on = _day_since(request.identity_asked_on, day)
    _save(actor, request, Type.IDENTITY_CHECKED)


@transaction.atomic
def ask_clarification(
    actor: Actor, request_id: uuid.UUID, *, text: str, pauses: bool = False
) -> None:
    request = lock(actor, request_id)
    # Only the first question stops the clock.
    request.clarification_asked_on = request.clarification_asked_on or _today()
    request.clarification_pauses |= pauses and request.regime == Regime.EU
    notices.notify(_save(actor, request, Type.CLARIFICATION_ASKED, text))


@transaction.atomic
def clarify(actor: Actor, request_id: uuid.UUID, *, text: str, day: date | None = None) -> None:
    request = lock(actor, request_id)
    if request.clarification_asked_on is None:
        raise WrongState(_("No clarification was asked for."))
    given = _day_since(request.clarification_asked_on, day)
    request.clarification_given_on = request.clarification_given_on or given
    _save(actor, request, Type.CLARIFIED, text)


@transaction.atomic
def record_fee(actor: Actor, request_id: uuid.UUID, *, day: date | None = None) -> None:
    request = lock(actor, request_id)
    request.fee_paid_on = _day_since(request.received_on, day)
    _save(actor, request, Type.FEE_PAID)


@transaction.atomic
def extend(actor: Actor, request_id: uuid.UUID, *, text: str) -> None:
    request = lock(actor, request_id)
    if request.extended_on:
        raise WrongState(_("A deadline can be extended only once."))
    if _today() > clock.read(request, PrivacySettings.current()).extend_by:
        raise WrongState(_("The person had to be told of an extension before the first deadline."))
    request.extended_on = _today()
    notices.notify(_save(actor, request, Type.EXTENDED, text))


@transaction.atomic
def note(actor: Actor, request_id: uuid.UUID, *, text: str) -> None:
    _save(actor, lock(actor, request_id), Type.NOTED, text)


@transaction.atomic
def recipient_told(actor: Actor, request_id: uuid.UUID, recipient_id: uuid.UUID) -> None:
    request = lock(actor, request_id, closed_too=True)
    if request.recipients.filter(id=recipient_id, told_at=None).update(told_at=timezone.now()):
        _save(actor, request, Type.RECIPIENT_TOLD)


@transaction.atomic
def refuse(actor: Actor, request_id: uuid.UUID, *, ground: str, text: str) -> None:
    """Close it as refused. The notice adds the rights to complain and to go to court."""
    request = _lock_to_close(actor, request_id)
    revocation.end_copy(actor, request)
    request.refusal = Request.Refusal(ground)
    request.save(update_fields=["refusal"])
    notices.notify(timeline.close(actor, request, Request.State.REFUSED, Minimiser().text(text)))


@transaction.atomic
def answer(actor: Actor, request_id: uuid.UUID, *, text: str) -> None:
    """Close it by hand: when a copy was handed over, a fact corrected, or nothing is held."""
    request = _lock_to_close(actor, request_id)
    notices.notify(timeline.close(actor, request, Request.State.ANSWERED, Minimiser().text(text)))


@transaction.atomic
def withdraw(actor: Actor, request_id: uuid.UUID) -> None:
    request = _lock_to_close(actor, request_id)
    revocation.end_copy(actor, request)
    timeline.close(actor, request, Request.State.WITHDRAWN)


def _lock_to_close(actor: Actor, request_id: uuid.UUID) -> Request:
    request = lock(actor, request_id)
    if request.erasures.exists():
        raise WrongState(_("Its erasure has begun, and closes the request when it is verified."))
    return request
