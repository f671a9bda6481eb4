"""What goes into a format's reader, and what comes out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memoryconsole.gate.vocabulary import Kind
from memoryconsole.lib import limits, tabular
from memoryconsole.lib.errors import Invalid, TooLarge


class Format(models.TextChoices):
    LIST = "list", gettext_lazy("A list of memories")
    CHATGPT = "chatgpt", gettext_lazy("ChatGPT’s export")
    CLAUDE = "claude", gettext_lazy("Claude’s export")
    CLAUDE_CODE = "claude-code", gettext_lazy("Claude Code’s memory")
    MEM0 = "mem0", gettext_lazy("Mem0")
    LANGGRAPH = "langgraph", gettext_lazy("A LangGraph store")
    MCP = "mcp", gettext_lazy("The MCP memory server")
    LETTA = "letta", gettext_lazy("Letta")
    TABLE = "table", gettext_lazy("CSV, JSON or JSON Lines")


class DateOrder(models.TextChoices):
    DAY_FIRST = "dmy", gettext_lazy("Day first: 31/12/2025")
    MONTH_FIRST = "mdy", gettext_lazy("Month first: 12/31/2025")


@dataclass(frozen=True, kw_only=True)
class Options:
    format: str = ""
    subject: str = ""
    scope: str = ""
    dates: str = ""
    # Of files that have no byte-order mark. UTF-8 by default.
    encoding: str = ""
    # Which label of a LangGraph namespace names the person, from 1. With 0, none does.
    subject_label: int | None = None
    # Keep LangGraph's items of plain text as documents too, where its store looks for them.
    documents: bool = False
    # Which column of a plain table does, if it has none of the usual names.
    subject_column: str = ""
    # A person brings it for themselves.
    own: bool = False


@dataclass(kw_only=True)
class Entry:
    """One row of a file."""

    place: str
    # Named only where an import has several.
    file: str = ""
    text: str = ""
    # Its id where it came from.
    id: str = ""
    subject: str = ""
    scope: str = ""
    # For what may go only into a person's memory, or only into an agent's.
    about: Literal["", "person", "agent"] = ""
    kind: Kind = Kind.FACT
    key: str = ""
    # Makes it a document, whose content is `value` if it has one.
    path: str = ""
    value: dict[str, Any] | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    # As the file spells them. One date can settle how the others are read.
    date: object = None
    expiry: object = None
    observed_at: datetime | None = None
    expires_at: datetime | None = None
    # Why it is left out on purpose, or else what is wrong with it.
    skipped: str = ""
    fault: str = ""


@dataclass
class Reading:
    format: Format
    entries: list[Entry] = field(default_factory=list)
    # Warnings about the whole. They name nobody, since no erasure would find them.
    notes: list[str] = field(default_factory=list)
    needs_review: bool = False

    def add(self, *entries: Entry) -> None:
        self.entries += entries
        check_count(len(self.entries))

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def extended(text: str, more: str) -> str:
    """Once it is too long for a memory it stops growing, since each addition copies it."""
    return text if len(text) > limits.CONTENT_CHARS else text + more


def check_count(rows: int, limit: int = limits.IMPORT_ROWS) -> None:
    if rows > limit:
        raise TooLarge(_("An import has at most %s rows. Split it.") % f"{limit:,}")


def check_lines(lines: int) -> None:
    if lines > limits.IMPORT_LINES:
        limit = f"{limits.IMPORT_LINES:,}"
        raise TooLarge(_("An import has at most %s lines. Split it.") % limit)


def check_length(characters: int) -> None:
    if characters > limits.IMPORT_CHARS:
        limit = f"{limits.IMPORT_CHARS:,}"
        raise TooLarge(_("An import has at most %s characters of text. Split it.") % limit)


def line(number: int) -> str:
    return _("line %d") % number


# A value from a file, and where it is.
Placed = tuple[str, Any]


class Fields(dict[str, Any]):
    """A record's values, by names in any case or spelling. Its readers raise `Invalid`."""

    def __init__(self, record: object) -> None:
        if isinstance(record, Invalid):
            raise record
        if not isinstance(record, dict):
            raise Invalid(_("This is not a JSON object."))
        if len(record) > tabular.MOST_COLUMNS:
            raise Invalid(_("It has more than %d fields.") % tabular.MOST_COLUMNS)
        super().__init__((tabular.column(name), value) for name, value in record.items())

    @classmethod
    def of(cls, record: object) -> "Fields":
        """Empty for what is not a record."""
        fit = isinstance(record, dict) and len(record) <= tabular.MOST_COLUMNS
        return cls(record if fit else {})

    def first(self, *names: str) -> Any:
        found = (self.get(name) for name in names)
        return next((v for v in found if v is not None and (type(v) is not str or v.strip())), None)

    def text(self, *names: str) -> str:
        value = self.first(*names)
        if type(value) not in (str, int, type(None)):
            name = next(each for each in names if self.get(each) is value)
            raise Invalid(_("This must be text."), field=name)
        return "" if value is None else str(value).strip()

    def each(self, name: str) -> list[Any]:
        if not isinstance(value := self.first(name) or [], list):
            raise Invalid(_("This must be a list."), field=name)
        return value

    def json_object(self, name: str) -> dict[str, Any]:
        """In CSV it is JSON text."""
        value = self.first(name) or {}
        if isinstance(value, str):
            value = tabular.json_or_none(value)
        if not isinstance(value, dict):
            raise Invalid(_("This must be a JSON object."), field=name)
        return value


def items(name: str, values: Iterable[Any]) -> Iterator[Placed]:
    """For an array inside an object, whose lines are not known."""
    for number, value in enumerate(values, 1):
        yield _("item %(number)d of %(name)s") % {"number": number, "name": name}, value
