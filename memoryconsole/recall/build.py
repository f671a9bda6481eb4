"""Builds the context for a thread's next model call, within a budget."""

import json
import operator
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

from django.db import transaction
from django.db.models import Q

from memoryconsole.jobs import kinds, queue
from memoryconsole.lib import limits
from memoryconsole.lib.sql import insert
from memoryconsole.memories import visibility
from memoryconsole.memories.models import Memory
from memoryconsole.recall import recall
from memoryconsole.search import tokens
from memoryconsole.search.markup import escaped
from memoryconsole.tenants import ids
from memoryconsole.tenants.actors import Actor
from memoryconsole.text import encoder
from memoryconsole.text.blanks import Cause, among
from memoryconsole.threads import (
    attachments,
    items,
    queries,
    sifting,
    summaries,
    window,
    withholding,
)
from memoryconsole.threads.models import BLANKED, Build, Message, Role, Thread
from memoryconsole.threads.window import Entry, Turn

# Of the budget, unless the caller says otherwise.
MEMORY_SHARE = SUMMARY_SHARE = 0.2
# Open questions from other threads are offered for this many turns.
OPENING_TURNS = 2
MOST_RECALLED = 30
CHUNK = 100

# By id, messages as the caller has just sent them. They may hold secrets, which their rows do not.
Live = Mapping[uuid.UUID, items.Item]


@dataclass(frozen=True, kw_only=True)
class Options:
    token_budget: int
    # Trimming starts past this many turns, or once the thread takes this share of the budget.
    after_turns: int | None = None
    after_share: float = 0.8
    keep_turns: int | None = None
    max_result_tokens: int = 2000
    keep_result_turns: int = 2
    summarise: bool = True
    summary_tokens: int | None = None
    memory_tokens: int | None = None
    query: str = ""
    scope_names: Sequence[str] = ()
    search: Sequence[str] = ("memories",)
    purpose: str = ""
    # The role of the message that carries the state, the summary and memory; or "none".
    context_role: str = Role.SYSTEM


@dataclass(frozen=True)
class Context:
    messages: list[items.Item]
    block: str
    tokens: dict[str, int]
    # Against sending the whole thread.
    saved: int
    trimmed_turns: int
    capped: int
    compacted: int
    # Calls with no result, and results with no call.
    unpaired: int
    state_omitted: bool
    recalled: recall.Recalled | None

    @property
    def total(self) -> int:
        return sum(self.tokens.values())

    @property
    def recall_id(self) -> uuid.UUID | None:
        return self.recalled.id if self.recalled else None


