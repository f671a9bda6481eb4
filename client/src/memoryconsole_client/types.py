"""The shapes of options and answers. Answers are the server's JSON, so times are ISO 8601 text.

A running server describes every field at /api/docs.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NotRequired, Required, TypedDict

Kind = Literal["preference", "fact", "episode", "procedure"]
Outcome = Literal["stored", "superseded", "conflict", "duplicate", "proposed", "quarantined"]


class Source(TypedDict):
    type: str
    ref: NotRequired[str | None]
    quote: NotRequired[str | None]


class Address(TypedDict, total=False):
    subject: str | None
    scope: str | None


class Provenance(TypedDict, total=False):
    metadata: Mapping[str, Any]
    observed_at: datetime | str
    thread: str | None
    derived_from: Sequence[str]
    derived_by: Mapping[str, str]
    procedure: Mapping[str, Any]


class RememberOptions(Address, Provenance, total=False):
    kind: Kind
    key: str
    expires_at: datetime | str
    review_at: datetime | str
    confidence: float
    importance: float
    pinned: bool
    mentions: Sequence[str]
    consequential: bool
    system_of_record: str
    allowed_uses: Sequence[str]
    prohibited_uses: Sequence[str]


class Candidate(RememberOptions):
    content: str
    source: Source | str


class RecallOptions(TypedDict, total=False):
    subject: str | None
    scopes: Sequence[str]
    limit: int
    token_budget: int
    threshold: float
    search: Sequence[Literal["memories", "messages"]]
    thread: str | None
    purpose: str
    withhold: Sequence[str]
    core: bool
    topic: str
    as_of: datetime | str
    since: datetime | str
    until: datetime | str
    metadata: Mapping[str, Any]
    kinds: Sequence[Kind]
    sources: Sequence[str]
    form: Literal["statement", "document"]
    path_prefix: str


class TrimOptions(TypedDict, total=False):
    token_budget: int
    keep_turns: int
    after_turns: int
    after_share: float
    keep_result_turns: int
    max_result_tokens: int
    summarise: bool
    summary_tokens: int


class ContextOptions(TrimOptions, total=False):
    memory_tokens: int
    query: str
    scopes: Sequence[str]
    search: Sequence[Literal["memories", "messages"]]
    purpose: str
    context_role: Literal["system", "developer", "user", "none"]
    # As in an append
    incognito: bool | None
    lifetime: int | None
    untrusted: bool | None


class DocumentOptions(Address, total=False):
    metadata: Mapping[str, Any]
    thread: str | None
    lifetime: float | None
    searchable: bool


class ToolOptions(Address, total=False):
    scopes: Sequence[str]
    thread: str | None
    untrusted: bool | None


class ErasureOptions(TypedDict, total=False):
    subject: str
    thread: str
    memory: str
    source: Mapping[str, str]
    objected: bool


class Memory(TypedDict):
    id: str
    version: int
    status: str
    content: str
    kind: Kind
    form: str
    topic: str
    key: str | None
    path: str | None
    subject: str | None
    scope: str | None
    metadata: dict[str, Any]
    source: Source
    sources: list[Source]
    trust: str
    pinned: bool
    must_verify: bool
    stale: bool
    conflicts: list[str]
    derived_from: list[str]
    superseded_by: str | None
    observed_at: str
    expires_at: str | None
    created_at: str
    updated_at: str


class Reason(TypedDict):
    code: str
    detail: str


class Written(TypedDict):
    outcome: Outcome
    reasons: list[Reason]
    memory: Memory


class NotWritten(TypedDict):
    outcome: Literal["rejected"]
    reasons: list[Reason]
    memory: None


class Revision(TypedDict):
    version: int
    content: str
    metadata: dict[str, Any]
    review: str
    source: Source
    created_at: str


class Passage(TypedDict):
    # The start and end of each part, in characters.
    spans: list[list[int]]
    length: int


class Result(TypedDict, total=False):
    type: Required[Literal["memory", "message"]]
    id: Required[str]
    version: Required[int]
    content: Required[str]
    metadata: Required[dict[str, Any]]
    trust: Required[str]
    score: Required[float]
    # Where `content` lies in a long text. None if it is the whole.
    passage: Passage | None
    # Of a memory
    kind: Kind
    path: str | None
    subject: str | None
    scope: str | None
    source: Source
    must_verify: bool
    stale: bool
    observed_at: str
    # Of a message
    thread: str
    role: str
    at: str


class Recalled(TypedDict):
    id: str
    results: list[Result]
    context: str
    tokens: int
    omitted: int
    withheld: dict[str, int]
    keywords_only: bool


class Profile(TypedDict):
    id: str
    topics: list[dict[str, Any]]
    context: str


class State(TypedDict):
    state: dict[str, Any]
    version: int


class Thread(State):
    thread: str
    length: int
    turns: int
    tokens: int
    incognito: bool
    untrusted: bool
    parent: str | None
    closed_at: str | None
    expires_at: str | None
    created_at: str


class Message(TypedDict):
    id: str
    position: int
    turn: int
    role: str
    name: str | None
    content: str
    item: dict[str, Any]
    withheld: list[str]
    metadata: dict[str, Any]
    at: str


class Appended(TypedDict):
    messages: list[dict[str, Any]]
    reasons: list[Reason]


class Context(TypedDict):
    messages: list[dict[str, Any]]
    context: str
    tokens: dict[str, int]
    total_tokens: int
    trimmed_turns: int
    recall: str | None
    appended: Appended | None


class Document(TypedDict):
    id: str
    version: int
    path: str
    content: str
    is_json: bool
    metadata: dict[str, Any]
    trust: str
    searchable: bool
    lifetime: float | None
    expires_at: str | None
    created_at: str
    updated_at: str


class Tool(TypedDict):
    name: str
    description: str
    input_schema: dict[str, Any]


class Tools(TypedDict):
    instructions: str
    tools: list[Tool]


class ToolResult(TypedDict):
    content: str
    is_error: bool
    data: Any


class Confirmation(TypedDict):
    endpoint_id: str
    name: str
    state: str
    confirmed_at: str | None


class Erasure(TypedDict):
    id: str
    state: str
    receipt: dict[str, Any] | None
    receipt_url: str
    confirmations: list[Confirmation]


class Export(TypedDict):
    id: str
    state: str
    size: int
    expires_at: str | None
