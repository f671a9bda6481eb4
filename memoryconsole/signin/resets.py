"""Resetting a forgotten password by email. allauth has the pages, and Django the token."""

from allauth.account.utils import user_pk_to_url_str
from django.contrib.auth.tokens import default_token_generator
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.lib import mail
from memoryconsole.privacy.addresses import absolute
from memoryconsole.tenants import members
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Member, User

# About an hour of tries. By then whoever asked has stopped waiting.
TRIES = 7


def request(user: User) -> None:
    """Queue the email. A page that waited for the mail server would reveal who has a login."""
    if member := members.of_login(user).first():
        with tenant_scope(member.tenant_id):
            queue.hurry(kinds.SEND_RESET, member.id)


def send(job: Job) -> bool:
    for member in Member.objects.filter(id=job.target, user__is_active=True):
        user = member.user
        parts = [user_pk_to_url_str(user), default_token_generator.make_token(user)]
        url = absolute(reverse("account_reset_password_from_key", args=parts))
        body = render_to_string("email/password_reset.txt", {"url": url})
        subject = _("Choose a new password for Memory Console")
        failure = mail.attempt(subject, body, user.email, what="An email to reset a password")
        if failure and mail.try_later(job, failure, tries=TRIES):
            return True
        outcome = "failed" if failure else "sent"
        trail.record(Actor(member.tenant), Action.PASSWORD_RESET_ASKED, [member], outcome=outcome)
    return False
