"""Who may see a memory or a message, and whose data may be used or learned from.

Every route and job asks here. Each rule is checked by the query that reads the text, so a pause,
an expiry or a switch holds at once, with no job to catch up.
"""

import re
import uuid
from collections.abc import Sequence
from functools import cache
from typing import Any

from django.db.models import CharField, F, Q, QuerySet, UUIDField, Value
from django.db.models.functions import Coalesce

from memoryconsole.gate.vocabulary import Reason, Trust
from memoryconsole.lib import sql
from memoryconsole.lib.errors import Forbidden, Invalid
from memoryconsole.lib.sql import Condition
from memoryconsole.memories.models import Memory
from memoryconsole.tenants import grants, scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.grants import Access
from memoryconsole.tenants.ids import LASTING_CHARS
from memoryconsole.tenants.models import STOPS, Agent, Key, Permission, Scope, Subject
from memoryconsole.tenants.scopes import Address
from memoryconsole.tenants.subjects import Switch

# The rule of a link to a message that bears out a write which named only its thread.
SAID = "said in its thread"


# Which scopes an actor reaches


def _names(key: Key, *, shared: bool) -> str:
    """Return a pattern, for Python and PostgreSQL, of the scope names that a key reaches."""
    names = [re.sub(r":\\\*$", ":.*", re.escape(name)) for name in key.scopes]
    if not shared:
        names += ["(?!agent:).*", re.escape(key.agent.scope_name)]
    return f"^(?:{'|'.join(names) or '(?!.*)'})$"


def key_reaches(key: Key, *, name: str, shared: bool) -> bool:
    return bool(re.match(_names(key, shared=shared), name))


def may_enter(actor: Actor, address: Address) -> bool:
    if actor.key is None:
        return bool(address.subject or not actor.person)
    return key_reaches(actor.key, name=address.name, shared=not address.subject)


def address(actor: Actor, subject: str, name: str, *, field: str = "scope") -> Address:
    """Check what a request names against its credential alone, so that nothing stored leaks."""
    if name:
        scopes.check_name(name, field=field)
    if subject or not name:
        subject = scopes.subject_for(actor, subject)
    if not subject and not name:
        raise Invalid("Name a subject or a scope. There is no default.", field="subject")
    if not subject and name.startswith("thread:"):
        raise Invalid("A thread scope needs a subject.", field="subject")
    if not may_enter(actor, Address(subject, name)):
        raise Forbidden("This key was not granted that scope.", field=field)
    return Address(subject, name)


def reachable(actor: Actor) -> QuerySet[Scope]:
    """Return the scopes that `address` would accept, less those whose settings shut it out."""
    personal = Q(subject=actor.only_subject) if actor.only_subject else Q(subject__isnull=False)
    unfenced = Scope.objects.filter(subject__fenced_at=None)
    if actor.key is None:
        return unfenced.filter(personal) if actor.person else unfenced
    reached = Q(pk=None)
    if not actor.shared_only:
        reached |= personal & Q(name__regex=_names(actor.key, shared=False))
    if actor.key.scopes:
        shut = grants.Settings(actor.key.agent).shutting_out()
        reached |= Q(~shut, subject=None, name__regex=_names(actor.key, shared=True))
    return unfenced.filter(reached)


def readable_shared(actor: Actor, names: Sequence[str]) -> list[str]:
    """Return those of the names whose shared scope the actor may read."""
    entered = [name for name in names if may_enter(actor, Address("", name))]
    if not (entered and actor.agent):
        return entered
    settings = grants.Settings(actor.agent)
    return [name for name in entered if settings.access(name) >= Access.READ]


def is_closed(scope: Scope, actor: Actor) -> bool:
    """Whether a shared scope's settings keep this agent from changing it."""
    if actor.agent is None or scope.subject_id:
        return False
    return grants.Settings(actor.agent).access(scope.name) < Access.WRITE


# Whose data may be used or learned from


def not_stopped(path: str = "") -> Q:
    """Match rows whose subject, at this lookup, is not restricted, objecting or being erased."""
    return Q(*((path + each, None) for each in STOPS))


@cache
def allows(switch: Switch) -> Condition:
    """Return the condition that `subject` lets `agent` do this. It holds for a shared scope."""
    refusals = [f"NOT p.{switch}", *(f"p.{each} IS NOT NULL" for each in STOPS)]
    if switch != "may_search":
        refusals += [
            f"""EXISTS (SELECT FROM tenants_agentswitch own WHERE own.subject_id = p.id
                        AND own.agent_id = {{agent}}::uuid AND NOT own.{switch})"""
        ]
    refuses = " OR ".join(refusals)
    return Condition(
        f"NOT EXISTS (SELECT FROM tenants_subject p WHERE p.id = {{subject}} AND ({refuses}))"
    )


