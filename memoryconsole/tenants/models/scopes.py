"""Where memories live, and which agents may enter."""

import uuid
from functools import cached_property

from django.db import models

from memoryconsole.lib import limits
from memoryconsole.tenants.isolation import TenantModel
from memoryconsole.tenants.models.agents import Agent
from memoryconsole.tenants.models.logins import Member
from memoryconsole.tenants.models.people import Subject


class Scope(TenantModel):
    """Where a memory lives: a subject, a subject narrowed by a name, or a name alone (shared)."""

    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="scopes")
    name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    # For shared scopes.
    owner = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    # Whether an agent with no Grant may only read, or is kept out. See grants.py.
    read_only = models.BooleanField(default=False)
    restricted = models.BooleanField(default=False)
    # A model's screened facts go straight in, and not to a reviewer.
    takes_facts = models.BooleanField(default=False, db_default=False)
    # It takes no more writes. A shared scope can close every person's of its name as well.
    closed_at = models.DateTimeField(null=True)
    closed_for_all = models.BooleanField(default=False, db_default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "name", "subject"], nulls_distinct=False, name="one_scope"
            ),
            models.CheckConstraint(
                condition=models.Q(subject__isnull=False) | ~models.Q(name=""),
                name="scope_has_subject_or_name",
            ),
        ]

    @property
    def wildcard_name(self) -> str:
        return f"{self.name.partition(':')[0]}:*"

    @property
    def is_wildcard(self) -> bool:
        return self.name == self.wildcard_name

    @cached_property
    def wildcard(self) -> "Scope | None":
        """The shared scope, such as `team:*`, whose settings also hold for this one."""
        if self.subject_id or self.is_wildcard:
            return None
        return Scope.objects.filter(subject=None, name=self.wildcard_name).first()

    @property
    def has_ended(self) -> bool:
        if self.closed_at or not (self.name and self.subject_id):
            return bool(self.closed_at)
        return Scope.objects.filter(subject=None, name=self.name, closed_for_all=True).exists()

    @cached_property
    def grants_by_agent(self) -> "dict[uuid.UUID, Grant]":
        return {grant.agent_id: grant for grant in self.grants.all()}


class Grant(TenantModel):
    """One agent's access to a shared scope, in place of what the scope allows the others."""

    scope = models.ForeignKey(Scope, models.CASCADE, related_name="grants", db_index=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    may_read = models.BooleanField(default=True, db_default=True)
    may_write = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scope", "agent"], name="one_grant")]
