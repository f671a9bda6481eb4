"""Runs one case. It is a trial: it leaves no mark on memory, the recall log or a thread."""

import uuid

from django.db import transaction

from memoryconsole.evaluation.models import Case, Result, recall_options
from memoryconsole.learning.models import Pass
from memoryconsole.learning.passes import Record
from memoryconsole.lib.errors import Forbidden
from memoryconsole.llm import ask, judging
from memoryconsole.llm.client import Model
from memoryconsole.memories import visibility
from memoryconsole.memories.models import Memory
from memoryconsole.recall.recall import Recalled, recall
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Learning, Subject
from memoryconsole.text.values import Line
from memoryconsole.threads import summaries
from memoryconsole.threads.models import Progress, Thread

# What a context of 4,000 tokens gives its summary.
SUMMARY_TOKENS = 800
SUMMARY_MESSAGES = 200
MESSAGES_A_CALL = 20
MERGES_FOLLOWED = 5

State = Result.State


def check(actor: Actor, result: Result, model: Model | None, *, given_up: str = "") -> None:
    """Fill in a new result. `given_up` is why the model is no longer asked in this run."""
    case = result.case
    if case.subject and not visibility.is_on(case.subject, "may_use", case.agent):
        result.state = State.SWITCHED_OFF
        return
    context = _recall(actor, case, result) if case.wanted or case.unwanted or case.answer else ""
    if model and case.needs_model:
        result.failure = given_up or _ask(model, case, result, context)
    if (
        result.missed_ids
        or result.wrong_ids
        or result.lost_facts
        or result.right_with < result.answers
    ):
        result.state = State.FAILED
    elif result.wanted or result.unwanted or result.answers or result.facts:
        result.state = State.PASSED
    else:
        result.state = State.UNCHECKED


def _recall(actor: Actor, case: Case, result: Result) -> str:
    recalled = _trial(actor, case)
    came = {each.id for each in recalled.found} if recalled else set()
    current = _current_ids([*case.wanted, *case.unwanted])
    wanted = [id for id in case.wanted if id in current]
    unwanted = [id for id in case.unwanted if id in current]
    result.missed_ids = [id for id in wanted if current[id] not in came]
    # A memory that was merged away is rightly gone, whatever becomes of its keeper.
    result.wrong_ids = [id for id in unwanted if id in came]
    result.wanted, result.hits = len(wanted), len(wanted) - len(result.missed_ids)
    result.unwanted, result.wrong = len(unwanted), len(result.wrong_ids)
    result.refused = recalled is None
    result.keywords_only = bool(recalled and recalled.keywords_only)
    return recalled.context if recalled else ""


def _trial(actor: Actor, case: Case) -> Recalled | None:
    """Recall without logging it. Return None if the agent would be refused."""
    try:
        with transaction.atomic():
            return recall(
                actor,
                subject=case.subject.external_id if case.subject else "",
                scope_names=case.scopes,
                query=case.query,
                purpose=case.purpose,
                as_agent=case.agent,
                trial=True,
                **recall_options(case.options),
            )
    except Forbidden:
        return None


def _current_ids(ids: list[uuid.UUID]) -> dict[uuid.UUID, uuid.UUID]:
    """Map each id that still exists to itself, or to the memory that it was merged into."""
    existing = visibility.shown().filter(id__in=ids).values_list("id", flat=True)
    current = {id: id for id in existing}
    for _hop in range(MERGES_FOLLOWED):
        merged = Memory.objects.filter(id__in=current.values(), merged=True)
        if not (keepers := dict(merged.values_list("id", "superseded_by"))):
            break
        current = {id: keepers.get(now) or now for id, now in current.items()}
    return current


def _ask(model: Model, case: Case, result: Result, context: str) -> str:
    """Run the model's checks. Return why it failed, if it did, and keep what it had answered."""
    record = Record(Pass.Type.EVALUATION, case.subject)
    with record.asking(model):
        if case.answer:
            replies = [judging.answer(case.query, context), judging.answer(case.query)]
            marks = judging.mark(case.query, case.answer, replies)
            result.answers, (result.right_with, result.right_without) = 1, map(int, marks)
        if case.thread and case.facts:
            kept = judging.kept(_summary(case.thread), case.facts)
            result.lost_facts = [at for at, there in enumerate(kept, 1) if not there]
            result.facts, result.facts_kept = len(kept), sum(kept)
    # The pass is what names the provider in the person's export.
    still_there = Subject.objects.filter(id__in=[case.subject_id], fenced_at=None)
    if case.subject is None or still_there.select_for_update(no_key=True):
        record.save()
    return record.run.failure


def _summary(thread: Thread) -> str:
    """Return the summary that a context would hold if the whole thread were summarised now."""
    spoken = thread.messages.filter(visibility.NOT_WITHHELD.q(), role__in=summaries.SPOKEN)
    messages = list(spoken.exclude(content="").order_by("-position")[:SUMMARY_MESSAGES])[::-1]
    sections = {each["key"]: each["guidance"] for each in summaries.template(Learning.current())}
    lines: list[Line] = []
    for at in range(0, len(messages), MESSAGES_A_CALL):
        said = [summaries.said(each) for each in messages[at : at + MESSAGES_A_CALL]]
        lines += ask.summarise(said, sections).items
    # Stored only for as long as it takes to render them, which also gives the lock back.
    with transaction.atomic():
        list(Thread.objects.filter(id=thread.id).select_for_update(no_key=True))
        summaries.save(messages, lines, Progress.DONE, "evaluation")
        text = summaries.render(thread, thread.length + 1, SUMMARY_TOKENS)
        transaction.set_rollback(True)
    return text
