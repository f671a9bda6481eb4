"""Finds a person outside their own data, by link and by name, and removes what is confirmed."""

import json
import re
import uuid
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import regex
from django.db import models
from django.db.models import F, Q, TextField
from django.db.models.functions import Cast
from django.utils.translation import gettext as _

from memoryconsole.catalogue.registry import Table, tables
from memoryconsole.evaluation.models import Case
from memoryconsole.imports.models import Import
from memoryconsole.lib.errors import WrongState
from memoryconsole.memories import about, queries, seals, visibility
from memoryconsole.memories.delete import forget
from memoryconsole.memories.models import Memory, Mention, Revision, Rule, Source
from memoryconsole.privacy import names
from memoryconsole.privacy.models import Export, Finding, Note, Particulars
from memoryconsole.privacy.names import Names
from memoryconsole.recall.models import AgentAction
from memoryconsole.reviews.models import Comment, Evidence, Operation
from memoryconsole.tenants import holds, locks
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.events import EventType, announce
from memoryconsole.tenants.models import Hold, StatedReason, Subject
from memoryconsole.text.sentences import SENTENCE
from memoryconsole.threads import index
from memoryconsole.threads.models import Message, SummaryLine, Thread

SEARCHED: dict[type[models.Model], tuple[str, ...]] = {
    Revision: ("content", "metadata", "decision_note"),
    Source: ("quote", "ref", "origin"),
    Memory: ("key",),
    Message: ("content", "name", "item", "metadata"),
    Thread: ("state",),
    SummaryLine: ("text",),
    Comment: ("text",),
    AgentAction: ("name",),
    Operation: ("ref", "scope"),
    Rule: ("origin",),
    Evidence: ("ref", "cases"),
    Particulars: ("name", "email", "details"),
    Note: ("text",),
    Hold: ("note",),
    StatedReason: ("note",),
    Case: ("query", "answer", "facts", "purpose"),
    Import: ("name",),
}
STRING = regex.compile(r'"((?:[^"\\]|\\.)*+)"')
ESCAPE = regex.compile(r"\\[^u]")
BLOT = "█"

Spans = dict[str, list[list[int]]]


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _searchable(value: object) -> str:
    """Return the value as text, with JSON escapes blanked so that they join no word."""
    return value if isinstance(value, str) else ESCAPE.sub("\n\n", as_text(value))


def found_in(row: models.Model, known: Names) -> Spans:
    """Return where the row has one of the names now, by column."""
    texts = {column: _searchable(getattr(row, column)) for column in SEARCHED.get(type(row), ())}
    found = {column: list(names.spans(known, text)) for column, text in texts.items()}
    return {column: spans for column, spans in found.items() if spans}


def record(subject: Subject, like: Finding) -> None:
    """Make a finding, for the same erasure or export as `like`, wherever they may be mentioned."""
    _add(like, _search(subject))


def record_since(like: Finding, owner: uuid.UUID | None) -> None:
    """Add to an erasure's findings what has been stored for this owner since it began."""
    assert like.erasure
    for model in SEARCHED:
        table = tables[model._meta.db_table]
        if table.memory or table.thread:
            rows = shown(table).filter(**{str(table.subject): owner})
            dated = "created_at" in table.columns and model is not Thread
            rows = rows.filter(created_at__gte=like.erasure.created_at) if dated else rows
            _add(like, _matches(rows, like.erasure.names))


def record_edits(export: Export) -> None:
    """Add to an export's findings the current text of each memory that has been edited since."""
    found = Revision.objects.filter(id__in=export.findings.values("object_id"))
    edited = found.exclude(memory__revision=F("id")).values("memory__revision")
    live = shown(tables[Revision._meta.db_table], but=export.subject).filter(id__in=edited)
    theirs = live.filter(memory__in=about.ids([export.subject_id])).values_list("id", flat=True)
    _add(Finding(export=export), _matches(live, names.of(export.subject)))
    _add(Finding(export=export), ((Revision._meta.db_table, id, {}) for id in theirs))


def _add(like: Finding, found: Iterable[tuple[str, uuid.UUID, Spans]]) -> None:
    whose = {"erasure": like.erasure, "export": like.export}
    known = set(Finding.objects.filter(**whose).values_list("store", "object_id"))
    new = (
        Finding(**whose, store=store, object_id=id, spans=spans)
        for store, id, spans in found
        if (store, id) not in known
    )
    while batch := list(islice(new, 1000)):
        Finding.objects.bulk_create(batch)


def _matches(rows: models.QuerySet[Any], known: Names) -> Iterator[tuple[str, uuid.UUID, Spans]]:
    for row in rows.only(*SEARCHED[rows.model]).iterator():
        if spans := found_in(row, known):
            yield row._meta.db_table, row.pk, spans


