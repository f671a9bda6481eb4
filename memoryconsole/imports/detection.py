"""Works out a file's format from its content, and hands it to that format's reader."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from django.utils.translation import gettext as _

from memoryconsole.imports import files
from memoryconsole.imports.entries import Format, Options, Reading, check_size, line
from memoryconsole.imports.files import File
from memoryconsole.imports.formats import (
    chatgpt,
    claude,
    claude_code,
    langgraph,
    letta,
    lists,
    markdown,
    mcp,
    mem0,
    table,
)
from memoryconsole.imports.formats.records import SAMPLE, Placed
from memoryconsole.lib import limits, tabular
from memoryconsole.lib.errors import Invalid, TooLarge

NOT_TEXT = re.compile(r"\s*(?:%PDF-|\{\\rtf|<\?xml|<!doctype|<html)", re.IGNORECASE)
FILLED_LINE = re.compile(r"\S.*")
# In the order in which they are tried. Whatever is left is a plain table.
RECOGNISED = {
    Format.CHATGPT: chatgpt.recognises,
    Format.CLAUDE: claude.recognises,
    Format.LANGGRAPH: langgraph.recognises,
    Format.MEM0: mem0.recognises,
    Format.LETTA: letta.recognises,
    Format.MCP: mcp.recognises,
}
READERS = {
    Format.CHATGPT: chatgpt.read,
    Format.LANGGRAPH: langgraph.read,
    Format.MEM0: mem0.read,
    Format.LETTA: letta.read,
    Format.MCP: mcp.read,
    Format.TABLE: table.read,
}
# With lists and Claude Code's folders, what a person may bring by themselves.
OWN = (Format.CHATGPT, Format.CLAUDE, Format.TABLE)


def read(uploaded: Sequence[File], options: Options) -> Reading:
    everything = files.unpacked(uploaded)
    chosen = files.holding_memories(everything)
    if _are_conversations(chosen, options):
        files.check_bytes(chosen, limits.IMPORT_CONVERSATION_BYTES)
        items = (item for each in chosen for item in each.items(options.encoding))
        return chatgpt.read((("", item) for item in items), options)
    files.check_bytes(chosen, limits.IMPORT_BYTES)
    texts = {each: each.text(options.encoding) for each in chosen}
    if not any(text.strip() for text in texts.values()):
        raise Invalid(_("There is nothing in it."))
    if any(NOT_TEXT.match(text) for text in texts.values()):
        raise Invalid(_("This is a document or a web page. Copy the memories and paste them."))
    if options.format == Format.CLAUDE_CODE or (not options.format and _is_claude_code(texts)):
        return claude_code.read({each.path: text for each, text in texts.items()})
    notes: list[str] = []
    values = None if options.format == Format.LIST else _records(texts, options, notes)
    if values is None:
        return lists.read("\n\n".join(texts.values()))
    if not values:
        raise Invalid(_("It has no rows."))
    reading = _read_records(values, everything, options)
    reading.notes += notes
    return reading


def _are_conversations(chosen: Sequence[File], options: Options) -> bool:
    """Return whether these are ChatGPT's conversations, which are too large to read whole."""
    named = not options.format and all(each.folded.match(files.CONVERSATIONS) for each in chosen)
    first: list[Placed] = []
    if named or options.format == Format.CHATGPT:
        with suppress(Invalid):  # reading it whole says more exactly what is wrong
            first = [("", item) for item in islice(chosen[0].items(options.encoding), 1)]
    claude.refuse_other_parts(first)
    return chatgpt.recognises(first)


def _read_records(values: list[Placed], everything: Sequence[File], options: Options) -> Reading:
    claude.refuse_other_parts(values)
    found = (format for format, recognises in RECOGNISED.items() if recognises(values[:SAMPLE]))
    format = Format(options.format or next(found, Format.TABLE))
    if options.own and format not in OWN:
        raise Invalid(
            _("Here you can import memories from ChatGPT or Claude. Ask an admin to import this.")
        )
    for name in ("text_column", "subject_column", "date_column"):
        if getattr(options, name) and format != Format.TABLE:
            raise Invalid(
                _("This is for plain CSV and JSON. Leave it out, or give the format as table."),
                field=name,
            )
    if format != Format.CLAUDE:
        return READERS[format](values, options)
    projects: dict[str, str] = {}
    for each in files.naming_projects(everything):
        with suppress(Invalid):  # a project then goes by its id
            projects |= claude.project_names(_json(each.text(options.encoding)))
    return claude.read(values, projects)


