"""The first wall between tenants: every query is filtered by the tenant that was entered."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from django.db import models, transaction
from django.dispatch import Signal

from memoryconsole.lib import sql

if TYPE_CHECKING:
    from memoryconsole.tenants.models import Tenant  # noqa: F401

SETTING = "memoryconsole.tenant"

# Sent once the work in a tenant has succeeded, while its transaction can still fail.
before_commit = Signal()

_entered: ContextVar[uuid.UUID | None] = ContextVar("tenant", default=None)
M = TypeVar("M", bound=models.Model)


class NoTenant(RuntimeError):
    pass


def current_tenant_id() -> uuid.UUID:
    if (tenant_id := _entered.get()) is None:
        raise NoTenant("Enter a tenant first, with tenant_scope().")
    return tenant_id


def _enter(tenant_id: uuid.UUID, by_index: bool, timeout: float) -> None:
    values = {
        SETTING: str(tenant_id),
        # By index, a prepared statement keeps its first plan: planning costs more than running it.
        "plan_cache_mode": "force_generic_plan" if by_index else "force_custom_plan",
        "jit": "off",
        # Parallel workers are slow to start, read past a limit, and take other requests' cores.
        "max_parallel_workers_per_gather": "0",
    }
    values |= {"enable_seqscan": "off"} if by_index else {}
    values |= {"statement_timeout": f"{timeout}s"} if timeout else {}
    # Local to the transaction, or they would pass to the connection's next user.
    calls = (f"set_config('{name}', %s, true)" for name in values)
    sql.run(f"SELECT {', '.join(calls)}", list(values.values()))


@contextmanager
def tenant_scope(
    tenant_id: uuid.UUID, *, by_index: bool = False, timeout: float = 0
) -> Iterator[None]:
    """Open a transaction in which only this tenant's rows exist, to Django and to PostgreSQL.

    `by_index` is for work that touches few rows. Without it, a plan made while a table was small
    would go on reading all of that table as it grew. `timeout` is the seconds that any one
    statement may take.
    """
    if _entered.get() not in (None, tenant_id):
        raise RuntimeError("Leave one tenant before entering another.")
    token = _entered.set(tenant_id)
    outermost = token.old_value in (None, token.MISSING)
    try:
        if outermost:
            # Or a table that was sampled while nearly empty would be planned for as empty.
            sql.run("SELECT forget_small_samples()")
        with transaction.atomic(durable=outermost):
            _enter(tenant_id, by_index, timeout)
            yield
            if outermost and not transaction.get_rollback():
                before_commit.send(None)
    finally:
        _entered.reset(token)


@contextmanager
def as_nobody() -> Iterator[None]:
    """Enter a tenant that does not exist, in Django alone, so that a probe can test this wall."""
    token = _entered.set(uuid.uuid4())
    try:
        yield
    finally:
        _entered.reset(token)


class CurrentTenant(models.Expression):
    """The entered tenant's id, read when the query runs, so that it may be built ahead of time."""

    output_field = models.UUIDField()

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        # In a subquery, the planner cannot look the id up in statistics that may not have it yet.
        return "(SELECT %s::uuid)", [current_tenant_id()]


class TenantManager(models.Manager[M]):
    def get_queryset(self) -> models.QuerySet[M]:
        return super().get_queryset().filter(tenant_id=CurrentTenant())

    def load(self, where: str, values: dict[str, Any], *related: str, **extra: str) -> list[M]:
        """Return this tenant's rows through `sql.load`, for a query that most requests make."""
        where = f"m.tenant_id = (SELECT %(tenant)s::uuid) AND {where}"
        return sql.load(
            self.model, where, values | {"tenant": current_tenant_id()}, *related, **extra
        )


class TenantKey(models.ForeignKey["Tenant"]):
    """A foreign key that fills itself in on saving. Migrations would also call a `default`."""

    def pre_save(self, model_instance: models.Model, add: bool) -> uuid.UUID:
        setattr(model_instance, self.attname, current_tenant_id())
        return current_tenant_id()


class TenantModel(models.Model):
    """A table that belongs to a tenant. Subclassing is all that it takes to get both walls."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    # No constraint: it would make every write in a tenant share a lock on one row.
    tenant = TenantKey(
        "tenants.Tenant",
        on_delete=models.DO_NOTHING,
        db_constraint=False,
        db_index=False,
        editable=False,
        related_name="+",
    )

    objects: ClassVar[TenantManager[Self]] = TenantManager()

    class Meta:
        abstract = True
