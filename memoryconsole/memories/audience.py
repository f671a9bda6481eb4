"""Which agents reach a person's memory, for showing to that person."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from memoryconsole.memories import visibility
from memoryconsole.tenants import grants, keys
from memoryconsole.tenants.models import Agent, AgentSwitch, Key, Permission, Scope, Subject


@dataclass(frozen=True)
class AgentChoices:
    """The person's switches for one agent. Their overall switches apply on top."""

    name: str
    may_learn: bool
    may_use: bool


def _keys_reaching(subject: Subject | None) -> QuerySet[Key]:
    reaching = keys.live_keys().filter(Q(subject=None) | Q(subject=subject))
    return reaching.filter(shared_only=False) if subject else reaching


def _choices(subject: Subject | None, agents: set[Agent]) -> list[AgentChoices]:
    switches = {each.agent_id: each for each in AgentSwitch.objects.filter(subject=subject)}
    return [
        AgentChoices(agent.name, switch.may_learn, switch.may_use)
        for agent in sorted(agents, key=lambda agent: agent.name.casefold())
        for switch in [switches.get(agent.id) or AgentSwitch()]
    ]


def agents_of(subject: Subject) -> list[AgentChoices]:
    working = _keys_reaching(subject).filter(
        permissions__overlap=[Permission.READ, Permission.WRITE]
    )
    return _choices(subject, {key.agent for key in working})


def readers_of(scope: Scope) -> list[AgentChoices]:
    reading = _keys_reaching(scope.subject).filter(permissions__contains=[Permission.READ])
    shared = scope.subject is None
    agents = {
        key.agent for key in reading if visibility.key_reaches(key, name=scope.name, shared=shared)
    }
    if shared:
        agents = {agent for agent in agents if grants.Settings(agent).access(scope.name)}
    return _choices(scope.subject, agents)