def is_on(subject: Subject, switch: Switch, agent: Agent | None) -> bool:
    """Whether the subject's switches, as they are now, let this agent learn from or use them."""
    allowed = allows(switch).on("", subject="%(subject)s", agent="%(agent)s")
    return bool(
        sql.run(f"SELECT {allowed}", {"subject": subject.id, "agent": agent and agent.id})[0][0]
    )


def agent_learns(agent: Agent | None, subject: str) -> bool:
    """Whether the agent's mode and pilot let it learn about this subject."""
    return not agent or agent.learns(subject)


def agent_recalls(agent: Agent | None, subject: str) -> bool:
    """Whether the agent's mode and pilot let it be given this subject's memory."""
    return not agent or agent.recalls(subject)


def may_learn(subject: Subject, agent: Agent | None) -> bool:
    """Whether both the agent's mode and the subject's switches allow learning."""
    return agent_learns(agent, subject.external_id) and is_on(subject, "may_learn", agent)


def may_use(subject: Subject, agent: Agent | None) -> bool:
    """Whether both the agent's mode and the subject's switches allow use."""
    return agent_recalls(agent, subject.external_id) and is_on(subject, "may_use", agent)


def learning_scopes() -> QuerySet[Scope]:
    """Return the scopes in which background work may learn."""
    return Scope.objects.filter(allows("may_learn").q(agent=_id(None)))


def _id(row: Agent | None) -> Value:
    return Value(row and row.id, UUIDField())


# Which memories are in use

OWN_UNEXPIRED = Condition("{expires_at} IS NULL OR {expires_at} > statement_timestamp()")
OWN_UNPAUSED = Condition("{paused_at} IS NULL")
_OWNER = "(SELECT subject_id FROM tenants_scope WHERE id = {scope_id})"
# A memory that lists a person in `mentions` is theirs too. See `about.py`.
_LISTED_ALLOW = Condition(
    f"""NOT EXISTS (SELECT FROM memories_mention listed WHERE listed.memory_id = {{id}}
        AND listed.declared
        AND NOT ({allows("may_use").on("", subject="listed.subject_id", agent="{agent}")}))"""
)
PEOPLE_ALLOW = Condition(allows("may_use").on("", subject=_OWNER, agent="{agent}"), _LISTED_ALLOW)


def _of_inputs(*conditions: Condition) -> Condition:
    """Return the condition that these hold of every memory that the live text rests on."""
    hold = Condition(*conditions).on("input", agent="{agent}")
    return Condition(
        f"""NOT EXISTS (SELECT FROM memories_lineage link
                        JOIN memories_memory input ON input.id = link.input_memory_id
                        WHERE link.memory_id = {{id}} AND link.binding AND NOT ({hold}))"""
    )


UNEXPIRED = Condition(OWN_UNEXPIRED, _of_inputs(OWN_UNEXPIRED))
UNPAUSED = Condition(OWN_UNPAUSED, _of_inputs(OWN_UNPAUSED))
CURRENT = Condition("{state} = 'active'")
IN_USE = Condition(CURRENT, OWN_UNEXPIRED, OWN_UNPAUSED, _of_inputs(OWN_UNEXPIRED, OWN_UNPAUSED))
# What was made from a person's memory obeys that person's switches too.
SWITCHED_ON = Condition(PEOPLE_ALLOW, _of_inputs(PEOPLE_ALLOW))
# UNEXPIRED, UNPAUSED and SWITCHED_ON but for its owner, with one look at the inputs.
RECALLABLE = Condition(
    OWN_UNEXPIRED,
    OWN_UNPAUSED,
    _LISTED_ALLOW,
    _of_inputs(OWN_UNEXPIRED, OWN_UNPAUSED, PEOPLE_ALLOW),
)

