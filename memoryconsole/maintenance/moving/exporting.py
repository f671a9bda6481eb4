import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from django.core.management import CommandError
from django.db import connection
from django.db.models import Model
from django.utils import timezone
from psycopg import IsolationLevel

from memoryconsole import __version__
from memoryconsole.audit import earlier_keys, trail
from memoryconsole.audit.models import Action
from memoryconsole.catalogue.registry import Table
from memoryconsole.ledger import entries
from memoryconsole.ledger.models import Applied
from memoryconsole.maintenance import snapshots, sql
from memoryconsole.maintenance.moving import contents, file
from memoryconsole.reembedding.models import Host
from memoryconsole.tenants import tokens
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import current_tenant_id, tenant_scope
from memoryconsole.tenants.models import Tenant, User

# An entry is named before its transaction commits, and perhaps by another host's clock.
LEDGER_OVERLAP = timedelta(hours=1)
WHOSE: dict[type[Model], str] = {
    Tenant: "id = %s",
    User: "id IN (SELECT user_id FROM tenants_member WHERE tenant_id = %s)",
}


def export_tenant(slug: str, path: Path) -> file.Manifest:
    tenant = Tenant.objects.filter(slug=slug, fenced_at=None).first()
    if tenant is None:
        raise CommandError(f"There is no tenant {slug!r}.")
    with snapshots.atomic_file(path) as draft:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            manifest = _write(archive, tenant)
        # Before the file appears, so that none is ever there unrecorded.
        with tenant_scope(tenant.id):
            trail.record(Actor(tenant), Action.TENANT_EXPORTED, [tenant])
    return manifest


@contextmanager
def _snapshot(tenant_id: uuid.UUID) -> Iterator[None]:
    connection.ensure_connection()
    session = connection.connection
    session.isolation_level = IsolationLevel.REPEATABLE_READ
    try:
        with tenant_scope(tenant_id):
            yield
    finally:
        if not session.closed:
            session.isolation_level = None


def _write(archive: zipfile.ZipFile, tenant: Tenant) -> file.Manifest:
    began = timezone.now()
    since = began - LEDGER_OVERLAP
    with _snapshot(tenant.id):
        if Tenant.objects.get(id=tenant.id).fenced_at:
            raise CommandError(f"The tenant {tenant.slug!r} is being erased.")
        applied = Applied.objects.filter(id__gte=entries.stamp(since))
        manifest = file.Manifest(
            type=file.TYPE,
            format=file.FORMAT,
            version=__version__,
            exported_at=began,
            tenant_id=tenant.id,
            slug=tenant.slug,
            digest_key=tokens.tenant_key(),
            audit_keys=earlier_keys.trusted(),
            embedding_hosts=sorted(Host.objects.values_list("name", flat=True)),
            ledger_since=since,
            ledger_applied=sorted(applied.values_list("id", flat=True)),
            tables={
                table.name: file.add_table(
                    archive, table.name, contents.columns(table), _rows(table)
                )
                for table in contents.carried()
            },
        )
    file.add_manifest(archive, manifest)
    return manifest


def _rows(table: Table) -> Iterator[str]:
    """Yield the tenant's rows in this table, as JSON that PostgreSQL writes."""
    columns = ", ".join(
        f"{sql.quoted(name)}::text::json AS {sql.quoted(name)}"
        if type == "vector"
        else sql.quoted(name)
        for name, type in contents.columns(table).items()
    )
    whose = WHOSE.get(table.model, "tenant_id = %s")
    rows = f"SELECT {columns} FROM {sql.quoted(table.name)} WHERE {whose}"
    query = f"COPY (SELECT row_to_json(each_row) FROM ({rows}) each_row) TO STDOUT"
    with connection.cursor() as cursor, cursor.copy(query, [current_tenant_id()]) as copy:
        for (row,) in copy.rows():
            yield row