@transaction.atomic
@encoder.caching()
def build(
    actor: Actor, thread_id: str, *, subject: str, options: Options, live: Live | None = None
) -> Context:
    # The thread's own lock, and not its subject's: a context must not wait for a write.
    thread = queries.lock_row(actor, subject, thread_id)
    queries.read_messages(actor, thread)
    budget = options.token_budget
    trimming = _is_triggered(thread, options)
    keep_turns = options.keep_turns if trimming else None
    given = {id: attachments.split(body) for id, body in (live or {}).items()}
    files = {mark: data for _body, own in given.values() for mark, data in own.items()}
    opening, tail = _load(thread, budget, keep_turns, {id: each[0] for id, each in given.items()})
    turns = window.whole_turns(tail)
    unpaired = len(tail) - sum(map(len, turns))
    *earlier, last = [_shortened(turn, thread, options, trimming) for turn in turns] or [[]]

    # In order of need: the last turn, the state, memory, and then the past.
    *earlier, last = earlier + window.fit_last(last, budget - window.size(opening))
    frame = items.size({"role": options.context_role})
    room = budget - window.size([*opening, *last])
    state = _state(thread, room - frame)
    spare = room - frame - tokens.estimate(state)
    shortened = bool(tail and tail[0].turn > 1)
    whole = not shortened and thread.parent_position is None
    unused = spare - sum(map(window.size, earlier)) if whole else 0
    for_memory = _memory_budget(actor, thread, options, spare, unused)
    # A search of messages leaves out those that are sent, so it waits until they are chosen.
    waits = "messages" in options.search
    recalled = None if waits else _recall(actor, thread, last, options, for_memory)
    for_memory = tokens.estimate(recalled.context) if recalled else for_memory
    spare -= for_memory

    kept, summary = window.latest(earlier, spare if state or for_memory else room), ""
    cut = len(kept) < len(earlier) or shortened
    if options.summarise and (cut or thread.parent_position is not None):
        most = min(_share(options.summary_tokens, SUMMARY_SHARE, budget), spare)
        kept = window.latest(earlier, spare - most) if cut else kept
        sent = [entry for turn in [*kept, last] for entry in turn]
        before = min((entry.position for entry in sent), default=1)
        summaries.catch_up(thread, before)
        summary = summaries.render(thread, before, min(most, spare - sum(map(window.size, kept))))
    sent = [entry for turn in [*kept, last] for entry in turn]
    if cut and sent:
        _note_cut(actor, thread, sent[0].position)
    if waits:
        first = sent[0].position if sent else None
        recalled = _recall(actor, thread, last, options, for_memory, shown_from=first)

    blocks = {"state": state, "summary": summary, "memory": recalled.context if recalled else ""}
    counts = _counts(opening, sent, blocks, frame)
    block = "\n".join(filter(None, blocks.values()))
    carrier = [{"role": options.context_role, "content": block}]
    messages = [
        *(entry.body for entry in opening),
        *(carrier if block and options.context_role != "none" else []),
        *(entry.body for entry in sent),
    ]
    files |= queries.files_in(thread, [m for m in attachments.marks(messages) if m not in files])
    context = Context(
        messages=attachments.filled(messages, files),
        block=block,
        tokens=counts,
        saved=max(thread.tokens - window.size([*opening, *sent]) - counts["summary"], 0),
        trimmed_turns=sent[0].turn - 1 if cut and sent else 0,
        capped=sum(entry.shortened == "capped" for entry in sent),
        compacted=sum(entry.shortened == "compacted" for entry in sent),
        unpaired=unpaired,
        state_omitted=bool(thread.state) and not state,
        recalled=recalled,
    )
    logged = Build(
        thread=thread,
        turn=thread.turns,
        budget=budget,
        tokens=counts,
        saved=context.saved,
        trimmed_turns=context.trimmed_turns,
    )
    insert([logged])
    return context


def _is_triggered(thread: Thread, options: Options) -> bool:
    most_turns = options.after_turns or options.keep_turns
    too_long = most_turns is not None and thread.turns > most_turns
    return too_long or thread.tokens > options.after_share * options.token_budget


def _share(given: int | None, share: float, budget: int) -> int:
    return int(share * budget) if given is None else given


def _entry(message: Message, live: Live) -> Entry:
    withholding.apply_choices(message)
    body = live.get(message.id, message.body)
    size = items.size(body) if message.id in live else message.tokens
    # Read from the row, since the query for memory is made from the reading.
    return Entry(message.position, message.turn, body, items.read(message.body), size)


def _load(
    thread: Thread, budget: int, keep_turns: int | None, live: Live
) -> tuple[list[Entry], list[Entry]]:
    """Return the opening instructions, and no more of the latest messages than could fit."""
    first_turn = max(thread.turns - keep_turns + 1, 1) if keep_turns else 1
    tail: list[Entry] = []
    least, before = 0, thread.length + 1
    while (
        least <= budget and before > 1 and (chunk := queries.latest(thread, CHUNK, before=before))
    ):
        entries = [_entry(each, live) for each in chunk if each.turn >= first_turn]
        # A call may yet be left out for want of a result, and a result may be compacted.
        certain = (e for e in entries if not e.is_result and not e.reading.calls)
        least += window.size(e for e in certain if e.body.get("type") != "reasoning")
        tail, before = tail + entries, chunk[-1].position
        if len(entries) < len(chunk):
            break
    else:
        # The oldest turn that was reached may not be whole. If it is the only one, it is too big.
        if least > budget and before > 1 and tail[-1].turn != tail[0].turn:
            tail = [entry for entry in tail if entry.turn != tail[-1].turn]
    return [_entry(each, live) for each in queries.opening(thread)], tail[::-1]


