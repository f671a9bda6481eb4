"""A person's request under privacy law, from intake to its answer."""

import uuid
from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.gate.minimise import Minimiser
from memoryconsole.lib.errors import Invalid, WrongState, one
from memoryconsole.privacy import clock, notices, recipients, revocation, timeline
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
    channel: str = "",
    language: str = "",
) -> Request:
    """Create a request. `received_on` is when it first reached the organisation."""
    if actor.person:
        subject, identity, channel = actor.person, Request.Identity.SIGNED_IN, Request.Channel.PAGE
    else:
        actor.require_privacy()
        channel = channel or (Request.Channel.API if actor.key else Request.Channel.HAND)
    if channel in (Request.Channel.PAGE, Request.Channel.FORM):
        language = language or get_language() or ""
    if not (subject or name or email):
        raise Invalid(_("Say who asks: a subject, a name or an email address."), field="subject")
    settings = PrivacySettings.current()
    today = clock.day_of(settings)
    _check_received(received_on or today)
    on_file = ""
    if subject and not scopes.lock_by_id(subject.id).fenced_at and identity and not email:
        on_file = _email_of(subject)
    request = Request.objects.create(
        right=right,
        channel=channel,
        subject_id=subject.id if subject else None,
        identity=identity,
        language=language,
        regime=regime or settings.regime,
        received_on=received_on or today,
        # On their own page they see it at once.
        acknowledged_on=today if actor.person else None,
    )
    Particulars.objects.create(
        request=request,
        name=name,
        email=email or on_file,
        email_on_file=bool(on_file),
        details=Minimiser().text(details),
    )
    notices.notify(timeline.add(actor, request, Type.RECEIVED))
    if channel == Request.Channel.FORM:
        timeline.add(actor, request, Type.EMAIL_CONFIRMED)
    return request


def _check_received(day: date) -> None:
    if not EARLIEST <= day <= _today():
        raise Invalid(_("Choose a day from the year 2000 up to today."), field="received_on")


def _email_of(subject: Subject) -> str:
    logins = Member.objects.filter(subject=subject).values_list("user__email", flat=True)
    return next(iter([*subject.emails, *logins]), "")


def visible_to(actor: Actor) -> QuerySet[Request]:
    if not actor.person:
        actor.require_privacy()
    requests = Request.objects.select_related("particulars", "assignee__user")
    requests = requests.order_by("-created_at")
    return requests.filter(subject_id=actor.only_subject.id) if actor.only_subject else requests


def own(actor: Actor) -> QuerySet[Request]:
    """Return a person's requests, but none that somebody has only claimed to make in their name."""
    return visible_to(actor).exclude(identity="")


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


def _save(
    actor: Actor,
    request: Request,
    type: Step.Type,
    text: str = "",
    *,
    tell: bool = False,
    **facts: object,
) -> None:
    """Save it, and add the step. The person is told of any that moves their deadline."""
    settings = PrivacySettings.current()
    was, now = (
        clock.read(each, settings) for each in (Request.objects.get(id=request.id), request)
    )
    request.save()
    if was.due_on != now.due_on and not now.stopped:
        facts["due_on"] = [str(was.due_on), str(now.due_on)]
    step = timeline.add(actor, request, type, Minimiser().text(text), **facts)
    if tell or (was.due_on, was.stopped) != (now.due_on, now.stopped):
        notices.notify(step)


