"""Memories and messages, each as the rows that a search ranks and the results that it loads."""

import uuid
from typing import Any

import numpy as np

from memoryconsole.gate.vocabulary import Trust
from memoryconsole.recall import columns, statements
from memoryconsole.recall.found import FoundMemory, FoundMessage
from memoryconsole.recall.reach import Reach
from memoryconsole.search import rows
from memoryconsole.search.rows import Array


class Memories:
    tables = statements.MEMORIES

    def rows(self, *fetched: Any, **common: Array) -> rows.Memories:
        last_use, importance, trust = fetched
        share = (trust - min(Trust)) / (max(Trust) - min(Trust))
        return rows.Memories(last_use=last_use, importance=importance, trust=share, **common)

    def load(self, within: Reach, ids: list[uuid.UUID]) -> list[FoundMemory]:
        """Read their text, in a query that checks status, expiry and switches again."""
        found = []
        for *row, scope_id in within.run(statements.found_memories(within.variant), ids=ids):
            subject, scope = within.addresses[scope_id]
            found.append(FoundMemory._make([*row, subject, scope]))
        return found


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
        loaded = within.run(statements.found_messages(within.variant), ids=ids)
        return [FoundMessage(*row) for row in loaded]


Pool = Memories | Messages
MEMORIES, MESSAGES = Memories(), Messages()
