"""The officers' daily email about work that is due."""

from django.conf import settings
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryconsole.lib import mail
from memoryconsole.privacy import addresses, clock
from memoryconsole.privacy.models import Finding, PrivacySettings, Request
from memoryconsole.tenants import holds, members
from memoryconsole.tenants.isolation import current_tenant_id
from memoryconsole.tenants.models import Member, Role, Tenant

REMIND_FROM_DAYS_LEFT = 7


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
        if not (time := clock.read(request, own)).met_on
        if time.days_left <= REMIND_FROM_DAYS_LEFT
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
            sent |= not mail.attempt(subject, body, member.user.email, what="An officer's reminder")
    if sent:
        PrivacySettings.objects.update_or_create({"reminded_on": today})