@transaction.atomic
def amend(
    actor: Actor, request_id: uuid.UUID, *, name: str = "", email: str = "", **terms: Any
) -> bool:
    """Correct a mistake at intake, and return whether anything changed.

    The `terms` are `received_on`, `regime` and `right`, which are fixed once it is closed.
    """
    request = lock(actor, request_id, closed_too=True)
    facts: dict[str, Any] = {
        field: [str(getattr(request, field)), str(value)]
        for field, value in terms.items()
        if value != getattr(request, field)
    }
    if facts and not request.is_open:
        raise WrongState(_("This request is closed. Nothing was changed."))
    if "right" in facts and (request.exports.exists() or timeline.erasure_of(request)):
        raise WrongState(_("Work on this request has begun, so what it asks for cannot change."))
    for field in facts:
        setattr(request, field, terms[field])
    _check_received(request.received_on)
    if clock.read(request, PrivacySettings.current()).extend_by is None:
        request.extended_on = None
    if changed := _amend_requester(actor, request, name, email):
        facts["changed"] = changed
    if facts:
        _save(actor, request, Type.AMENDED, tell="email" in changed, **facts)
    return bool(facts)


def _amend_requester(actor: Actor, request: Request, name: str, email: str) -> list[str]:
    if (given := Particulars.objects.filter(request=request).first()) is None:
        return []
    if not (request.subject_id or name or email):
        raise Invalid(_("Say who asks: a subject, a name or an email address."), field="name")
    changed = ["name"] if name != given.name else []
    if email != given.email:
        changed += ["email", *_end_links(actor, request)]
        given.email_on_file = False
    given.name, given.email = name, email
    given.save()
    return changed


def _end_links(actor: Actor, request: Request) -> list[str]:
    """End the links that were emailed to an address that has turned out to be wrong."""
    if not request.steps.filter(type=Type.EMAIL_SENT).exists():
        return []
    request.link_number += 1
    revocation.revoke_all(actor, request.exports.all())
    return ["link"]


@transaction.atomic
def match(actor: Actor, request_id: uuid.UUID, subject_id: uuid.UUID) -> None:
    request = lock(actor, request_id)
    subject, before = scopes.lock_by_id(subject_id), request.subject_id
    if before == subject.id:
        return
    if timeline.erasure_of(request):
        raise WrongState(_("Work on this request has begun, so it stays with that person."))
    request.subject_id = subject.id
    changed = ["names"] if subject.external_id == request.stand_in_id else []
    if before:
        changed.append("person")
        request.identity = ""  # it was someone else's that was confirmed
        copied = Particulars.objects.filter(request=request, email_on_file=True)
        if copied.update(email="", email_on_file=False):
            changed += ["email_on_file", *_end_links(actor, request)]
        revocation.end_copy(actor, request)
        request.exports.update(request=None)
        timeline.wake_erasure(before)
    _save(actor, request, Type.MATCHED, changed=changed)


@transaction.atomic
def match_by_names(
    actor: Actor, request_id: uuid.UUID, *, names: list[str], emails: list[str]
) -> None:
    """Match it to a subject that has only these, so that a copy or an erasure searches for them."""
    request = lock(actor, request_id)
    if not (names or emails):
        raise Invalid(_("Give at least one name or email address."))
    subject = scopes.lock_subject(request.stand_in_id)
    # They are not indexed, or the gate would take each namesake for this person.
    subject.name, subject.aliases, subject.emails = next(iter(names), ""), names[1:], emails
    subject.third_party = True
    subject.save()
    match(actor, request_id, subject.id)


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
    _begin_wait(request, "identity", pauses=pauses)
    _save(actor, request, Type.IDENTITY_ASKED, text, tell=True)


def _begin_wait(request: Request, wait: str, *, pauses: bool) -> None:
    """Date a question. Only the first, or the first that is to, stops the clock."""
    stops = pauses and request.regime == Regime.EU and not getattr(request, f"{wait}_pauses")
    if stops or not getattr(request, f"{wait}_asked_on"):
        setattr(request, f"{wait}_asked_on", _today())
        setattr(request, f"{wait}_given_on", None)
        setattr(request, f"{wait}_pauses", stops)


