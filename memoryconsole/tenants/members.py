"""Who belongs to a tenant, and in which roles."""

import uuid
from collections.abc import Sequence

from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.lib.errors import Invalid, WrongState, one
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import (
    REMOVED,
    Invitation,
    Link,
    Member,
    Role,
    Session,
    Subject,
    Tenant,
    User,
    validate,
)

# Sent with `member`, and `whole_login` if no other tenant relies on it, for higher layers to
# drop the ways in that they keep: a provider's identity, and second factors.
sign_in_wiped = Signal()
# Sent with `member` and the `others`, for higher layers to refuse if none of those could get in.
admin_leaving = Signal()


def of_tenant(tenant: Tenant) -> QuerySet[Member]:
    members = Member.objects.filter(tenant=tenant).exclude(REMOVED)
    return members.select_related("user").order_by("user__email")


def with_role(tenant: Tenant, *roles: Role) -> QuerySet[Member]:
    """Return the members who hold any of these roles and can sign in."""
    return of_tenant(tenant).filter(roles__overlap=list(roles), user__is_active=True)


def of_login(user: User) -> QuerySet[Member]:
    members = Member.objects.filter(user=user, tenant__fenced_at=None).exclude(REMOVED)
    return members.select_related("tenant", "user").order_by("created_at")


def is_shared(user: User, tenant: Tenant) -> bool:
    """Whether the login also opens another tenant. If so, it is not this one's to hand over."""
    return of_login(user).exclude(tenant=tenant).exists()


def get_member(actor: Actor, member_id: uuid.UUID) -> Member:
    actor.require_role(Role.ADMIN)
    return one(of_tenant(actor.tenant), id=member_id)


@transaction.atomic
def save_member(
    actor: Actor, email: str, *, name: str = "", roles: Sequence[str] = (), subject: str = ""
) -> Member:
    """Make the login and the membership if they are new, and add what is given to them."""
    email = email.strip().lower()
    user = User.objects.filter(email=email).first()
    user = user or User(email=email, password=make_password(None))
    user.name = name or user.name
    validate(user)
    user.save()
    member = Member.objects.filter(tenant=actor.tenant, user=user).first()
    member = member or Member(tenant=actor.tenant, user=user)
    person = scopes.lock_subject(subject) if subject else None
    _change(actor, member, {*member.roles, *roles}, person)
    return member


@transaction.atomic
def change_member(
    actor: Actor, member_id: uuid.UUID, *, roles: Sequence[str], subject: str = ""
) -> None:
    """Set a member's roles, and their subject if they have none. Only removal takes it away."""
    member = _locked(actor, member_id)
    if Role.ADMIN not in roles:
        _require_another_admin(member)
    person = lock_without_login(subject) if subject else None
    _change(actor, member, set(roles), person)


def lock_without_login(subject: str) -> Subject:
    person = scopes.lock_subject(subject)
    if Member.objects.filter(subject=person).exists():
        raise WrongState(_("That person has a login already."))
    return person


def _change(actor: Actor, member: Member, roles: set[str], subject: Subject | None) -> None:
    if subject and member.subject_id not in (None, subject.id):
        raise WrongState(_("This login belongs to another subject already."))
    gained, lost = sorted(roles - set(member.roles)), sorted(set(member.roles) - roles)
    member.roles, member.subject = sorted(roles), subject or member.subject
    if not member.roles and not member.subject:
        raise Invalid(_("A member needs a role, a subject, or both."))
    validate(member)
    if lost:
        entries.record(Change.ROLES_CHANGED, member=member.id, roles=lost, on=False)
    if gained and not member._state.adding:
        entries.record(Change.ROLES_CHANGED, member=member.id, roles=gained, on=True, lifts=True)
    member.save()
    changes = [*(f"+{role}" for role in gained), *(f"-{role}" for role in lost)]
    subject_id = subject.id if subject else None
    trail.record(actor, Action.MEMBER_SAVED, [member], subject_id=subject_id, reasons=changes)


@transaction.atomic
def remove(actor: Actor, member_id: uuid.UUID) -> None:
    member = _locked(actor, member_id)
    _require_another_admin(member)
    entries.record(Change.MEMBER_REMOVED, member=member.id)
    trail.record(actor, Action.MEMBER_REMOVED, [member])
    end(member)


def end(member: Member) -> None:
    Invitation.objects.filter(email=member.user.email).delete()
    wipe_sign_in(member)
    if member.roles:
        Member.objects.filter(id=member.id).update(roles=[], subject=None)
    else:
        # Nothing would tie their email to their subject, so no erasure could find it.
        member.delete()
        User.objects.filter(id=member.user_id, memberships=None).delete()


@transaction.atomic
def reset_sign_in(actor: Actor, member_id: uuid.UUID) -> Member:
    """Wipe a member's password and second factors. They get back in by invitation."""
    member = _locked(actor, member_id)
    if member == actor.member:
        raise WrongState(_("Change your own sign-in on your account page."))
    if is_shared(member.user, actor.tenant):
        raise WrongState(_("This login is not this tenant’s alone. Ask the operator."))
    wipe_sign_in(member)
    entries.record(Change.SIGN_IN_RESET, member=member.id)
    trail.record(actor, Action.SIGN_IN_RESET, [member])
    return member


def wipe_sign_in(member: Member) -> None:
    """Close every way in, except what another tenant relies on."""
    Link.objects.filter(member=member).delete()
    if whole_login := not is_shared(member.user, member.tenant):
        User.objects.filter(id=member.user_id).update(password=make_password(None))
        Session.objects.filter(user=member.user_id).delete()
    sign_in_wiped.send(Member, member=member, whole_login=whole_login)


def _locked(actor: Actor, member_id: uuid.UUID) -> Member:
    actor.tenant.locked()  # or two admins could each remove the other
    return get_member(actor, member_id)


def _require_another_admin(member: Member) -> None:
    if Role.ADMIN not in member.roles:
        return
    others = with_role(member.tenant, Role.ADMIN).exclude(id=member.id)
    if not others.exists():
        raise WrongState(_("This is the only admin. Make someone else one first."))
    admin_leaving.send(Member, member=member, others=others)
