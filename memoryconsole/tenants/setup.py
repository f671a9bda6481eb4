"""Making tenants and members."""

from collections.abc import Sequence
from pathlib import Path

from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import models, transaction

from memoryconsole import limits
from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.errors import Invalid
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Logo, Member, Tenant, User

LOGO_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}


def create_tenant(
    slug: str, *, name: str | None = None, return_url: str | None = None, logo: Path | None = None
) -> Tenant:
    tenant = Tenant(slug=slug, name=name or slug)
    with tenant_scope(tenant.id):
        _save(tenant)
        trail.record(Actor(tenant), Action.TENANT_CREATED, [tenant])
        if return_url or logo:
            update_tenant(Actor(tenant), return_url=return_url, logo=logo)
    return tenant


@transaction.atomic
def update_tenant(
    actor: Actor,
    *,
    name: str | None = None,
    return_url: str | None = None,
    logo: Path | None = None,
) -> None:
    tenant = actor.tenant
    if name is not None:
        tenant.name = name
    if return_url is not None:
        tenant.return_url = return_url and check_return_url(return_url)
    if logo is not None:
        if logo.suffix.lower() not in LOGO_TYPES or not logo.is_file():
            raise Invalid(f"Name a file that ends in {', '.join(LOGO_TYPES)}.", field="logo")
        if logo.stat().st_size > limits.LOGO_BYTES:
            raise Invalid(f"The limit is {limits.LOGO_BYTES} bytes.", field="logo")
        tenant.logo_type = LOGO_TYPES[logo.suffix.lower()]
        Logo.objects.update_or_create({"image": logo.read_bytes()})
    _save(tenant)
    trail.record(actor, Action.TENANT_CHANGED, [tenant])


def check_return_url(url: str) -> str:
    try:
        URLValidator(schemes=["http", "https"])(url)
    except ValidationError:
        raise Invalid("Give a full http or https address.", field="return_url") from None
    return url


@transaction.atomic
def save_member(
    actor: Actor, email: str, *, name: str = "", roles: Sequence[str] = (), subject: str = ""
) -> Member:
    """Make the login and the membership if they are new, and add what is given to them."""
    email = email.strip().lower()
    user = User.objects.filter(email=email).first()
    user = user or User(email=email, password=make_password(None))
    user.name = name or user.name
    _save(user)
    member = Member.objects.filter(tenant=actor.tenant, user=user).first()
    member = member or Member(tenant=actor.tenant, user=user)
    member.roles = sorted({*member.roles, *roles})
    if subject:
        member.subject = scopes.lock_subject(subject)
    if not member.roles and not member.subject:
        raise Invalid("A member needs a role, a subject, or both.")
    _save(member)
    trail.record(actor, Action.MEMBER_SAVED, [member], subject_id=member.subject_id)
    return member


def _save(instance: models.Model) -> None:
    try:
        instance.full_clean()
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        raise Invalid(messages[0], field=field) from None
    instance.save()
