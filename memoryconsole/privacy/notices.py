"""Email to the person who asked, and reminders to the officers. Neither holds any memory."""

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.lib import mail
from memoryconsole.lib.errors import WrongState
from memoryconsole.privacy import addresses, clock, timeline
from memoryconsole.privacy.models import Finding, Note, Particulars, PrivacySettings, Request, Step
from memoryconsole.tenants import holds, members
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import current_tenant_id, tenant_scope
from memoryconsole.tenants.models import Member, Role, Tenant

REMIND_FROM_DAYS_LEFT = 7


def address(request: Request) -> str:
    """Return the requester's email address, or nothing if they cannot be emailed."""
    emails = Particulars.objects.filter(request=request).values_list("email", flat=True)
    return (emails.first() or "") if settings.EMAIL_HOST else ""


def notify(step: Step | None) -> None:
    """Email the person about a step, if they can be. Their status page shows it either way."""
    if step and address(step.request):
        queue.enqueue(kinds.SEND_NOTICE, step.id)


def run(job: Job) -> bool:
    for step in Step.objects.filter(id=job.target):
        _send(address(step.request), step)
    return False


def send_after_commit(to: str, step: Step) -> None:
    """Send an erasure's last notice. A job could not, since the address is erased."""

    def send() -> None:
        with tenant_scope(step.tenant_id):
            _send(to, step)

    transaction.on_commit(send, robust=True)


def _send(to: str, step: Step) -> None:
    if not to:
        return
    request, tenant, own = step.request, step.tenant, PrivacySettings.current()
    shared = request.exports.exclude(code_digest="").order_by("created_at").last()
    context = {
        "request": request,
        "step": step,
        "note": Note.objects.filter(step=step).first(),
        "settings": own,
        "sender": own.controller or tenant.name,
        "clock": clock.read(request, own),
        "url": addresses.absolute(addresses.path(request)),
        "download": shared and addresses.absolute(addresses.path(shared)),
    }
    subject = _("Your privacy request %(reference)s at %(name)s") % {
        "reference": request.reference,
        "name": tenant.name,
    }
    body = render_to_string("email/notice.txt", context)
    sent = mail.attempt(subject, body, to, what=f"A notice of request {request.id}")
    timeline.add(Actor(tenant), request, Step.Type.EMAIL_SENT if sent else Step.Type.EMAIL_FAILED)
    if sent:
        unacknowledged = Request.objects.filter(id=request.id, acknowledged_on=None)
        unacknowledged.update(acknowledged_on=clock.day_of(own))


def send_test(actor: Actor) -> None:
    """Email the member at once, so that they see any error from the mail server."""
    member = actor.require_role(Role.PRIVACY_OFFICER, Role.ADMIN)
    if not settings.EMAIL_HOST:
        raise WrongState(_("No mail server is set. The operator sets MEMORYCONSOLE_SMTP_URL."))
    try:
        mail.send(_("Memory Console can send email"), _("It works."), member.user.email)
    except mail.ERRORS as error:
        raise WrongState(_("The email was not sent: %(cause)s") % {"cause": error}) from None


def officers(tenant: Tenant) -> QuerySet[Member]:
    return members.with_role(tenant, Role.PRIVACY_OFFICER)


def remind() -> None:
    """Email each officer, once a day, their own and unassigned urgent requests and follow-ups."""
    own = PrivacySettings.current()
    today = clock.day_of(own)
    if not settings.EMAIL_HOST or own.reminded_on == today:
        return
    pressing = [
        (request, time)
        for request in Request.objects.filter(state=Request.State.OPEN).order_by("received_on")
        if (time := clock.read(request, own)).days_left <= REMIND_FROM_DAYS_LEFT
        or (time.acknowledge_by and not request.acknowledged_on)
    ]
    context = {
        "holds": holds.in_force().filter(review_on__lte=today).count(),
        "mentions": Finding.objects.filter(decision="").count(),
        "url": addresses.absolute(reverse("privacy")),
    }
    tenant, sent = Tenant.objects.get(id=current_tenant_id()), False
    subject = _("Privacy work is due at %(name)s") % {"name": tenant.name}
    staff = officers(tenant)
    others = {member.id for member in staff}
    for member in staff:
        theirs = [each for each in pressing if each[0].assignee_id not in others - {member.id}]
        if theirs or context["holds"] or context["mentions"]:
            body = render_to_string("email/reminder.txt", context | {"requests": theirs})
            sent |= mail.attempt(subject, body, member.user.email, what="An officer's reminder")
    if sent:
        PrivacySettings.objects.update_or_create({"reminded_on": today})
