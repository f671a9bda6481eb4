"""Who answers for a shared scope, and which agents may read and write it."""

from collections.abc import Mapping

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.lib import counting
from memoryconsole.lib.errors import Invalid, WrongState
from memoryconsole.memories import visibility
from memoryconsole.memories.models import Memory
from memoryconsole.tenants import grants, scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.grants import Access
from memoryconsole.tenants.models import Agent, Grant, Member, Role, Scope


def all_shared(actor: Actor) -> QuerySet[Scope]:
    actor.require_role(Role.ADMIN)
    some = Memory.objects.filter(scope=OuterRef("pk")).values("id")[: counting.LIMIT + 1]
    has_grants = Exists(Grant.objects.filter(scope=OuterRef("pk")))
    limiting = grants.shared().filter(has_grants | Q(read_only=True) | Q(restricted=True))
    wildcard = limiting.filter(name=grants.wildcard_name(OuterRef("name")))
    listed = grants.shared().annotate(
        size=counting.CountOf(some), has_grants=has_grants, limited_by_wildcard=Exists(wildcard)
    )
    return listed.select_related("owner__user").order_by("name")


@transaction.atomic
def configure(
    actor: Actor,
    name: str,
    *,
    new: bool,
    owner: Member | None,
    agents: Mapping[Agent, Access],
    others: Access,
    takes_facts: bool = False,
) -> Scope:
    """Add a scope, or replace an existing one's settings. `others` is for agents not named."""
    actor.require_role(Role.ADMIN)
    address = visibility.address(actor, "", name)
    if new:
        scopes.check_wildcard(name)
        if not Scope.objects.get_or_create(subject=None, name=name)[1]:
            raise WrongState(_("This scope exists already. Open it from the list to change it."))
    scope = scopes.lock(address)
    for agent, access in agents.items():
        if scope.wildcard and grants.Settings(agent).access(scope.wildcard.name) < access:
            raise Invalid(
                _("%(wildcard)s gives %(agent)s less than that. Change it there first.")
                % {"wildcard": scope.wildcard.name, "agent": agent.name}
            )
    scope.owner, scope.takes_facts = owner, takes_facts
    scope.read_only, scope.restricted = others == Access.READ, others == Access.NONE
    scope.save()
    scope.grants.all().delete()
    Grant.objects.bulk_create(
        Grant(scope=scope, agent=agent, may_read=each > Access.NONE, may_write=each > Access.READ)
        for agent, each in agents.items()
    )
    trail.record(actor, Action.SCOPE_CHANGED, [scope])
    return scope
