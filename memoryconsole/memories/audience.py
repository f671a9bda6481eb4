"""Which agents reach a person's memory, for showing to that person."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from memoryconsole.memories import visibility
from memoryconsole.tenants import grants, keys, personal_keys
from memoryconsole.tenants.models import AgentSwitch, Key, Permission, Scope, Subject


@dataclass(frozen=True)
class AgentChoices:
    """The person's switches for one agent. Their overall switches apply on top."""

    name: str
    may_learn: bool
    may_use: bool
    # What names it to `set_switch` and `find_memories`.
    ref: str


def _keys_reaching(subject: Subject | None) -> QuerySet[Key]:
    reaching = keys.live_keys().filter(Q(subject=None) | Q(subject=subject))
    return reaching.filter(shared_only=False) if subject else reaching


def _choices(
    subject: Subject | None, reaching: list[Key], *, own_names: bool
) -> list[AgentChoices]:
    """List the keys' agents. `own_names` lists personal keys by label, so it is not for staff."""
    switches = {each.agent_id: each for each in AgentSwitch.objects.filter(subject=subject)}
    found = set()
    for key in reaching:
        name, switch = key.agent.name, switches.get(key.agent_id) or AgentSwitch()
        apart = own_names and key.personal
        if apart:
            may_learn, may_use = key.may_learn and switch.may_learn, key.may_use and switch.may_use
            found.add(AgentChoices(key.label, may_learn, may_use, personal_keys.ref(key)))
        # The switches for all personal keys at once are shown while one is off, to turn it on.
        if not apart or not (switch.may_learn and switch.may_use):
            found.add(AgentChoices(name, switch.may_learn, switch.may_use, name))
    return sorted(found, key=lambda each: (each.name.casefold(), each.ref))


def agents_of(subject: Subject, *, own_names: bool = False) -> list[AgentChoices]:
    working = _keys_reaching(subject).filter(
        permissions__overlap=[Permission.READ, Permission.WRITE]
    )
    return _choices(subject, list(working), own_names=own_names)


def readers_of(scope: Scope, *, own_names: bool = False) -> list[AgentChoices]:
    reading = _keys_reaching(scope.subject).filter(permissions__contains=[Permission.READ])
    shared = scope.subject is None
    found = [key for key in reading if visibility.key_reaches(key, name=scope.name, shared=shared)]
    if shared:
        agents = {key.agent for key in found}
        granted = {agent for agent in agents if grants.Settings(agent).access(scope.name)}
        found = [key for key in found if key.agent in granted]
    return _choices(scope.subject, found, own_names=own_names)
