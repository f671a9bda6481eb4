"""Learns from new messages at once, for a caller that waits for the result."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from memoryconsole.gate import screening
from memoryconsole.gate.vocabulary import Kind, Outcome
from memoryconsole.learning import consolidate, extraction
from memoryconsole.learning.echoes import Echoes
from memoryconsole.learning.models import Pass
from memoryconsole.learning.passes import Record
from memoryconsole.lib.errors import NotReady
from memoryconsole.memories.write.candidates import Candidate, Method, Written
from memoryconsole.tenants.actors import Actor
from memoryconsole.text import encoder, statements
from memoryconsole.text.values import Statement
from memoryconsole.threads.models import Message, Progress, Role


@encoder.caching()
def learn(
    actor: Actor, rows: Sequence[Message], *, ref: str, expires_at: datetime | None
) -> list[tuple[int, Written]]:
    """Return each outcome with the index of its message. Call under the subject's lock."""
    if not encoder.is_fetched():
        raise NotReady("The encoder has not been downloaded yet. Nothing was stored.")
    thread = rows[0].thread
    # No host named this thread, so a key that asks the person must still ask.
    asks_person = bool(actor.key and actor.key.asks_person)
    results, indexes, candidates, echoes = [], [], [], Echoes(thread)
    for index, row in enumerate(rows):
        if row.learned == Progress.WAITING:
            for each in _candidates(row, echoes, alone=len(rows) == 1):
                each = replace(each, source=replace(each.source, ref=ref), expires_at=expires_at)
                indexes.append(index)
                candidates.append(replace(each, thread="") if asks_person else each)
        elif row.role == Role.USER and (alarms := screening.by_phrases(row.content)):
            results.append((index, Written(Outcome.REJECTED, list(alarms))))
    record = Record(Pass.Type.EXTRACTION, thread.subject, thread=thread, inputs=len(rows))
    results += zip(indexes, record.remember(actor, candidates), strict=True)
    record.save()
    consolidate.schedule(thread.subject)
    # A language model, if there is one, reads them later. It would neither ask nor set an expiry.
    waiting = Message.objects.filter(id__in=[row.id for row in rows], learned=Progress.WAITING)
    waiting.update(learned=Progress.DONE if asks_person or expires_at else Progress.BY_RULES)
    return sorted(results, key=lambda result: result[0])


def _candidates(row: Message, echoes: Echoes, *, alone: bool) -> list[Candidate]:
    found, text = list(extraction.from_rules(echoes, row)), row.content.strip()
    # A lone "The office shuts at six" is a note for keeping.
    if alone and not found and statements.is_note(text):
        note = Statement(number=row.position, content=text, quote=text, kind=Kind.FACT)
        voice = echoes.voice(note, row, by_model=False)
        return [extraction.candidate_from(row.thread, row, note, Method(rule="note"), voice)]
    return found
