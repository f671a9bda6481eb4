"""Works out a file's format from its content, and hands it to that format's reader."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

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
OWN = (Format.CHATGPT, Format.CLAUDE)


def read(uploaded: Sequence[File], options: Options) -> Reading:
    everything = files.unpacked(uploaded)
    texts = {each: each.text(options.encoding) for each in files.holding_memories(everything)}
    if not any(text.strip() for text in texts.values()):
        raise Invalid(_("There is nothing in it."))
    if any(NOT_TEXT.match(text) for text in texts.values()):
        raise Invalid(_("This is a document or a web page. Copy the memories and paste them."))
    if options.format == Format.CLAUDE_CODE or (not options.format and _is_claude_code(texts)):
        return claude_code.read({each.path: text for each, text in texts.items()})
    values = None if options.format == Format.LIST else _records(texts, options)
    if values is None:
        return lists.read("\n\n".join(texts.values()))
    if not values:
        raise Invalid(_("It has no rows."))
    found = (format for format, recognises in RECOGNISED.items() if recognises(values[:SAMPLE]))
    format = Format(options.format or next(found, Format.TABLE))
    if options.own and format not in OWN:
        raise Invalid(
            _("Here you can import memories from ChatGPT or Claude. Ask an admin to import this.")
        )
    if options.subject_column and format != Format.TABLE:
        raise Invalid(
            _("This is for plain CSV and JSON. Leave it out, or give the format as table."),
            field="subject_column",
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


def _records(texts: dict[File, str], options: Options) -> list[Placed] | None:
    """Parse the files as JSON or CSV. Return None if one is neither, and was not meant to be."""
    values: list[Placed] = []
    for file, whole in texts.items():
        text, suffix = tabular.unfenced(whole), file.folded.suffix
        meant = bool(options.format) or suffix in files.DATA
        if tabular.is_json(text):
            values += _json(text)
        elif rows := _table(text, meant):
            values += _placed(rows)
        elif tabular.holds_json(text) or (
            meant and (suffix.startswith(".js") or text.lstrip().startswith(("{", "[")))
        ):
            values += _json(text)
        elif meant:
            raise Invalid(_("No header was found. Add a first row that names the text “content”."))
        else:
            return None
    return values


def _table(text: str, meant: bool) -> Iterable[tabular.Record] | None:
    check_size(lines=tabular.trimmed(text).count("\n"))
    return tabular.table(text, _is_header if meant else _is_wide_header)


def _is_header(names: list[str]) -> bool:
    return table.is_header(names) or langgraph.is_header(names)


def _is_wide_header(names: list[str]) -> bool:
    """Require two known columns, since a line of a pasted list may be just "Memory"."""
    return _is_header(names) and len(table.COLUMNS.intersection(names)) > 1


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
