"""Splits Markdown notes into memories: a paragraph, or an item of a list, at a time."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

import yaml
from markdown_it import MarkdownIt

from memoryconsole.imports.entries import extended
from memoryconsole.imports.formats.records import Fields

FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.{0,10000}?\n)??---[ \t]*(?:\n|\Z)", re.DOTALL)
BOLD_HEADING = re.compile(r"(?:\*\*|__|\*)([^*\n]{1,80}?):?(?:\*\*|__|\*):?[ \t]*(?:\n|\Z)")
MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+")
# These explain the block above them.
SEQUEL = re.compile(r"\**(?:why|how to apply)\**:", re.IGNORECASE)
PARSER = MarkdownIt("commonmark").enable("table").disable("inline")


@dataclass
class Block:
    line: int
    text: str
    section: str
    is_item: bool


def front_matter(text: str) -> tuple[Fields | None, str]:
    """Return the front matter (None if broken), and the rest with its line numbers kept."""
    if not (found := FRONT_MATTER.match(text)):
        return Fields({}), text
    body = "\n" * found[0].count("\n") + text[found.end() :]
    try:
        # Every value stays text, so nothing in it is run, or fails as a date.
        return Fields.of(yaml.load(found[1] or "", yaml.BaseLoader)), body
    except (yaml.YAMLError, RecursionError):
        return None, body


def blocks(text: str) -> list[Block]:
    found: list[Block] = []
    section, joinable, introduces = "", False, False
    for kind, line, source in _top_level(text):
        if kind == "heading_open":
            section, joinable = source.split("\n")[0].strip("# ")[:80], False
            continue
        bold = BOLD_HEADING.match(source)
        if kind == "paragraph_open" and bold and not SEQUEL.match(source):
            section, joinable = bold[1], False
            line, source = line + 1, source[bold.end() :]
        code = kind in ("fence", "code_block", "table_open")
        is_item = kind == "list_item_open"
        # The items under "Never do these:" would mean the opposite by themselves.
        if joinable and (code or SEQUEL.match(source) or (is_item and introduces)):
            found[-1].text = extended(found[-1].text, f"\n{source}")
        elif source:
            marker = MARKER.match(source) if is_item else None
            first, _break, rest = source[marker.end() if marker else 0 :].partition("\n")
            whole = f"{first}\n{textwrap.dedent(rest)}".strip()
            found.append(Block(line, whole, section, is_item))
            joinable = True
        introduces = introduces if is_item else source.rstrip("* ").endswith(":")
    return found


def _top_level(text: str) -> Iterator[tuple[str, int, str]]:
    # After a bullet, a no-break space would join the item to the one before.
    text = text.replace("\xa0", " ")
    lines = text.split("\n")
    for token in PARSER.parse(text):
        wanted = token.level == (1 if token.type == "list_item_open" else 0)
        if wanted and token.map and not token.type.endswith(("list_open", "hr")):
            source = "\n".join(lines[slice(*token.map)]).strip()
            if not source.startswith("<!--"):
                yield token.type, token.map[0] + 1, source
