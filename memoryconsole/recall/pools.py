"""Memories and messages, each as the rows that a search ranks and the results that it loads."""

import uuid
from typing import Any

import numpy as np

from memoryconsole.gate.vocabulary import Trust
from memoryconsole.memories.queries import CONFLICT_IDS
from memoryconsole.recall import columns, statements
from memoryconsole.recall.found import FoundMemory, FoundMessage
from memoryconsole.recall.reach import Reach
from memoryconsole.search import rows
from memoryconsole.search.rows import Array
from memoryconsole.text.blanks import blanked
from memoryconsole.threads import sifting
from memoryconsole.threads.models import Message


class Memories:
    tables = statements.MEMORIES

    def rows(self, *fetched: Any, **common: Array) -> rows.Memories:
        last_use, importance, trust, theme = fetched
        share = (trust - min(Trust)) / (max(Trust) - min(Trust))
        return rows.Memories(
            last_use=last_use, importance=importance, trust=share, theme=theme, **common
        )

    def load(self, within: Reach, ids: list[uuid.UUID]) -> list[FoundMemory]:
        """Read their text, in a query that checks status, expiry and switches again."""
        statement = f"""
            SELECT m.id, given.number, given.content, given.metadata, source.id, source.type,
                   source.ref, m.kind, m.key, m.path, m.is_json, m.trust, m.consequential,
                   m.system_of_record, m.claims AND source.type <> 'system',
                   coalesce(m.review_at <= statement_timestamp(), false),
                   {CONFLICT_IDS.on("m")},
                   m.created_at, m.updated_at, m.observed_at, m.confirmed_at, m.valid_until,
                   m.expires_at, m.last_recalled_at, m.scope_id
            FROM memories_memory m
            -- OFFSET keeps it apart: under row security, no index serves a join on a subquery.
            CROSS JOIN LATERAL (SELECT {statements.VERSION} OFFSET 0) AS chosen (revision)
            JOIN memories_revision given ON given.id = chosen.revision
            JOIN memories_source source ON source.id = given.source_id
            WHERE m.id = ANY(%(ids)s) AND {statements.eligible(self.tables, within.variant)}"""
        loaded = within.run(statement, ids=ids)
        return [FoundMemory._make([*row, *within.addresses[at], None]) for *row, at in loaded]


class Messages:
    tables = statements.MESSAGES

    def rows(self, *fetched: Any, **common: Array) -> rows.Messages:
        thread, position, traits, labels = fetched
        codes = {label: code for code, label in enumerate(dict.fromkeys(labels))}
        return rows.Messages(
            thread=columns.keys(thread),
            position=position,
            traits=traits,
            speaker=np.fromiter(map(codes.get, labels), int, len(labels)),
            speakers=[(name, role) for role, name in (label.split(" ", 1) for label in codes)],
            **common,
        )

    def load(self, within: Reach, ids: list[uuid.UUID]) -> list[FoundMessage]:
        statement = f"""
            SELECT id, content, metadata,
                   (SELECT external_id FROM threads_thread WHERE id = thread_id),
                   position, role, name, trust, at, blanks, sifted
            FROM threads_message m
            WHERE id = ANY(%(ids)s) AND {statements.eligible(self.tables, within.variant)}"""
        rows = within.run(statement, ids=ids)
        waiting = [row[0] for row in rows if not row[-1]]
        sifting.bring_up_to_date(late := list(Message.objects.filter(id__in=waiting).defer("item")))
        sifted, found = {each.id: each.blanks for each in late}, []
        for id, content, *rest, stored, _sifted in rows:
            gaps = sifted.get(id, stored)
            if blanked(content, gaps, marked=False).strip():
                found.append(FoundMessage(id, blanked(content, gaps), *rest))
        return found


Pool = Memories | Messages
MEMORIES, MESSAGES = Memories(), Messages()
