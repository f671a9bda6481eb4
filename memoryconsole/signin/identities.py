"""Maps a provider's claims to a member or a person of the tenant that trusts the provider."""

import uuid
from dataclasses import dataclass

from django.db import transaction
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Forbidden
from memoryconsole.signin.models import Identity, SignInSettings
from memoryconsole.signin.oidc import Claims
from memoryconsole.tenants import invitations, members, scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Invitation, Member, Subject, Tenant, User
from memoryconsole.tenants.tokens import tenant_digest

EMAIL_CLAIMS = ("email", "email_verified")
# RFC 8176's names for showing something that one has.
POSSESSION = {"otp", "hwk", "swk", "sms", "tel", "sc"}


class Refused(Forbidden):
    """The provider knows them, and the tenant does not let them in. The code is for the trail."""

    def __init__(self, code: str, detail: str, member_id: uuid.UUID | None = None) -> None:
        super().__init__(detail)
        self.code, self.member_id = code, member_id


@dataclass(frozen=True)
class Proof:
    """What shows whose account this is, in place of a verified email."""

    # The digest of an invitation's token, if they came from its page.
    invitation: str
    # The login that they are signed in to. With no invitation, they must have signed in just now.
    login: User | None


def wanted_claims(own: SignInSettings, *, staff: bool) -> tuple[str, ...]:
    return EMAIL_CLAIMS if staff or own.subject_claim == "email" else (own.subject_claim,)


def showed_second_factor(claims: Claims) -> bool:
    named = claims.get("amr")
    methods = set(map(str, named)) if isinstance(named, list) else set()
    return "mfa" in methods or (len(methods) > 1 and bool(methods & POSSESSION))


def satisfies(own: SignInSettings, *, second_factor: bool) -> bool:
    """Whether a sign-in through the provider is enough for the staff pages."""
    return second_factor or own.provider_asks_second_factor or not own.requires_second_factor


def sign_in_person(tenant: Tenant, own: SignInSettings, claims: Claims) -> Subject:
    """Return the person that the claims name. Signing in never creates a subject."""
    claim = own.subject_claim
    external_id = _verified_email(claims) if claim == "email" else _text(claims, claim)
    external_id = scopes.subject_for(Actor(tenant), external_id)
    person = Subject.objects.filter(external_id=external_id, in_preview=False).first()
    if person is None:
        raise Refused("no_subject", _("Nothing is remembered about you here."))
    if person.fenced_at:
        raise Refused("erased", _("What was remembered about you here is being erased."))
    trail.record(Actor(tenant, person=person), Action.PERSON_SIGNED_IN, subject_id=person.id)
    return person


@transaction.atomic
def sign_in_member(
    tenant: Tenant, own: SignInSettings, claims: Claims, proof: Proof | None = None
) -> Identity:
    """Return the identity that the claims name, tying it to a member on its first sign-in."""
    # Two first sign-ins at once would both find no identity.
    SignInSettings.objects.select_for_update(no_key=True).get()
    digest = tenant_digest("identity", f"{own.issuer} {_text(claims, 'sub')}")
    member = _proven(tenant, own, claims, proof) if proof else None
    identity = Identity.objects.filter(digest=digest).first()
    member = member or (identity.member if identity else _by_email(tenant, claims))
    if identity and identity.member != member:
        detail = _("That account belongs to another member here. Sign in with your own.")
        raise Refused("account_in_use", detail, member.id)
    identity = identity or _bind(own, member, digest)
    if not member.user.is_active:
        raise Refused("inactive", _("This login is turned off. Ask an admin."), member.id)
    if member.roles and not satisfies(own, second_factor=showed_second_factor(claims)):
        raise Refused(
            "no_second_factor",
            _("Staff here need a second factor, and your provider did not say that you used one."),
            member.id,
        )
    trail.record(Actor(tenant, member=member), Action.MEMBER_SIGNED_IN, outcome="provider")
    return identity


def _bind(own: SignInSettings, member: Member, digest: str) -> Identity:
    if Identity.objects.filter(member=member, issuer=own.issuer).exists():
        raise Refused(
            "other_identity",
            _("The member with your email signs in with another account. Ask an admin."),
            member.id,
        )
    Identity.objects.filter(member=member).delete()
    identity = Identity.objects.create(member=member, issuer=own.issuer, digest=digest)
    trail.record(Actor(member.tenant, member=member), Action.IDENTITY_BOUND, [identity])
    return identity


def _proven(tenant: Tenant, own: SignInSettings, claims: Claims, proof: Proof) -> Member:
    """Return the member whose invitation or login they hold. No address in the claims counts."""
    if proof.invitation:
        invitation = invitations.live().filter(digest=proof.invitation).first()
        if invitation is None:
            raise Refused("no_invitation", _("This invitation no longer works. Ask for another."))
        if proof.login and proof.login.email == invitation.email:
            return invitations.accept(invitation, proof.login)
        return _join(invitation, claims)
    member = members.of_tenant(tenant).filter(user=proof.login).first() if proof.login else None
    if member is None:
        raise Refused("not_signed_in", _("Sign in again with your password, and then connect."))
    # Or a stolen password, with any account at the provider, would still be a way in.
    if member.roles and own.provider_only:
        detail = _("A password no longer counts here. Ask an admin for an invitation.")
        raise Refused("provider_required", detail, member.id)
    return member


def _by_email(tenant: Tenant, claims: Claims) -> Member:
    email = _verified_email(claims)
    # Beyond ASCII, lower() can turn one person's address into another's.
    email = email.lower() if email.isascii() else email
    if member := members.of_tenant(tenant).filter(user__email=email).first():
        return member
    if invitation := invitations.live().filter(email=email).first():
        return _join(invitation, claims)
    raise Refused("no_member", _("%s is not a member here. Ask an admin to invite you.") % email)


def _join(invitation: Invitation, claims: Claims) -> Member:
    # The provider's word is the tenant's own, so it cannot speak for a login that is in use.
    if not invitations.is_claimable(invitation):
        raise Refused(
            "login_in_use",
            _("%s has a login already. Open your invitation’s link, and sign in with that login.")
            % invitation.email,
        )
    name = claims.get("name")
    name = name[: limits.NAME_CHARS] if isinstance(name, str) and name.isprintable() else ""
    return invitations.claim(invitation, name=name)


def _verified_email(claims: Claims) -> str:
    email = _text(claims, "email")
    # Some providers send the word.
    if str(claims.get("email_verified")).lower() != "true":
        raise Refused("unverified_email", _("Your provider has not verified your email address."))
    return email


def _text(claims: Claims, name: str) -> str:
    value = claims.get(name)
    text = str(value) if type(value) in (str, int) else ""
    if not text or len(text) > limits.NAME_CHARS or not text.isprintable():
        raise Refused(
            "no_claim", _("Your provider sent no usable “%s” claim. Tell an admin.") % name
        )
    return text
