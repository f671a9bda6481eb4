"""The shapes of the answers from which a page for the person is built."""

from typing import Any, Literal, TypedDict

from memoryconsole_client.types import Export, Memory


class AgentSwitches(TypedDict):
    agent: str
    may_learn: bool
    may_use: bool


class NamedAgent(AgentSwitches):
    # What to show. `agent` is what names it in a switch or a filter.
    name: str


class Subject(TypedDict):
    subject: str
    name: str | None
    language: str | None
    emails: list[str]
    aliases: list[str]
    may_learn: bool
    may_use: bool
    may_search: bool
    # The sensitive topics opted in to.
    topics: list[str]
    agents: list[AgentSwitches]
    created_at: str


class Overview(TypedDict):
    person: Subject
    counts: dict[str, int]
    agents: list[NamedAgent]
    offered_topics: list[str]
    consent_wording: str
    blocks: int
    under_hold: bool
    may_connect_assistants: bool
    retention: list[str]
    export: Export | None


class Hit(Memory):
    # None if it has the words. Otherwise its place by meaning, from 1.
    nearness: int | None


class Given(TypedDict):
    type: Literal["memory", "message"]
    id: str
    version: int
    content: str | None
    changed: bool


class Use(TypedDict):
    id: str
    agent: str | None
    is_profile: bool
    created_at: str
    results: list[Given]


class Consent(TypedDict):
    topic: str
    given: bool
    wording: str
    created_at: str


class Notice(TypedDict):
    memory: str
    version: int
    content: str
    created_at: str


class Question(Notice):
    id: str
    reason: str
    topics: list[str]
    expires_at: str | None


class Conflict(TypedDict):
    id: str
    memories: list[dict[str, Any]]
    created_at: str


class Sayings(TypedDict):
    same: list[dict[str, Any]]
    alike: list[dict[str, Any]]
    sentences: list[dict[str, str]]


class Line(TypedDict):
    id: str
    content: str
    status: str
    created_at: str


class Details(TypedDict):
    memory: Memory
    related: dict[str, list[Line]]
    readers: list[NamedAgent]
    uses: int
    can_reinstate: bool


class Deletion(TypedDict):
    agent: str
    count: int
    at: str


class DeletionPreview(TypedDict):
    memories: list[Line]
    derived: list[Line]
    derived_elsewhere: int
    versions: int
    messages: int
    also: Sayings


class Assistant(TypedDict):
    id: str
    name: str
    asks_person: bool
    created_at: str
    last_used_at: str | None


class Connection(TypedDict):
    assistant: Assistant
    url: str
    key: str


class PrivacyRequest(TypedDict):
    id: str
    reference: str
    right: str
    state: str
    received_on: str
    due_on: str
    status_url: str


class ErasurePreview(TypedDict):
    stores: dict[str, int]
    elsewhere: int
    holds: list[str]
    waits_for_access: bool


class Import(TypedDict):
    id: str
    name: str | None
    state: str
    size: int
    counts: dict[str, int]
    notes: list[str]
    needs_review: bool
    created_at: str


class ImportRow(TypedDict):
    number: int
    content: str
    result: str | None
    explanation: str
    memory: str | None
    rival: str | None
