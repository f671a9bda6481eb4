"""What goes into a format's reader, and what comes out."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memoryconsole.gate.vocabulary import Kind
from memoryconsole.lib import limits
from memoryconsole.lib.errors import TooLarge

# Given for a column, it says that there is none.
NO_COLUMN = "-"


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
    # Columns of a plain table, in place of those with the usual names.
    text_column: str = ""
    subject_column: str = ""
    date_column: str = ""
    # There is a preview, in which to ask for the columns.
    asks: bool = False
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
    # The fault is its date alone, which an edit can mend.
    is_misdated: bool = False
    # It goes in only if the importer puts it back.
    left_out: bool = False
    # The record that it was read from, if other columns may be chosen.
    cells: dict[str, Any] = field(default_factory=dict)


@dataclass
class Reading:
    format: Format
    entries: list[Entry] = field(default_factory=list)
    # Warnings about the whole. They name nobody, since no erasure would find them.
    notes: list[str] = field(default_factory=list)
    needs_review: bool = False
    # As `Import.columns`.
    columns: dict[str, Any] = field(default_factory=dict)

    def add(self, *entries: Entry) -> None:
        self.entries += entries
        check_size(rows=len(self.entries))

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def extended(text: str, more: str) -> str:
    """Append to the text until it is too long for a memory, since each addition copies it."""
    return text if len(text) > limits.CONTENT_CHARS else text + more


def check_size(
    *, rows: int = 0, characters: int = 0, lines: int = 0, most_rows: int = limits.IMPORT_ROWS
) -> None:
    if rows > most_rows:
        raise TooLarge(_("An import has at most %s rows. Split it.") % f"{most_rows:,}")
    if characters > limits.IMPORT_CHARS:
        limit = f"{limits.IMPORT_CHARS:,}"
        raise TooLarge(_("An import has at most %s characters of text. Split it.") % limit)
    if lines > limits.IMPORT_LINES:
        limit = f"{limits.IMPORT_LINES:,}"
        raise TooLarge(_("An import has at most %s lines. Split it.") % limit)


def line(number: int) -> str:
    return _("line %d") % number
