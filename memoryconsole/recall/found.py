"""What a recall returns. Plain rows, since a model instance costs more to make than to fetch."""

import uuid
from datetime import datetime
from typing import Any, NamedTuple, TypedDict

from memoryconsole.memories.models import tier


class Passage(TypedDict):
    """Where a result's content lies in the whole text, which has `length` characters."""

    spans: list[tuple[int, int]]
    length: int


class FoundMemory(NamedTuple):
    id: uuid.UUID
    version: int
    content: str
    metadata: dict[str, Any]
    source_id: uuid.UUID
    source_type: str
    source_ref: str
    kind: str
    key: str
    path: str
    is_json: bool
    trust: int
    consequential: bool
    system_of_record: str
    # Someone claims an entitlement or a passed check, and no system of record has said so.
    unverified: bool
    stale: bool
    rival_ids: list[uuid.UUID]
    created_at: datetime
    updated_at: datetime
    observed_at: datetime
    confirmed_at: datetime
    valid_until: datetime | None
    expires_at: datetime | None
    last_recalled_at: datetime | None
    subject: str | None
    scope: str
    passage: Passage | None = None

    @property
    def tier(self) -> int:
        return tier(self.kind, self.scope, self.consequential)


class FoundMessage(NamedTuple):
    id: uuid.UUID
    content: str
    metadata: dict[str, Any]
    thread: str
    position: int
    role: str
    name: str
    trust: int
    at: datetime
    passage: Passage | None = None


Found = FoundMemory | FoundMessage
# With its score.
Result = tuple[Found, float]
