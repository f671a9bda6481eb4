"""Runs an Operation in steps, each in its own transaction, so that a crash loses no progress."""

import uuid
from collections.abc import Callable

from django.utils import timezone

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.memories import transitions
from memoryconsole.reviews.models import Operation
from memoryconsole.tenants.actors import Actor

STEP = 100
EXAMPLES = 10
# The names in `transitions.Effects`.
KNOCK_ON = ("retired", "reinstated")

# Does some of the work and returns how much. None left means finished.
Step = Callable[[Actor, Operation], int]


def start(actor: Actor, operation: Operation, total: int) -> Operation:
    operation.author, operation.total = actor.member, total
    operation.save()
    queue.enqueue(kinds.OPERATIONS[operation.type], operation.id)
    trail.record(actor, Action.OPERATION_STARTED, [operation], outcome=operation.type)
    return operation


def note(operation: Operation, effect: str, memory_id: uuid.UUID) -> None:
    seen = operation.effects.setdefault(effect, {"count": 0, "examples": []})
    if str(memory_id) not in seen["examples"]:
        seen["count"] += 1
        # Every knock-on effect is kept, since a later step of a preview must not count it again.
        if effect in KNOCK_ON or len(seen["examples"]) < EXAMPLES:
            seen["examples"].append(str(memory_id))


def note_knock_on(operation: Operation, effects: transitions.Effects) -> None:
    for effect in KNOCK_ON:
        for memory_id in sorted(getattr(effects, effect)):
            note(operation, effect, memory_id)


def run(job: Job, step: Step) -> bool:
    operation = Operation.objects.filter(id=job.target).first()
    if operation is None:
        return False
    count = step(Actor(operation.tenant, member=operation.author), operation)
    operation.done = min(operation.done + count, operation.total) if count else operation.total
    operation.finished_at = None if count else timezone.now()
    operation.save()
    return bool(count)