# A value holds from when it was said until a rival is said, in whatever order they arrived.
HELD_AT = Condition(
    "{valid_from} <= {as_of}",
    # Not what was retired with its input, which would bring corrected text back. Nor what was
    # merged, since its keeper speaks for that time too.
    """{state} = 'active' OR {state} = 'superseded' AND NOT {merged} AND {valid_until} > {as_of}
       AND NOT EXISTS (SELECT FROM memories_lineage WHERE memory_id = {id} AND binding
                       AND input_memory_id IS NOT NULL)""",
    """NOT EXISTS (
        SELECT FROM memories_memory rival JOIN memories_source said ON said.memory_id = rival.id
        WHERE rival.scope_id = {scope_id} AND rival.id <> {id} AND NOT rival.merged
          AND rival.state IN ('active', 'superseded')
          AND (rival.key <> '' AND rival.key = {key} AND 'superseded' IN (rival.state, {state})
               OR rival.superseded_by_id = {id} OR rival.id = {superseded_by_id})
          AND rival.trust >= {trust} AND said.trust >= rival.trust AND said.version IS NOT NULL
          AND said.observed_at <= {as_of}
          AND said.observed_at > (SELECT max(observed_at) FROM memories_source
                                  WHERE memory_id = {id} AND observed_at <= {as_of}))""",
)

# With no purpose given it could be any, so a memory with any limit on its use stays back.
SERVES = Condition(
    "cardinality({allowed_uses}) = 0 OR {purpose} <> '' AND {purpose} = ANY({allowed_uses})",
    "cardinality({prohibited_uses}) = 0 OR {purpose} <> '' AND {purpose} <> ALL({prohibited_uses})",
)

# The draw is salted with the memory, so that it is not always the same people who go first.
DRAW = Condition(
    f"mod(('x' || left(md5(left({{id}}::text, {LASTING_CHARS}) || {{person}}), 7))"
    "::bit(28)::int, 100)"
)
IN_ROLLOUT = Condition(
    "cardinality({rollout_agents}) = 0 OR coalesce({agent}::uuid = ANY({rollout_agents}), false)",
    f"{{rollout_percent}} = 100 OR {{person}} <> '' AND {{rollout_percent}} > {DRAW}",
)
_IN_EARLIER_ROLLOUT = IN_ROLLOUT.on("earlier", id="{id}", agent="{agent}", person="{person}")
# The id of the revision that an agent is given: the newest whose rollout covers it, if any.
VERSION_GIVEN = Condition(
    f"""CASE WHEN {IN_ROLLOUT} THEN {{revision_id}} ELSE (
        SELECT earlier.id FROM memories_revision newest
        JOIN memories_revision earlier USING (memory_id)
        WHERE newest.id = {{fallback_id}} AND earlier.number <= newest.number AND earlier.reusable
          AND earlier.review = 'accepted' AND {_IN_EARLIER_ROLLOUT}
        ORDER BY earlier.number DESC LIMIT 1) END"""
)
_VERSION_READ = Condition(f"CASE WHEN {CURRENT} THEN {VERSION_GIVEN} ELSE {{revision_id}} END")
FOR_ANY_PURPOSE = IN_USE.q() & SERVES.q(purpose=Value(""))


def unexpired() -> QuerySet[Memory]:
    return Memory.objects.filter(UNEXPIRED.q())


def usable(within: QuerySet[Scope] | Sequence[uuid.UUID]) -> QuerySet[Memory]:
    """Return the memories in these scopes whose status is `active`."""
    return Memory.objects.filter(IN_USE.q(), scope__in=within)


STATUS = Condition(
    f"""CASE WHEN {{state}} IN ('superseded', 'rejected') THEN {{state}}
             WHEN NOT ({UNEXPIRED}) THEN 'expired'
             WHEN {CURRENT} AND NOT ({UNPAUSED}) THEN 'paused' ELSE {{state}} END"""
)


def with_status(memories: QuerySet[Memory]) -> QuerySet[Memory]:
    return memories.annotate(status=STATUS.as_value(CharField()))  # type: ignore[no-redef]


# What an actor sees


# A hidden memory or thread has been deleted. Its rows wait for a purge, or are under a hold.
NOT_HIDDEN = Condition("{hidden_at} IS NULL")
SHOWN = Condition(NOT_HIDDEN, scopes.UNFENCED.on("", subject_id=_OWNER))

NOT_CHOSEN_AGAINST = Condition(
    UNPAUSED,
    f"{{asks}} <> '{Reason.TOPIC_NEEDS_OPT_IN}'",
    """NOT {has_denials} OR (SELECT denied_at IS NULL FROM memories_revision
                             WHERE id = {revision_id})""",
    f"""{{state}} <> 'rejected' OR (SELECT '{Reason.TOPIC_REFUSED}' <> ALL(reasons)
                                    FROM memories_revision WHERE id = {{revision_id}})""",
    # Another wording goes as its keeper does. A keeper that was merged in turn cannot say.
    """NOT {merged} OR NOT EXISTS (SELECT FROM memories_memory keeper WHERE keeper.id =
        {superseded_by_id} AND (keeper.paused_at IS NOT NULL OR keeper.has_denials
                                OR keeper.merged))""",
)


