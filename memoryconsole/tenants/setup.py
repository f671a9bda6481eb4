"""Making and changing tenants."""

import re
from contextlib import suppress
from pathlib import PurePath
from typing import Any
from xml.etree import ElementTree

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
# These go into a header, so nothing but a host and a port gets through.
ORIGIN = re.compile(
    r"((?:https://[a-z0-9-]+(?:\.[a-z0-9-]+)*|http://(?:localhost|127\.0\.0\.\d+))(?::[0-9]{1,5})?)/?"
)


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
    frame_origins: list[str] | None = None,
    accent: str | None = None,
) -> None:
    """Change a tenant's settings. Each that is None stays as it is."""
    if logo is not None and remove_logo:
        raise Invalid("Give a new logo or remove the old one, not both.", field="logo")
    tenant = actor.tenant.locked()
    given = {
        "name": name,
        "return_url": return_url and check_return_url(return_url),
        "frame_origins": frame_origins and sorted(set(map(_origin, frame_origins))),
        "accent": accent and _colour(accent),
    }
    given = {key: each for key, each in given.items() if each is not None}
    changes = trail.changed(tenant, given)
    changes += ["logo"] if logo is not None or remove_logo else []
    for key, each in given.items():
        setattr(tenant, key, each)
    if logo is not None:
        if PurePath(logo.name or "").suffix.lower() not in LOGO_TYPES:
            raise Invalid(f"Name a file that ends in {', '.join(LOGO_TYPES)}.", field="logo")
        if logo.size > limits.LOGO_BYTES:
            raise Invalid(f"The limit is {limits.LOGO_BYTES} bytes.", field="logo")
        tenant.logo_type = _image_type(image := logo.read())
        Logo.objects.update_or_create({"image": image})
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


def _origin(typed: str) -> str:
    if not (origin := ORIGIN.fullmatch(typed.lower())):
        cause = "is not an origin such as https://app.example.com. Only localhost may use http."
        raise Invalid(f"{typed[:80]} {cause}", field="frame_origins")
    return origin[1]


def _colour(typed: str) -> str:
    if not (digits := re.fullmatch("#?([0-9a-f]{3}|[0-9a-f]{6})", typed.lower())):
        raise Invalid("Give a colour such as #14635a.", field="accent")
    return "#" + (digits[1] if len(digits[1]) == 6 else "".join(each * 2 for each in digits[1]))


def _image_type(image: bytes) -> str:
    """Return the media type that the file's contents show it to be."""
    if image.startswith(b"\x89PNG\r\n\x1a\n"):
        return "image/png"
    if image.startswith(b"\xff\xd8\xff"):
        return "image/jpeg"
    if (image[:4], image[8:12]) == (b"RIFF", b"WEBP"):
        return "image/webp"
    with suppress(ElementTree.ParseError, ValueError, LookupError):
        # Expat fetches no external entity, and limits how far the others expand.
        if ElementTree.fromstring(image).tag == "{http://www.w3.org/2000/svg}svg":
            return "image/svg+xml"
    raise Invalid("This is not a PNG, JPEG, WebP or SVG image.", field="logo")


def check_return_url(url: str) -> str:
    try:
        URLValidator(schemes=["http", "https"])(url)
    except ValidationError:
        raise Invalid("Give a full http or https address.", field="return_url") from None
    return url
