"""Joining a tenant by a one-time link.

The admin sees the link too, so holding it proves nothing about the mailbox. It can therefore set a
password only for a login that has none and opens no other tenant.
"""

import uuid
from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.lib import mail
from memoryconsole.lib.errors import Forbidden, Invalid, NotFound, WrongState
from memoryconsole.tenants import members, tokens
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Invitation, Member, Role, Subject, User

LIFETIME = timedelta(days=7)


def live() -> QuerySet[Invitation]:
    """Return the usable ones. Each ends with its sender's role, so no admin keeps a way back."""
    return Invitation.objects.filter(
        expires_at__gt=Now(),
        invited_by__roles__contains=[Role.ADMIN],
        subject__fenced_at=None,
        tenant__fenced_at=None,
    )


def find(token: str) -> Invitation | None:
    """Return the live invitation with this token. Call inside the tenant that the token names."""
    return live().filter(digest=tokens.digest(token)).select_related("invited_by__user").first()


@transaction.atomic
def invite(
    actor: Actor, email: str, *, roles: Sequence[str] = (), subject: str = ""
) -> tuple[Invitation, str]:
    """Return the invitation and its path. It replaces an earlier one on the same terms."""
    actor.require_role(Role.ADMIN)
    email = email.strip().lower()
    if not roles and not subject:
        raise Invalid(_("Choose a role, or name whose memory is theirs."))
    if members.of_tenant(actor.tenant).filter(user__email=email).exists():
        raise WrongState(_("They are a member already."))
    person = members.lock_without_login(subject) if subject else None
    earlier = live().filter(email=email).first()
    if earlier and (set(earlier.roles), earlier.subject) != (set(roles), person):
        raise WrongState(_("They have an invitation on other terms. Withdraw it first."))
    return _issue(actor, email, roles, person)


@transaction.atomic
def invite_again(actor: Actor, member_id: uuid.UUID) -> tuple[Invitation, str]:
    """Reset a member's sign-in, and give them a way to set it up anew. It adds no role."""
    return _issue(actor, members.reset_sign_in(actor, member_id).user.email, (), None)


def _issue(
    actor: Actor, email: str, roles: Sequence[str], person: Subject | None
) -> tuple[Invitation, str]:
    token = tokens.make(tokens.INVITATION_PREFIX, actor.tenant.id)
    terms = {
        "digest": tokens.digest(token),
        "roles": sorted(roles),
        "subject": person,
        "invited_by": actor.member,
        "created_at": timezone.now(),
        "expires_at": timezone.now() + LIFETIME,
    }
    invitation = Invitation.objects.update_or_create(terms, email=email)[0]
    trail.record(
        actor,
        Action.MEMBER_INVITED,
        [invitation],
        subject_id=invitation.subject_id,
        outcome="reset" if invitation.is_reset else "",
        reasons=roles,
    )
    return invitation, reverse("invitation", args=[token])


def send(invitation: Invitation, url: str) -> bool:
    """Email the link, and return whether it went. Not by a job, which would have to store it."""
    if not settings.EMAIL_HOST:
        return False
    title = _("Your sign-in to %s was reset") if invitation.is_reset else _("Your invitation to %s")
    subject = title % invitation.tenant.name
    body = render_to_string("email/invitation.txt", {"invitation": invitation, "url": url})
    return not mail.attempt(subject, body, invitation.email, what=f"Invitation {invitation.id}")


@transaction.atomic
def withdraw(actor: Actor, invitation_id: uuid.UUID) -> None:
    actor.require_role(Role.ADMIN)
    if not Invitation.objects.filter(id=invitation_id).delete()[0]:
        raise NotFound
    trail.record(actor, Action.INVITATION_WITHDRAWN, [invitation_id])


def is_claimable(invitation: Invitation) -> bool:
    user = User.objects.filter(email=invitation.email).first()
    return not (user and (user.has_usable_password() or members.is_shared(user, invitation.tenant)))


@transaction.atomic
def accept(invitation: Invitation, user: User) -> Member:
    """Join with an existing login, to which the user has signed in with its own credentials."""
    if user.email != invitation.email:
        raise Forbidden(_("This invitation is for another address."))
    return _join(invitation, "")


@transaction.atomic
def claim(invitation: Invitation, *, name: str, password: str | None = None) -> Member:
    """Join as a newcomer, who chooses a password or comes through the tenant's provider.

    A login that is in use is refused: someone else may have set it up under this address.
    """
    list(User.objects.select_for_update(no_key=True).filter(email=invitation.email))
    if not is_claimable(invitation):
        raise Forbidden(_("This address has a login already. Sign in with it to accept."))
    member = _join(invitation, name)
    members.wipe_sign_in(member)  # whatever an earlier holder left behind
    member.user.set_password(password)
    member.user.save(update_fields=["password"])
    return member


def _join(invitation: Invitation, name: str) -> Member:
    # Of two requests at once, only one deletes the row.
    if not live().filter(id=invitation.id, digest=invitation.digest).delete()[0]:
        raise NotFound
    member = members.save_member(
        Actor(invitation.tenant, member=invitation.invited_by),
        invitation.email,
        name=name,
        roles=invitation.roles,
        subject=invitation.subject.external_id if invitation.subject else "",
    )
    trail.record(Actor(member.tenant, member=member), Action.MEMBER_JOINED, [invitation])
    return member
