"""Making and changing tenants."""

from pathlib import PurePath
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.validators import URLValidator
from django.db import transaction

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Logo, Tenant, validate

LOGO_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}


def create_tenant(
    slug: str,
    *,
    name: str | None = None,
    return_url: str | None = None,
    logo: "File[Any] | None" = None,
) -> Tenant:
    tenant = Tenant(slug=slug, name=name or slug)
    with tenant_scope(tenant.id):
        add_tenant(tenant)
        if return_url or logo:
            update_tenant(Actor(tenant), return_url=return_url, logo=logo)
    return tenant


def add_tenant(tenant: Tenant) -> None:
    """Validate and save a new tenant. Call inside it."""
    validate(tenant)
    tenant.save()
    trail.record(Actor(tenant), Action.TENANT_CREATED, [tenant])


@transaction.atomic
def update_tenant(
    actor: Actor,
    *,
    name: str | None = None,
    return_url: str | None = None,
    logo: "File[Any] | None" = None,
    remove_logo: bool = False,
    requires_reason: bool | None = None,
) -> None:
    """Change a tenant's settings. Each that is None stays as it is."""
    if logo is not None and remove_logo:
        raise Invalid("Give a new logo or remove the old one, not both.", field="logo")
    tenant = actor.tenant.locked()
    changes = []
    if name is not None:
        tenant.name = name
    if return_url is not None:
        tenant.return_url = return_url and check_return_url(return_url)
    if logo is not None:
        if (suffix := PurePath(logo.name or "").suffix.lower()) not in LOGO_TYPES:
            raise Invalid(f"Name a file that ends in {', '.join(LOGO_TYPES)}.", field="logo")
        if logo.size > limits.LOGO_BYTES:
            raise Invalid(f"The limit is {limits.LOGO_BYTES} bytes.", field="logo")
        tenant.logo_type = LOGO_TYPES[suffix]
        Logo.objects.update_or_create({"image": logo.read()})
    elif remove_logo:
        tenant.logo_type = ""
        Logo.objects.all().delete()
    if requires_reason not in (None, tenant.requires_reason):
        tenant.requires_reason = bool(requires_reason)
        changes.append("reasons_required" if requires_reason else "reasons_not_required")
    validate(tenant)
    tenant.save()
    actor.tenant.refresh_from_db()
    trail.record(actor, Action.TENANT_CHANGED, [tenant], reasons=changes)


def check_return_url(url: str) -> str:
    try:
        URLValidator(schemes=["http", "https"])(url)
    except ValidationError:
        raise Invalid("Give a full http or https address.", field="return_url") from None
    return url
