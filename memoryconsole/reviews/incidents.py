"""Incident response: select writes, see how far they reached, and retract them."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.gate.vocabulary import Trust
from memoryconsole.lib.errors import Invalid
from memoryconsole.memories import queries, references, transitions, visibility
from memoryconsole.memories.delete import retract
from memoryconsole.memories.models import Lineage, Memory, Review, Revision, Source, Status
from memoryconsole.recall.models import AgentAction, Result
from memoryconsole.reviews import operations
from memoryconsole.reviews.models import Operation
from memoryconsole.tenants import keys
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import REVIEWERS, Key
from memoryconsole.threads import withholding
from memoryconsole.threads.models import Message

TRIED = 300


def _messages(operation: Operation) -> QuerySet[Message]:
    """Return the messages that the selected key appended, if all of its writes are selected."""
    if not operation.key_id or operation.source_type or operation.ref or operation.model:
        return Message.objects.none()
    window = {"created_at__gte": operation.since, "created_at__lte": operation.until}
    appended = Message.objects.filter(key=operation.key_id)
    return appended.filter(**{name: time for name, time in window.items() if time})


def selected(operation: Operation) -> QuerySet[Source]:
    """Return the writes that it covers, and those made from its messages. Never a person's own."""
    sources = Source.objects.filter(retracted_at=None, trust__lt=Trust.OWN)
    derived = Lineage.objects.filter(input_message__in=_messages(operation), direct=True)
    return _written(operation, sources) | sources.filter(id__in=derived.values("source"))


def _written(operation: Operation, sources: QuerySet[Source]) -> QuerySet[Source]:
    narrowing = {
        "type": operation.source_type,
        "key": operation.key_id,
        "model": operation.model,
        "memory__scope__name": operation.scope,
        "created_at__lte": operation.until,
    }
    sources = sources.filter(**{name: value for name, value in narrowing.items() if value})
    if operation.ref:
        sources = sources.filter(references.matching(operation.ref))
    if operation.subject_id or operation.scope:
        sources = sources.filter(memory__scope__subject=operation.subject_id)
    if operation.since:
        in_window = Q(created_at__gte=operation.since)
        if operation.type == Operation.Type.ROLL_BACK:
            # Written before the moment, but only released after it.
            decided = Revision.objects.filter(decided_at__gte=operation.since)
            in_window |= Q(id__in=decided.filter(review=Review.ACCEPTED).values("source"))
        sources = sources.filter(in_window)
    return sources


@dataclass(frozen=True)
class Reach:
    writes: int
    memories: int
    derived: int
    people: int
    reinstated: int
    # More than were tried could bring something back.
    at_least: bool
    messages: int
    recalls: int
    actions: int
    examples: list[Memory]


def _check(actor: Actor, operation: Operation) -> None:
    actor.require_role(*REVIEWERS)
    if operation.type == Operation.Type.ROLL_BACK:
        if not operation.since or not (operation.subject_id or operation.scope):
            raise Invalid(_("Name a person or a shared scope, and the moment to go back to."))
    elif not any(
        getattr(operation, f) for f in ("source_type", "ref", "key_id", "model", "since", "until")
    ):
        raise Invalid(_("Choose at least one thing to select by."))


def preview(actor: Actor, operation: Operation) -> Reach:
    _check(actor, operation)
    chosen, messages = dict(selected(operation).values_list("id", "memory")), _messages(operation)
    doomed = Source.objects.filter(id__in=retract.with_derived(chosen))
    touched = Memory.objects.filter(id__in=doomed.values("memory"))
    results = Result.objects.filter(memory_id__in=touched.values("id"))
    # Only these can bring anything back, so only they are tried.
    replacing = Exists(Memory.objects.filter(superseded_by=OuterRef("pk")))
    with_history = touched.filter(replacing | Q(revision__number__gt=1))
    tangled = list(with_history.values_list("id", flat=True)[: TRIED + 1])
    with transitions.watching(trial=True) as effects:
        chain = Q(memory__in=tangled) | Q(memory__superseded_by__in=tangled)
        retract.retract(actor, set(doomed.filter(chain).values_list("id", flat=True)))
    visible = visibility.visible_to(actor).filter(id__in=touched.values("id"))
    examples = list(visible[: operations.EXAMPLES])
    queries.record_read(actor, examples)
    return Reach(
        writes=len(chosen),
        memories=len(set(chosen.values())),
        derived=touched.exclude(id__in=chosen.values()).count(),
        people=touched.exclude(scope__subject=None).values("scope__subject").distinct().count(),
        reinstated=len(effects.reinstated),
        at_least=len(tangled) > TRIED,
        messages=messages.filter(withdrawn=False).count(),
        recalls=results.values("recall").distinct().count(),
        actions=AgentAction.objects.filter(recall__in=results.values("recall")).count(),
        examples=examples,
    )


@transaction.atomic
def start(actor: Actor, operation: Operation, previewed_at: datetime | None = None) -> Operation:
    """Start retracting. What was written after the preview was not confirmed, and stays."""
    _check(actor, operation)
    # Closing the window keeps a writer that is still at it from making the work endless.
    operation.until = min(filter(None, [operation.until, previewed_at, timezone.now()]))
    withholding.withdraw(actor, list(_messages(operation).values_list("root", flat=True)))
    return operations.start(actor, operation, selected(operation).count())


def live_keys(operation: Operation) -> QuerySet[Key]:
    """Return the key that a retraction names or whose writes it took, while that can write more."""
    if operation.type != Operation.Type.RETRACT:
        return keys.live_keys().none()
    retracted = Source.objects.filter(retracted_at__gte=operation.created_at)
    wrote = _written(operation, retracted).values("key")
    return keys.live_keys().filter(Q(id__in=[operation.key_id]) | Q(id__in=wrote))[
        : operations.EXAMPLES
    ]


def step(actor: Actor, operation: Operation) -> int:
    newest = selected(operation).order_by("-created_at")
    ids = list(newest.values_list("id", flat=True)[: operations.STEP])
    noted = set()
    with transitions.watching() as effects:
        for memory in retract.retract(actor, ids):
            effect = "retracted" if memory.state == Status.REJECTED else "kept"
            operations.note(operation, effect, memory.id)
            noted.add(memory.id)
    effects.retired -= noted
    operations.note_knock_on(operation, effects)
    return len(ids)


run = partial(operations.run, step=step)
