"""A daily email to reviewers. It holds counts and a link, never content."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Q
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.lib import mail
from memoryconsole.reviews import inbox, procedures
from memoryconsole.tenants.isolation import current_tenant_id
from memoryconsole.tenants.models import Tenant

EVERY = timedelta(days=1)


def send() -> None:
    if not settings.EMAIL_HOST:
        return
    tenant = Tenant.objects.get(id=current_tenant_id())
    due = Q(digest_sent_at=None) | Q(digest_sent_at__lte=timezone.now() - EVERY)
    members = list(procedures.staff(tenant).filter(due))
    if not members or not any((counts := inbox.counts()).values()):
        return
    url = (settings.PUBLIC_URL or settings.HOME.url) + reverse("inbox")
    body = render_to_string("email/digest.txt", {"counts": counts, "url": url})
    subject = _("Waiting for review at %(name)s") % {"name": tenant.name}
    for member in members:
        if not mail.attempt(subject, body, member.user.email, what=f"Member {member.id}'s digest"):
            member.digest_sent_at = timezone.now()
            member.save(update_fields=["digest_sent_at"])
