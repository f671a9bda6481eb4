"""Whose memory a call means. With no user_id, a run or an app is a subject of its own."""

from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid
from memoryconsole.memories import labels, visibility
from memoryconsole.memories.models import Source
from memoryconsole.tenants.actors import Actor

PREFIXES = {"run_id": "mem0:run:", "app_id": "mem0:app:"}
NOBODY = "Give a user_id, or else one run_id, agent_id or app_id."


def stand_in(actor: Actor, given: labels.Labels) -> str:
    """Return the subject for a call with these labels and no user_id, if there is one.

    An agent_id with no run_id means that agent's shared scope instead.
    """
    name = next((each for each in ("run_id", "agent_id", "app_id") if each in given), "")
    if name not in PREFIXES or actor.only_subject or actor.shared_only:
        return ""
    if len(given[name]) > (most := limits.NAME_CHARS - len(PREFIXES[name])):
        raise Invalid(f"With no user_id, the limit is {most} characters.", field=name)
    return PREFIXES[name] + given[name]


def entity(subject: str) -> tuple[str, str]:
    """Return a subject's type and name as Mem0 lists them."""
    for label, prefix in PREFIXES.items():
        if subject.startswith(prefix):
            return label.removesuffix("_id"), subject.removeprefix(prefix)
    return "user", subject


def labels_others(actor: Actor, subject: str, given: labels.Labels) -> bool:
    """Return whether anyone but this subject has a memory with these labels."""
    personal = visibility.within_reach(actor).filter(scope__subject__isnull=False)
    others = personal.exclude(scope__subject__external_id=subject)
    return Source.objects.filter(labels.on_sources(given), memory__in=others).exists()