def _search(subject: Subject) -> Iterator[tuple[str, uuid.UUID, Spans]]:
    linked = Mention.objects.filter(visibility.NOT_HIDDEN.q("memory__"), subject=subject)
    unnamed = set(linked.values_list("memory__revision", flat=True))
    unnamed.update(about.elsewhere(subject).values_list("revision", flat=True))
    forms, known = names.forms_of(subject), names.of(subject)
    for model, columns in SEARCHED.items():
        texts = {f"{column}_text": Cast(column, TextField()) for column in columns}
        either = Q.create([names.may_hold(text, forms) for text in texts], Q.OR)
        rows = shown(tables[model._meta.db_table], but=subject).alias(**texts).filter(either)
        for store, id, spans in _matches(rows, known):
            yield store, id, {"content": []} | spans if id in unnamed else spans
            unnamed.discard(id)
    for id in unnamed:
        yield Revision._meta.db_table, id, {}


def shown(table: Table, but: Subject | None = None, *, spare: Any = None) -> models.QuerySet[Any]:
    """Return unhidden rows, less `but`'s and those of anyone being erased other than `spare`."""
    rows = table.rows()
    if table.subject:
        skipped = Subject.objects.filter(Q(id__in=[but.id] if but else []) | ~Q(fenced_at=None))
        others = ~Q(**{f"{table.subject}__in": skipped.values("id")})
        rows = rows.filter(others if spare is None else others | Q(**{table.subject: spare}))
    for whole in filter(None, (table.thread, table.memory)):
        rows = rows.filter(visibility.NOT_HIDDEN.q(_path(whole)))
    return rows


def _path(lookup: str) -> str:
    return "" if lookup == "pk" else f"{lookup}__"


def owner_of(table: Table, object_id: uuid.UUID) -> uuid.UUID | None:
    rows = table.rows(pk=object_id)
    return rows.values_list(table.subject, flat=True).first() if table.subject else None


def lock(table: Table, object_id: uuid.UUID) -> Any:
    """Take the locks that a row's writers take, and return the row, or None if it has gone."""
    locks.take(ids=[owner_of(table, object_id)])
    if table.memory:
        queries.lock_scopes(
            Memory.objects.filter(id__in=table.rows(pk=object_id).values(table.memory))
        )
    return table.rows(pk=object_id).first()


def remove(actor: Actor, row: models.Model, spans: Spans) -> None:
    """Remove only what names the person: a memory, an old version, a sentence or a field."""
    table, object_id = tables[row._meta.db_table], row.pk
    owner = owner_of(table, object_id)
    keeping = holds.on_threads() if table.thread else holds.on_memories()
    if (table.thread or table.memory) and owner and keeping.filter(subject=owner).exists():
        raise WrongState(_("This is under a legal hold, so it cannot be changed until that ends."))
    if isinstance(row, Rule):
        row.delete()
    elif isinstance(row, Revision) and ("content" in spans or not spans):
        if row.memory.revision_id == row.id:
            forget.purge(actor, {row.memory_id}, traceless=True)
        else:
            forget.drop_revisions(Revision.objects.filter(id=row.id))
    else:
        changes = {column: _without(row, column, found) for column, found in spans.items()}
        if isinstance(row, Revision) and changes.pop("metadata", None) is not None:
            seals.stand_on(row, row.source, row.memory.scope)  # which empties it, and seals again
        table.rows(pk=object_id).update(**changes)
        if isinstance(row, Message):
            index.remove(Message.objects.filter(id=row.id))
            announce(actor, EventType.MESSAGE_DELETED, messages=[row.id])
        forget.deleted.send(None, subject_ids={owner} - {None})


def _without(row: models.Model, column: str, spans: list[list[int]]) -> object:
    field, text = row._meta.get_field(column), getattr(row, column)
    if isinstance(field, models.TextField):
        return _blot(text, spans)
    if not isinstance(field, models.JSONField):
        return ""
    # Inside its strings, so that a tool's call or result keeps its shape.
    whole = as_text(text)
    inside = [found.span(1) for found in STRING.finditer(whole)]
    if not all(any(a <= start and end <= b for a, b in inside) for start, end in spans):
        return type(text)()
    return json.loads(
        STRING.sub(lambda found: f'"{_blot(found[1], spans, found.start(1))}"', whole)
    )


def _blot(text: str, spans: list[list[int]], offset: int = 0) -> str:
    def blot(sentence: re.Match[str]) -> str:
        first, last = (offset + edge for edge in sentence.span())
        touched = any(start < last and first < end for start, end in spans)
        # The same length, so that other findings' positions in this text still hold.
        return BLOT * len(sentence[0]) if touched else sentence[0]

    return SENTENCE.sub(blot, text)
