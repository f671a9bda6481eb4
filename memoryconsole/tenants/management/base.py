import re
from argparse import ArgumentTypeError
from pathlib import Path
from typing import Any

from django.core.files.base import ContentFile
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db.models import QuerySet

from memoryconsole.lib import limits
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Tenant

ENCODING_HINT = "Give --encoding NAME, such as --encoding windows-1252."
UNITS = {"KB": 10**3, "MB": 10**6, "GB": 10**9, "TB": 10**12}


class TenantCommand(BaseCommand):
    """A command that acts inside one tenant. What `act` returns is printed after the commit."""

    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", help="the tenant")

    def tenants(self) -> QuerySet[Tenant]:
        return Tenant.objects.filter(fenced_at=None)

    def handle(self, *args: Any, slug: str, **options: Any) -> str:
        tenant = self.tenants().filter(slug=slug).first()
        if tenant is None:
            raise CommandError(f"There is no tenant {slug!r}. Make it with create_tenant.")
        with tenant_scope(tenant.id):
            return self.act(Actor(tenant), options)

    def act(self, actor: Actor, options: dict[str, Any]) -> str:
        raise NotImplementedError


def subject_id(text: str) -> str:
    # An unset shell variable must not turn a key for one person into a key for everyone.
    if not text.strip() or len(text) > limits.NAME_CHARS:
        raise ArgumentTypeError(f"a subject id has 1 to {limits.NAME_CHARS} characters")
    return text


def logo_file(name: str) -> "ContentFile[bytes]":
    if not Path(name).is_file():
        raise ArgumentTypeError("Name a file that exists.")
    with Path(name).open("rb") as file:
        return ContentFile(file.read(limits.LOGO_BYTES + 1), name)


def size_or_none(text: str) -> int | None:
    if text.lower() == "none":
        return None
    if not (size := re.fullmatch(r"(\d{1,6}(?:\.\d{1,3})?) ?([KMGT]B)", text.upper())):
        raise ArgumentTypeError("Give a size such as 500MB or 1.5GB, or `none`.")
    return round(float(size[1]) * UNITS[size[2]])


def describe_storage(tenant: Tenant, used: int) -> str:
    def size(count: int) -> str:
        unit = next((each for each in reversed(UNITS) if count >= UNITS[each]), "KB")
        return f"{count / UNITS[unit]:.1f} {unit}"

    if (limit := tenant.storage_limit) is None:
        return f"Tenant {tenant.slug} stores {size(used)}, and has no limit."
    refused = " New writes are refused." if used >= limit else ""
    return f"Tenant {tenant.slug} stores {size(used)}, and its limit is {size(limit)}.{refused}"


def add_encoding(parser: CommandParser) -> None:
    about = "such as windows-1252; by default UTF-8, or what a byte-order mark says"
    parser.add_argument("--encoding", default="", metavar="NAME", help=about)


def add_branding(parser: CommandParser) -> None:
    parser.add_argument("--name", help="what people see at the top of their page")
    parser.add_argument("--return-url", help="where the page's link back leads")
    parser.add_argument("--logo", type=logo_file, help="a PNG, JPEG, WebP or SVG file")