def shown() -> QuerySet[Memory]:
    """Return all memories but those that are deleted or being erased."""
    return Memory.objects.filter(SHOWN.q())


def within_reach(actor: Actor) -> QuerySet[Memory]:
    """Return what the actor may name, to read or to change."""
    reached = reachable(actor)
    within = scopes.ids_of(id__in=reached) if actor.person else reached
    memories = Memory.objects.filter(NOT_HIDDEN.q(), scope__in=within)
    return with_status(memories.select_related("scope__subject", "revision__source__agent"))


def visible_to(actor: Actor, *, asking: bool = False) -> QuerySet[Memory]:
    """Return what the actor may read. A model reads only what recall could give it.

    An agent is shown what the person has chosen against only for `asking` them about it.
    """
    actor.require(Permission.READ)
    memories = within_reach(actor).filter(FOR_ANY_PURPOSE if actor.by_model else Q())
    if not actor.obeys_switches:
        return memories.annotate(given=F("revision"))  # type: ignore[no-redef]
    own = actor.only_subject.external_id if actor.only_subject else ""
    memories = memories if asking else memories.filter(NOT_CHOSEN_AGAINST.q())
    memories = as_given(memories, actor, Coalesce("scope__subject__external_id", Value(own)))
    return memories if agent_recalls(actor.agent, "") else memories.none()


def as_given(memories: QuerySet[Memory], actor: Actor, person: Any) -> QuerySet[Memory]:
    """Keep what the switches and rollouts let this agent have, each in the version it is given."""
    version = _VERSION_READ.as_value(UUIDField(), agent=_id(actor.agent), person=person)
    allowed = SWITCHED_ON.q(agent=_id(actor.agent))
    memories = memories.annotate(given=version)  # type: ignore[no-redef]
    return memories.filter(allowed, Q(given__isnull=False))


def recallable(actor: Actor, subject: str, within: Sequence[uuid.UUID]) -> QuerySet[Memory]:
    """Return what a recall about this subject could give from these scopes, as it is now."""
    memories = Memory.objects.filter(FOR_ANY_PURPOSE, scope__in=within, searchable=True)
    return as_given(memories, actor, Value(subject))


def is_outside_pilot(actor: Actor, subject: str) -> bool:
    """Whether memory is off for this agent and subject. The host application still sees."""
    return actor.obeys_switches and not agent_learns(actor.agent, subject)


# Which threads an actor sees

LIVE_THREAD = Condition(NOT_HIDDEN, OWN_UNEXPIRED)


def threads_open_to(actor: Actor) -> Q:
    """Match the threads that the actor may name. An incognito one is only its own agent's."""
    return Q(incognito=False) | Q(agent=actor.agent) if actor.obeys_switches else Q()


def may_read_thread(actor: Actor, subject: Subject, owner: Agent | None) -> bool:
    """Whether the actor may read the messages of a thread that the agent `owner` started."""
    if not actor.obeys_switches:
        return True
    return not subject.is_stopped and (owner == actor.agent or may_use(subject, actor.agent))


# Which messages may be used outside their own thread


def withheld_roots(where: str, *, unless: str = "true") -> str:
    """Return SQL for the roots of messages that a memory came from, while that is out of use."""
    return f"""
        SELECT said.root FROM memories_lineage link
        JOIN memories_memory made ON made.id = link.memory_id
        JOIN threads_message said ON said.id = link.input_message_id
        WHERE {where} AND (link.direct OR link.rule = '{SAID}')
          -- One that was merged is history, and its keeper answers for it.
          AND NOT made.merged
          -- Where its sentence has a blank, the rest of the message is free.
          AND NOT said.blanks @> jsonb_build_array(
              jsonb_build_object('of', left(made.id::text, {LASTING_CHARS})))
          AND NOT said.blanks @> jsonb_build_array(
              jsonb_build_object('of', left(made.paused_with::text, {LASTING_CHARS})))
          AND (NOT ({Condition(OWN_UNEXPIRED, OWN_UNPAUSED).on("made")} AND {unless})
               OR made.state = 'rejected'
               -- A model's note that is held must not keep the person's own words unread.
               OR made.state = 'quarantined' AND (said.role <> 'user' OR {Trust.UNTRUSTED.value} <>
                  (SELECT trust FROM memories_source WHERE id = link.source_id)))"""


NOT_WITHHELD = Condition("NOT {withdrawn}", f"NOT EXISTS ({withheld_roots('said.root = {root}')})")
