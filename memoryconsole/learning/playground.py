"""A member chats as a test subject of their own, once with memory and once without."""

import uuid
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

from memoryconsole.learning import extraction
from memoryconsole.learning.models import Pass
from memoryconsole.learning.passes import Record, model_for
from memoryconsole.llm import client
from memoryconsole.memories import queries as memories
from memoryconsole.memories.models import Memory
from memoryconsole.recall import build
from memoryconsole.tenants import keys
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import REVIEWERS, Permission
from memoryconsole.threads import append, change, forget, queries
from memoryconsole.threads.models import Message, Role, Thread

AGENT = keys.PLAYGROUND
OPTIONS = build.Options(token_budget=3000)


@dataclass(frozen=True)
class Side:
    remembers: bool
    messages: list[Message]
    # What goes to the model, or would.
    context: build.Context | None = None
    failure: str = ""


def tester(actor: Actor) -> Actor:
    """Return an actor with a real key for the member's test subject. Its token is never shown."""
    subject = f"{keys.TESTER}{actor.require_role(*REVIEWERS).id}"
    key = keys.live_keys().filter(agent__name=AGENT, subject__external_id=subject).first()
    if key is None:
        can = [Permission.READ, Permission.WRITE]
        key, _token = keys.create_key(actor, agent_name=AGENT, permissions=can, subject=subject)
    return Actor(actor.tenant, key=key)


def _open(agent: Actor) -> QuerySet[Thread]:
    return queries.within_reach(agent).filter(closed_at=None).order_by("-created_at")


def sides(agent: Actor) -> list[Side]:
    found = []
    for remembers in (True, False):
        thread = _open(agent).filter(incognito=not remembers).first()
        found.append(Side(remembers, list(queries.read_messages(agent, thread)) if thread else []))
    return found


@transaction.atomic
def say(agent: Actor, text: str) -> tuple[list[Side], list[Pass]]:
    """Send a message on both sides, and return them with the passes that learned from it."""
    answered, runs = [], []
    for remembers in (True, False):
        thread = _open(agent).filter(incognito=not remembers).first()
        name = thread.external_id if thread else uuid.uuid4().hex[:12]
        said = [append.NewMessage(role=Role.USER, content=text)]
        [row], _removed = append.append(
            agent, name, subject="", messages=said, incognito=not remembers
        )
        context = build.build(agent, name, subject="", options=OPTIONS)
        failure = _answer(agent, row.thread, context)
        # At once, where an agent's thread would wait for a lull.
        if remembers and (record := extraction.step(row.thread)) and not record.run._state.adding:
            runs.append(record.run)
        messages = list(row.thread.messages.order_by("position"))
        answered.append(Side(remembers, messages, context, failure))
    return answered, runs


def _answer(agent: Actor, thread: Thread, context: build.Context) -> str:
    if (model := model_for(thread.subject)) is None:
        return ""
    record = Record(
        Pass.Type.PLAYGROUND, thread.subject, thread=thread, inputs=len(context.messages)
    )
    with record.asking(model):
        reply = append.NewMessage(role=Role.ASSISTANT, content=client.chat(context.messages))
        append.append(agent, thread.external_id, subject="", messages=[reply])
    record.save()
    return record.run.get_failure_display()


def remembered(agent: Actor) -> QuerySet[Memory]:
    return memories.find_memories(agent)


@transaction.atomic
def start_over(agent: Actor, *, forget_all: bool) -> None:
    """Close the conversation on both sides and, if `forget_all`, delete the memory too."""
    if forget_all:
        forget.forget_everything(Actor(agent.tenant, person=agent.only_subject))
    for thread in _open(agent):
        change.close(agent, thread.external_id, subject="")
