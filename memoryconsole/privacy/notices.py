"""Email to the person who asked. It holds no memory, and is tried until it goes."""

import uuid
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.lib import mail
from memoryconsole.lib.errors import WrongState, one
from memoryconsole.privacy import addresses, clock, languages, timeline
from memoryconsole.privacy.models import Notice, Particulars, PrivacySettings, Request, Step
from memoryconsole.tenants import encryption
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Role

# About a day of tries.
TRIES = 30
ADDRESS_KEPT = timedelta(days=7)
# These stand in a notice's stored text, which outlives an erasure and so holds no words or links.
MESSAGE, STATUS_LINK, DOWNLOAD_LINK = "[message]", "[status link]", "[download link]"

State = Notice.State


def address(request: Request) -> str:
    """Return the requester's email address, or nothing if they cannot be emailed."""
    emails = Particulars.objects.filter(request=request).values_list("email", flat=True)
    return (emails.first() or "") if settings.EMAIL_HOST else ""


def notify(step: Step | None, *, erased_address: str = "") -> None:
    """Email the person about a step, if they can be. Their status page shows it either way."""
    if step and (erased_address or address(step.request)):
        sealed = erased_address and encryption.encrypt("notice", erased_address)
        Notice.objects.create(step=step, sealed_address=sealed)
        queue.enqueue(kinds.SEND_NOTICE, step.id)


def _address_for(notice: Notice) -> str:
    if notice.sealed_address and settings.EMAIL_HOST:
        with suppress(encryption.Undecryptable):
            return encryption.decrypt("notice", notice.sealed_address)
    return address(notice.step.request)


def unsent() -> QuerySet[Notice]:
    """Return those that have failed at least once, and that an officer can still have sent."""
    failing = Notice.objects.filter(state__in=[State.WAITING, State.FAILED]).exclude(cause="")
    return failing.select_related("step__request").order_by("step__created_at")


@transaction.atomic
def send_again(actor: Actor, notice_id: uuid.UUID) -> None:
    actor.require_role(Role.PRIVACY_OFFICER)
    notice = one(Notice.objects.select_for_update(), id=notice_id)
    if not unsent().filter(id=notice.id).exists():
        raise WrongState(_("That email no longer waits to be sent."))
    notice.state, notice.cause = State.WAITING, ""
    notice.save()
    queue.hurry(kinds.SEND_NOTICE, notice.step_id)


def run(job: Job) -> bool:
    for step in Step.objects.filter(id=job.target):
        notice = Notice.objects.select_for_update().get_or_create(step=step)[0]
        if notice.state == State.WAITING:
            with languages.of(step.request):
                _send(job, notice)
            notice.save()
        return notice.state == State.WAITING
    return False


def _send(job: Job, notice: Notice) -> None:
    request, tenant, own = notice.step.request, notice.tenant, PrivacySettings.current()
    shared = request.exports.exclude(code_digest="").order_by("created_at").last()
    to, needs_link = _address_for(notice), notice.step.type == Step.Type.EXPORT_SHARED
    if not to or (needs_link and not shared):
        notice.state, notice.sealed_address = State.DROPPED, ""
        return
    notice.text, notice.tried_at = _text(notice.step, own), timezone.now()
    body = notice.text.replace(STATUS_LINK, addresses.absolute(addresses.path(request)))
    if shared:
        body = body.replace(DOWNLOAD_LINK, addresses.absolute(addresses.path(shared)))
    subject = _("Your privacy request %(reference)s at %(name)s")
    failure = mail.attempt(
        subject % {"reference": request.reference, "name": own.controller or tenant.name},
        body.replace(MESSAGE, notice.step.text),
        to,
        reply_to=own.contact,
        what=f"A notice of request {request.id}",
    )
    if failure is None:
        notice.state, notice.cause, notice.sealed_address = State.SENT, "", ""
        timeline.add(Actor(tenant), request, Step.Type.EMAIL_SENT, about=notice.step.type)
        unacknowledged = Request.objects.filter(id=request.id, acknowledged_on=None)
        unacknowledged.update(acknowledged_on=clock.day_of(own))
        return
    if not notice.cause:
        timeline.add(
            Actor(tenant),
            request,
            Step.Type.EMAIL_FAILED,
            about=notice.step.type,
            cause=failure.cause,
        )
    notice.cause = failure.cause
    if not mail.try_later(job, failure, tries=TRIES):
        notice.state = State.FAILED


def _text(step: Step, own: PrivacySettings) -> str:
    context = {
        "case": step.request,
        "step": step,
        "settings": own,
        "sender": own.controller or step.tenant.name,
        "clock": clock.read(step.request, own),
        "erasure": timeline.erasure_of(step.request),
        "questions": timeline.open_questions(step.request),
        "message": MESSAGE if step.text else "",
        "url": STATUS_LINK,
        "download": DOWNLOAD_LINK,
    }
    parts = render_to_string("email/notice.txt", context).split("\n\n")
    return "\n\n".join(filter(None, map(str.strip, parts))) + "\n"


def as_sent(notice: Notice) -> str:
    """Return its text, with its message unless that has been erased, and without its links."""
    return notice.text.replace(MESSAGE, notice.step.text or MESSAGE)


def forget_addresses() -> None:
    """Give up the erased people's addresses to which a last notice could not be sent."""
    old = Notice.objects.filter(step__created_at__lt=timezone.now() - ADDRESS_KEPT)
    old.exclude(sealed_address="").update(sealed_address="", state=State.DROPPED)


def send_test(actor: Actor) -> None:
    """Email the member at once, so that they see any error from the mail server."""
    member = actor.require_role(Role.PRIVACY_OFFICER, Role.ADMIN)
    if not settings.EMAIL_HOST:
        raise WrongState(_("No mail server is set. The operator sets MEMORYCONSOLE_SMTP_URL."))
    try:
        mail.send(_("Memory Console can send email"), _("It works."), member.user.email)
    except mail.ERRORS as error:
        raise WrongState(_("The email was not sent: %(cause)s") % {"cause": error}) from None
