"""What concerns a login as a whole, in every tenant that it belongs to."""

from allauth.mfa.models import Authenticator
from django.db.models import QuerySet

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.signin import refusals
from memoryconsole.signin.models import SignInSettings
from memoryconsole.tenants import members
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Member, Session, Tenant, User


def record(user: User, action: Action, outcome: str = "") -> None:
    for member in members.of_login(user):
        with tenant_scope(member.tenant_id):
            trail.record(Actor(member.tenant, member=member), action, outcome=outcome)


def record_sign_in(user: User) -> None:
    """Record a sign-in by password or link in each tenant, as refused where it opens nothing."""
    for member in members.of_login(user):
        with tenant_scope(member.tenant_id):
            if needs_provider(member):
                refusals.record(member.tenant, "provider_required", member.id)
            else:
                trail.record(Actor(member.tenant, member=member), Action.MEMBER_SIGNED_IN)


def needs_provider(member: Member) -> bool:
    """Return whether only the provider may let this member in. Call inside their tenant."""
    return bool(member.roles) and SignInSettings.current().provider_only


def rename(user: User, name: str) -> None:
    user.name = name
    user.save(update_fields=["name"])
    record(user, Action.LOGIN_RENAMED)


def has_second_factor(user: User) -> bool:
    return bool(Authenticator.objects.filter(user=user, type=Authenticator.Type.TOTP).exists())


def remove_second_factor(user: User) -> None:
    """Remove the second factor and end the sessions of a login that no one tenant may reset."""
    for member in members.of_login(user):
        with tenant_scope(member.tenant_id):
            trail.record(Actor(member.tenant), Action.SIGN_IN_RESET, [member])
    Authenticator.objects.filter(user=user).delete()
    end_sessions(user)


def staff_without_second_factor(tenant: Tenant) -> QuerySet[Member]:
    staff = members.of_tenant(tenant).exclude(roles=[])
    have = Authenticator.objects.filter(type=Authenticator.Type.TOTP).values("user")
    return staff.exclude(user__in=have)


def end_sessions(user: User, *, keep: str | None = None) -> None:
    Session.objects.filter(user=user).exclude(session_key=keep or "").delete()
