"""What a shared scope's settings let each agent do. They only ever narrow what its key reaches.

The settings of a wildcard such as `team:*` also hold for every shared scope of its type. Where
both have some, the stricter wins.
"""

from django.db import models
from django.db.models import Exists, F, Func, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Concat
from django.db.models.lookups import In
from django.utils.translation import gettext_lazy as _

from memoryconsole.prepared import Param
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


def access(scope: Scope, agent: Agent) -> Access:
    """Return what the agent may do in a shared scope, by its settings and its wildcard's."""
    grant = scope.grants_by_agent.get(agent.id)
    own = granted_access(scope, grant) if grant else default_access(scope)
    return min(own, access(scope.wildcard, agent)) if scope.wildcard else own


def admitting(agent: Agent | Param | None) -> Q:
    """Match the shared scopes in which `access` is at least READ."""
    grants = Grant.objects.filter(scope=OuterRef("pk"), agent=agent)
    shut = Exists(grants.filter(may_read=False)) | Q(~Exists(grants), restricted=True)
    names = shared().filter(shut).values("name")
    return ~Q(name__in=names) & ~Q(In(wildcard_name(F("name")), names.query))


def shared() -> QuerySet[Scope]:
    return Scope.objects.filter(subject=None)


def wildcard_name(name: F) -> Concat:
    """Do in SQL what `Scope.wildcard_name` does."""
    scope_type = Func(name, Value(":"), Value(1), function="split_part", output_field=TextField())
    return Concat(scope_type, Value(":*"), output_field=TextField())