@transaction.atomic
def confirm_identity(
    actor: Actor,
    request_id: uuid.UUID,
    *,
    how: str,
    day: date | None = None,
    asked_on: date | None = None,
) -> None:
    """Record how their identity was checked, and when proof was asked for and arrived."""
    request = lock(actor, request_id)
    request.identity = Request.Identity(how)
    if asked_on and not request.identity_asked_on:
        request.identity_asked_on = _day_since(request.received_on, asked_on)
    if day or (request.identity_asked_on and not request.identity_given_on):
        since = request.identity_asked_on or request.received_on
        request.identity_given_on = _day_since(since, day)
    _save(actor, request, Type.IDENTITY_CHECKED)


@transaction.atomic
def ask_clarification(
    actor: Actor, request_id: uuid.UUID, *, text: str, pauses: bool = False
) -> None:
    request = lock(actor, request_id)
    _begin_wait(request, "clarification", pauses=pauses)
    _save(actor, request, Type.CLARIFICATION_ASKED, text, tell=True)


@transaction.atomic
def clarify(actor: Actor, request_id: uuid.UUID, *, text: str, day: date | None = None) -> None:
    request = lock(actor, request_id)
    if request.clarification_asked_on is None:
        raise WrongState(_("No clarification was asked for."))
    given = _day_since(request.clarification_asked_on, day)
    request.clarification_given_on = request.clarification_given_on or given
    _save(actor, request, Type.CLARIFIED, text)


@transaction.atomic
def reply(request_id: uuid.UUID, *, text: str) -> None:
    """Take the requester's answer from their status page. It starts a stopped clock again."""
    request = Request.objects.select_for_update(no_key=True).get(id=request_id)
    if not (asked := {each.type for each in timeline.open_questions(request)}):
        raise WrongState(_("No question waits for your answer now."))
    if Type.IDENTITY_ASKED in asked:
        request.identity_given_on = request.identity_given_on or _today()
    if Type.CLARIFICATION_ASKED in asked:
        request.clarification_given_on = request.clarification_given_on or _today()
    _save(Actor(request.tenant), request, Type.REPLIED, text)


@transaction.atomic
def complain(request_id: uuid.UUID, *, text: str, email: str = "") -> Request:
    """Open a complaint from a request's status page."""
    request = Request.objects.select_for_update(no_key=True).get(id=request_id)
    if request.complaints.filter(state=Request.State.OPEN).exists():
        raise WrongState(_("You already have a complaint about this, which we are looking into."))
    given, actor = Particulars.objects.filter(request=request).first(), Actor(request.tenant)
    complaint = take_in(
        actor,
        Request.Right.COMPLAINT,
        subject=Subject.objects.filter(id__in=[request.subject_id], fenced_at=None).first(),
        name=(given and given.name) or _("The requester of %s") % request.reference,
        email=email or notices.address(request),
        details=text,
        regime=request.regime,
        channel=Request.Channel.PAGE,
    )
    # Its own page tells them that it has arrived.
    Request.objects.filter(id=complaint.id).update(about=request, acknowledged_on=_today())
    timeline.add(actor, request, Type.COMPLAINED)
    return complaint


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
    if (last_day := clock.read(request, PrivacySettings.current()).extend_by) is None:
        raise WrongState(_("The law allows no extension for this."))
    if _today() > last_day:
        raise WrongState(_("The person had to be told of an extension before the first deadline."))
    request.extended_on = _today()
    _save(actor, request, Type.EXTENDED, text, tell=True)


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
    if timeline.erasure_of(request):
        recipients.list_for(request)
    notices.notify(timeline.close(actor, request, Request.State.ANSWERED, Minimiser().text(text)))


@transaction.atomic
def withdraw(actor: Actor, request_id: uuid.UUID) -> None:
    request = _lock_to_close(actor, request_id)
    revocation.end_copy(actor, request)
    timeline.close(actor, request, Request.State.WITHDRAWN)


def _lock_to_close(actor: Actor, request_id: uuid.UUID) -> Request:
    request = lock(actor, request_id)
    if (erasure := timeline.erasure_of(request)) and not erasure.receipt:
        raise WrongState(_("Its erasure has begun, and closes the request when it is verified."))
    return request