def _is_claude_code(texts: dict[File, str]) -> bool:
    if len(texts) > 1:
        return all(each.folded.suffix == ".md" for each in texts)
    [(file, text)] = texts.items()
    named = file.folded.name in ("memory.md", "claude.md")
    return named or bool(markdown.front_matter(text)[0])


def _records(texts: dict[File, str], options: Options, notes: list[str]) -> list[Placed] | None:
    """Parse the files as JSON or CSV. Return None if one is neither, and was not meant to be."""
    values: list[Placed] = []
    for file, whole in texts.items():
        text, suffix = tabular.unfenced(whole), file.folded.suffix
        meant = bool(options.format or options.text_column) or suffix in files.DATA
        # Less the two fences.
        if (outside := _count_lines(whole) - _count_lines(text) - 2) > 0:
            if not meant and outside > max(_count_lines(text), 2):
                return None  # the code block is a part of one memory
            notes.append(_("The text outside the code block was not read."))
        check_size(lines=0 if tabular.is_json(text) else tabular.trimmed(text).count("\n"))
        if tabular.is_json(text):
            values += _json(text)
        elif rows := tabular.table(text, partial(_is_sure_header, meant, options)):
            values += _placed(rows)
        elif tabular.holds_json(text) or (
            meant and (suffix.startswith(".js") or text.lstrip().startswith(("{", "[")))
        ):
            values += _json(text)
        elif rows := _likely_table(text, meant, notes):
            values += _placed(rows)
        elif not meant:
            return None
    return values


def _count_lines(text: str) -> int:
    return sum(1 for _line in FILLED_LINE.finditer(text))


def _is_sure_header(meant: bool, options: Options, names: list[str]) -> bool:
    """Require two known columns, since a title or a line of a list may be just "Memory"."""
    if options.text_column:
        return tabular.column(options.text_column) in names and sum(map(bool, names)) > 1
    known = table.COLUMNS.intersection(names)
    if not meant:
        return table.is_header(names) and len(known) > 1
    return "content" in names or langgraph.is_header(names) or len(known) > 1


def _likely_table(text: str, meant: bool, notes: list[str]) -> Iterator[tabular.Record] | None:
    """Find the header by its shape, in a table whose columns have other names."""
    number, header = tabular.likely_header(text)
    has_text = not {*table.TEXT, *table.LIKE_TEXT}.isdisjoint(header)
    if not meant and not (has_text and number == 1 and len(header) > 1):
        return None
    if not has_text:
        # One column, whose commas made it look like several.
        if rows := tabular.table(text, lambda names: len(names) == 1 and table.is_header(names)):
            return rows
        notes.append(_("Line %d was read as the header.") % number)
        notes.append(_("If it is a memory, add a header above it."))
    return tabular.table(text, lambda names: names == header)


def _json(text: str) -> list[Placed]:
    # Each would take hundreds of bytes of memory.
    if text.count("{") + text.count("[") > limits.IMPORT_BRACKETS:
        most = f"{limits.IMPORT_BRACKETS:,}"
        raise TooLarge(_("JSON has at most %s objects and arrays. Split it.") % most)
    values = _placed(tabular.json_values(text))
    # Some agent files are JSON inside a JSON string.
    quoted = text.lstrip().startswith('"')
    if quoted and len(values) == 1 and isinstance(values[0][1], str):
        return _placed(tabular.json_values(values[0][1]))
    return values


def _placed(records: Iterable[tabular.Record]) -> list[Placed]:
    found: list[tabular.Record] = []
    for record in records:
        found.append(record)
        check_size(rows=len(found))
    if len({number for number, _value in found}) < len(found):
        return [(_("item %d") % at, value) for at, (_number, value) in enumerate(found, 1)]
    return [(line(number), value) for number, value in found]
