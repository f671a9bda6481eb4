"""An admin's changes to how their tenant signs in."""

from typing import TypedDict, Unpack

from django.db import transaction
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.lib.errors import Invalid, WrongState
from memoryconsole.signin import oidc
from memoryconsole.signin.models import Identity, SignInSettings
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Role


class Provider(TypedDict):
    issuer: str
    client_id: str
    scopes: str
    for_staff: bool
    for_people: bool
    subject_claim: str
    provider_asks_second_factor: bool


@transaction.atomic
def require_second_factor(actor: Actor, *, on: bool) -> None:
    actor.require_role(Role.ADMIN)
    SignInSettings.objects.update_or_create({"requires_second_factor": on})
    trail.record(actor, Action.SECOND_FACTOR_REQUIRED, outcome="on" if on else "off")


@transaction.atomic
def require_provider(actor: Actor, *, proven: str) -> None:
    """Close staff's other ways in. `proven` is the fingerprint that the admin signed in under."""
    own = _locked(actor)
    if not own.admits_staff or proven != own.fingerprint:
        raise WrongState(
            _("First sign in through the provider as it is set now, to show that it lets you in.")
        )
    SignInSettings.objects.update(requires_provider=True)
    trail.record(actor, Action.PROVIDER_REQUIRED, outcome="on")


@transaction.atomic
def allow_passwords(actor: Actor) -> None:
    """Stop requiring the provider. The actor is an admin, or the operator."""
    if actor.member:
        actor.require_role(Role.ADMIN)
    if SignInSettings.objects.filter(requires_provider=True).update(requires_provider=False):
        trail.record(actor, Action.PROVIDER_REQUIRED, outcome="off")


@transaction.atomic
def save_provider(actor: Actor, client_secret: str, **provider: Unpack[Provider]) -> None:
    """Save the provider. An empty secret keeps the stored one, unless the issuer is new."""
    actor.require_role(Role.ADMIN)
    own = SignInSettings.current()
    is_new = own.issuer != provider["issuer"] or not own.client_secret
    if is_new and not client_secret:
        raise Invalid(_("Give the client secret for this issuer."), field="client_secret")
    # One that is down can still be turned off.
    if is_new or provider["for_staff"] or provider["for_people"]:
        try:
            oidc.discover(provider["issuer"])
        except oidc.ProviderFault as fault:
            raise Invalid(fault.detail, field="issuer") from None
    own = _locked(actor)  # only now, since the provider may be slow
    secret = own.encrypted(client_secret) if client_secret else own.client_secret
    values = {**provider, "client_secret": secret}
    if SignInSettings(**values).fingerprint != own.fingerprint:
        _refuse_while_required(own)
    # A tenant that was imported without its secret must prove the new one first.
    SignInSettings.objects.update_or_create(values | {"requires_provider": own.provider_only})
    Identity.objects.exclude(issuer=provider["issuer"]).delete()
    trail.record(actor, Action.PROVIDER_CHANGED, outcome="saved")


@transaction.atomic
def remove_provider(actor: Actor) -> None:
    own = _locked(actor)
    _refuse_while_required(own)
    SignInSettings.objects.all().delete()
    SignInSettings.objects.create(requires_second_factor=own.requires_second_factor)
    Identity.objects.all().delete()
    trail.record(actor, Action.PROVIDER_CHANGED, outcome="removed")


def _locked(actor: Actor) -> SignInSettings:
    actor.require_role(Role.ADMIN)
    actor.tenant.locked()  # as a change of admins does, so that two admins see each other's change
    return SignInSettings.current()


def _refuse_while_required(own: SignInSettings) -> None:
    if own.provider_only:
        raise Invalid(_("That could shut every admin out. First stop requiring the provider."))
