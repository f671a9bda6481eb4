from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser

from memoryconsole.audit import earlier_keys, trail
from memoryconsole.audit.models import Action
from memoryconsole.maintenance import sql
from memoryconsole.maintenance.moving import withdrawals
from memoryconsole.maintenance.moving.file import Manifest, opened
from memoryconsole.maintenance.moving.loading import Loader
from memoryconsole.reembedding import reembed, reindex
from memoryconsole.tenants import ids, keys, tokens
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Key, Tenant


class Command(BaseCommand):
    help = "Make a new tenant from a file that `export_tenant` wrote."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--slug", help="for the new tenant, in place of the one in the file")
        parser.add_argument(
            "--print-keys",
            action="store_true",
            help="give each live key a new token, and print it after the key's id and agent",
        )
        parser.add_argument(
            "--accept-erased-tenant",
            action="store_true",
            help="go on although this installation has since erased the whole tenant",
        )

    def handle(self, *args: Any, file: Path, slug: str | None, **options: Any) -> str:
        with opened(file) as source:
            manifest = source.manifest
            slug = _unused_slug(manifest["slug"] if slug is None else slug)
            if not options["accept_erased_tenant"] and withdrawals.tenant_was_erased(manifest):
                raise CommandError(
                    f"This installation erased the whole tenant after {file} was written. To bring "
                    "it back all the same, add --accept-erased-tenant."
                )
            tenant_id = ids.shifted(manifest["tenant_id"], ids.new_shift())
            # By index, since the planner's statistics know nothing of these rows yet.
            with tenant_scope(tenant_id, by_index=True):
                Loader(source, slug).load()
                tenant = Tenant.objects.filter(id=tenant_id).first()
                if tenant is None:
                    raise source.damaged("it holds no tenant")
                earlier_keys.vouch_for(manifest["audit_keys"])
                trail.record(Actor(tenant), Action.TENANT_IMPORTED, [tenant, manifest["tenant_id"]])
                replayed = withdrawals.replay(manifest, tenant)
                reembed.notice()
                reindex.notice()
                live = keys.live_keys() if options["print_keys"] else ()
                issued = [_reissue(tenant, key) for key in live]
                report = "\n".join(_report(manifest, slug, replayed, issued))
        sql.rows("ANALYZE (SKIP_LOCKED)")
        return report


def _unused_slug(slug: str) -> str:
    try:
        Tenant._meta.get_field("slug").clean(slug, None)
    except ValidationError as error:
        raise CommandError(f"The slug {slug!r} will not do. {error.messages[0]}") from None
    if Tenant.objects.filter(slug=slug).exists():
        raise CommandError(f"The slug {slug!r} is taken. Give the copy another with --slug.")
    return slug


def _reissue(tenant: Tenant, key: Key) -> str:
    """Give the key a new token, and return the line that shows it."""
    token = tokens.make(tokens.KEY_PREFIX, tenant.id)
    Key.objects.filter(id=key.id).update(digest=tokens.digest(token), hint=token[-4:])
    trail.record(Actor(tenant), Action.KEY_CREATED, [key], subject_id=key.subject_id)
    return f"{key.id}\t{key.agent.name}\t{token}"


def _report(manifest: Manifest, slug: str, replayed: int, issued: list[str]) -> Iterator[str]:
    rows = sum(each["rows"] for each in manifest["tables"].values())
    yield (
        f"Imported {rows:,} rows as the tenant {slug}, as they were on "
        f"{manifest['exported_at']:%Y-%m-%d at %H:%M %Z}. Every id is new."
    )
    yield (
        f"Later withdrawals replayed from this installation's ledger: {replayed}. "
        "Any made elsewhere since, or in the original from now on, do not reach this copy."
    )
    if reembed.under_way():
        yield "Its vectors are from another embedder. `serve` replaces them in the background."
    if hosts := manifest["embedding_hosts"]:
        yield f"Add to its recipients, as they may have embedded its text: {', '.join(hosts)}."
    yield "Not carried over:"
    yield "  Keys' tokens. " + (
        "The new ones are below." if issued else "Make new keys with `create_key`."
    )
    yield "  Passwords, second factors, sessions and invitations. `create_member` prints a link."
    yield "  Assistants that people connected by signing in. They ask to sign in again."
    yield "  The sign-in provider's client secret. An admin gives it again."
    yield "  Webhooks' endpoints. No other system hears of an erasure until they are added again."
    yield "  Links to requests and receipts, and people's prepared downloads."
    yield from issued
