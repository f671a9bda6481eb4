"""Makes a new tenant from a file, in one transaction."""

from dataclasses import dataclass
from pathlib import Path

from django.core.exceptions import ValidationError
from django.core.management import CommandError

from memoryconsole.audit import earlier_keys, trail
from memoryconsole.audit.models import Action
from memoryconsole.maintenance import sql
from memoryconsole.maintenance.moving import file, withdrawals
from memoryconsole.maintenance.moving.loading import Loader
from memoryconsole.reembedding import reembed, reindex
from memoryconsole.tenants import ids, keys, tokens
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Key, Tenant


@dataclass(frozen=True)
class Imported:
    tenant: Tenant
    manifest: file.Manifest
    replayed: int
    reembedding: bool
    # Each live key with its new token, if those were asked for.
    tokens: list[tuple[Key, str]]


def import_tenant(
    path: Path, *, slug: str | None = None, new_tokens: bool = False, accept_erased: bool = False
) -> Imported:
    with file.opened(path) as source:
        manifest = source.manifest
        slug = _free(manifest["slug"] if slug is None else slug)
        if not accept_erased and withdrawals.tenant_was_erased(manifest):
            raise CommandError(
                f"This installation erased the whole tenant after {path} was written. To bring "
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
            issued = [_reissue(tenant, key) for key in keys.live_keys()] if new_tokens else []
            imported = Imported(tenant, manifest, replayed, bool(reembed.under_way()), issued)
    sql.rows("ANALYZE (SKIP_LOCKED)")
    return imported


def _free(slug: str) -> str:
    try:
        Tenant._meta.get_field("slug").clean(slug, None)
    except ValidationError as error:
        raise CommandError(f"The slug {slug!r} will not do. {error.messages[0]}") from None
    if Tenant.objects.filter(slug=slug).exists():
        raise CommandError(f"The slug {slug!r} is taken. Give the copy another with --slug.")
    return slug


def _reissue(tenant: Tenant, key: Key) -> tuple[Key, str]:
    token = tokens.make(tokens.KEY_PREFIX, tenant.id)
    Key.objects.filter(id=key.id).update(digest=tokens.digest(token), hint=token[-4:])
    trail.record(Actor(tenant), Action.KEY_CREATED, [key], subject_id=key.subject_id)
    return key, token
