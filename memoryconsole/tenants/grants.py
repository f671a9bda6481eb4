"""What a shared scope's settings let each agent do. They only ever narrow what its key reaches.

The settings of a wildcard such as `team:*` also hold for every shared scope of its type. Where
both have some, the stricter wins.
"""

from django.db import models
from django.db.models import F, Func, Q, QuerySet, TextField, Value
from django.db.models.functions import Concat
from django.db.models.lookups import In
from django.utils.translation import gettext_lazy as _

from memoryconsole.tenants.models import Agent, Grant, Scope


class Access(models.IntegerChoices):
    NONE = 0, _("No access")
    READ = 1, _("Read")
    WRITE = 2, _("Read and write")


def default_access(scope: Scope) -> Access:
    """Return what the scope's own settings allow an agent that has no grant."""
    return Access.NONE if scope.restricted else Access.READ if scope.read_only else Access.WRITE


def granted_access(scope: Scope, grant: Grant) -> Access:
    if not grant.may_read:
        return Access.NONE
    # Stored scopes can have both flags, which let the granted agents read and none of them write.
    writes = grant.may_write and not (scope.read_only and scope.restricted)
    return Access.WRITE if writes else Access.READ


class Settings:
    """What the settings of all shared scopes allow one agent."""

    def __init__(self, agent: Agent) -> None:
        own = Grant.objects.filter(agent=agent).select_related("scope")
        limiting = shared().filter(Q(read_only=True) | Q(restricted=True))
        self._by_name = {scope.name: default_access(scope) for scope in limiting}
        self._by_name |= {each.scope.name: granted_access(each.scope, each) for each in own}

    def access(self, name: str) -> Access:
        """Return what the agent may do in a scope, by its settings and its wildcard's."""
        names = name, Scope(name=name).wildcard_name
        return min(self._by_name.get(each, Access.WRITE) for each in names)

    def shutting_out(self) -> Q:
        """Match the scopes to which the agent has no access."""
        names = [name for name, access in self._by_name.items() if access == Access.NONE]
        return Q(name__in=names) | Q(In(wildcard_name(F("name")), names))


def takes_facts(name: str) -> bool:
    names = name, Scope(name=name).wildcard_name
    return shared().filter(name__in=names, takes_facts=True).exists()


def shared() -> QuerySet[Scope]:
    return Scope.objects.filter(subject=None)


def wildcard_name(name: F) -> Concat:
    """Do in SQL what `Scope.wildcard_name` does."""
    scope_type = Func(name, Value(":"), Value(1), function="split_part", output_field=TextField())
    return Concat(scope_type, Value(":*"), output_field=TextField())
