"""The link with which whoever started a new installation makes its first tenant and admin."""

from datetime import timedelta

from django.core import signing
from django.urls import reverse
from django.utils.text import slugify

from memoryconsole.lib import sql
from memoryconsole.lib.errors import NotFound
from memoryconsole.tenants import members, setup
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Member, Role, Tenant

LIFETIME = timedelta(days=1)
SALT = "first run"


def path() -> str:
    return reverse("first_run", args=[signing.dumps("", salt=SALT).replace(":", ".")])


def is_open(token: str) -> bool:
    """Whether the link is valid and there is no tenant yet."""
    try:
        signing.loads(token.replace(".", ":"), salt=SALT, max_age=LIFETIME)
    except signing.BadSignature:
        return False
    return not Tenant.objects.exists()


def complete(token: str, *, organisation: str, name: str, email: str, password: str) -> Member:
    tenant = Tenant(slug=slugify(organisation)[:63] or "main", name=organisation)
    with tenant_scope(tenant.id):
        sql.run("SELECT pg_advisory_xact_lock(hashtext(%s))", [SALT])
        if not is_open(token):
            raise NotFound
        setup.add_tenant(tenant)
        roles = [Role.ADMIN, Role.PRIVACY_OFFICER]
        member = members.save_member(Actor(tenant), email, name=name, roles=roles)
        member.user.set_password(password)
        member.user.save(update_fields=["password"])
    return member