def _shortened(turn: Turn, thread: Thread, options: Options, trimming: bool) -> Turn:
    if trimming and turn[0].turn <= thread.turns - max(options.keep_result_turns, 1):
        return [window.compact(entry) for entry in turn]
    return [window.cap_text(entry, options.max_result_tokens) for entry in turn]


def _state(thread: Thread, room: int) -> str:
    text = escaped(json.dumps(thread.state, ensure_ascii=False))
    block = f'<state version="{thread.state_version}">{text}</state>'
    return block if thread.state and tokens.estimate(block) <= room else ""


def _memory_budget(actor: Actor, thread: Thread, options: Options, room: int, unused: int) -> int:
    """Return its share of the budget or, if that is more, what the conversation leaves unused."""
    if thread.incognito or not visibility.agent_recalls(actor.agent, thread.subject.external_id):
        return 0
    usual = max(int(MEMORY_SHARE * options.token_budget), unused)
    return max(min(usual if options.memory_tokens is None else options.memory_tokens, room), 0)


def _recall(
    actor: Actor,
    thread: Thread,
    last: Turn,
    options: Options,
    budget: int,
    shown_from: int | None = None,
) -> recall.Recalled | None:
    if not budget:
        return None
    asked = " ".join(entry.reading.text for entry in last if entry.reading.role == Role.USER)
    query = (options.query or asked)[-limits.QUERY_CHARS :].strip()
    return recall.recall(
        actor,
        subject=thread.subject.external_id,
        scope_names=options.scope_names,
        thread=thread.external_id,
        query=query,
        search=[each for each in options.search if query or each != "messages"],
        shown_from=shown_from,
        token_budget=budget,
        limit=MOST_RECALLED,
        core=True,
        corrected=_corrected(thread),
        not_kept=encoder.is_fetched() and sifting.is_not_kept(asked, thread.subject),
        purpose=options.purpose,
        opens=thread.id if thread.turns <= OPENING_TURNS else None,
        generous=True,
    )


def _corrected(thread: Thread) -> list[uuid.UUID]:
    """Return the memories whose old words were in this thread. Theirs is the later word."""
    marked = thread.messages.filter(
        BLANKED, subject=thread.subject_id, blanks__contains=[{"cause": Cause.CORRECTED}]
    )
    found = (among(each, [Cause.CORRECTED]) for each in marked.values_list("blanks", flat=True))
    if not (named := {blank["of"] for each in found for blank in each}):
        return []
    ranges = (Q(id__range=ids.all_with(each)) for each in named)
    return list(Memory.objects.filter(reduce(operator.or_, ranges)).values_list("id", flat=True))


def _note_cut(actor: Actor, thread: Thread, before: int) -> None:
    """Record where the thread was cut, and start learning from it without waiting for a lull."""
    if before > thread.cut_before:
        Thread.objects.filter(id=thread.id).update(cut_before=before)
        learns = visibility.agent_learns(actor.agent, thread.subject.external_id)
        if learns and not thread.incognito:
            queue.hurry(kinds.LEARN, thread.id)


def _counts(
    opening: Turn, sent: Sequence[Entry], blocks: dict[str, str], frame: int
) -> dict[str, int]:
    counts = {name: tokens.estimate(text) for name, text in blocks.items()}
    if first := next((name for name in counts if counts[name]), None):
        counts[first] += frame
    results = window.size(entry for entry in sent if entry.is_result)
    return {
        "instructions": window.size(opening),
        **counts,
        "turns": window.size(sent) - results,
        "tool_results": results,
    }
