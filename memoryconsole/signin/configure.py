"""An admin's changes to how their tenant signs in."""

from typing import TypedDict, Unpack

from django.db import transaction
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.lib.errors import Invalid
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
    secret = own.encrypted(client_secret) if client_secret else own.client_secret
    SignInSettings.objects.update_or_create({**provider, "client_secret": secret})
    Identity.objects.exclude(issuer=provider["issuer"]).delete()
    trail.record(actor, Action.PROVIDER_CHANGED, outcome="saved")


@transaction.atomic
def remove_provider(actor: Actor) -> None:
    actor.require_role(Role.ADMIN)
    required = SignInSettings.current().requires_second_factor
    SignInSettings.objects.all().delete()
    SignInSettings.objects.create(requires_second_factor=required)
    Identity.objects.all().delete()
    trail.record(actor, Action.PROVIDER_CHANGED, outcome="removed")
