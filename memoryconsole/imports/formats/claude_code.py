"""Claude Code's memory folder: an index, MEMORY.md, and a file for each topic."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from urllib.parse import unquote

from django.utils.translation import gettext as _

from memoryconsole.gate.vocabulary import Kind
from memoryconsole.imports.entries import Entry, Format, Reading, check_size, line
from memoryconsole.imports.formats import markdown
from memoryconsole.imports.formats.records import Fields

INDEX_LINE = re.compile(r"\**\[[^\]]*\]\(<?([^):]+?\.md)>?(?:#[^)]*)?\)", re.IGNORECASE)
LINK = re.compile(r"\[\[([^\[\]\n]{1,100})\]\]")


def read(texts: Mapping[PurePosixPath, str]) -> Reading:
    whole = "".join(texts.values())
    check_size(characters=len(whole), lines=whole.count("\n"))
    reading = Reading(Format.CLAUDE_CODE)
    parsed = {path: markdown.front_matter(text) for path, text in texts.items()}
    if any(head is None for head, _body in parsed.values()):
        reading.note(_("Some front matter is not valid YAML, so its type and date are not known."))
    titles = {
        path.stem.casefold(): _word(head or Fields({}), "name")[:100] or path.stem[:100]
        for path, (head, _body) in parsed.items()
    }
    for path, (head, body) in parsed.items():
        if path.name.casefold() in ("claude.md", "claude.local.md"):
            why = _("This holds instructions that someone wrote, and is not memory.")
            reading.add(Entry(file=path.name, place=line(1), skipped=why))
        else:
            reading.add(*_entries(path, head or Fields({}), body, titles))
    return reading


def _word(head: Fields, name: str) -> str:
    """Return a value from the front matter, where it is at the top or under `metadata`."""
    value = head.get(name) or Fields.of(head.get("metadata")).get(name)
    return value.strip() if isinstance(value, str) else ""


def _entries(
    path: PurePosixPath, head: Fields, body: str, titles: Mapping[str, str]
) -> Iterator[Entry]:
    about = {name: _word(head, name) for name in ("name", "description", "type")}
    blocks = list(markdown.blocks(body))
    if not blocks and about["description"]:
        blocks = [markdown.Block(1, about["description"])]
    for block in blocks:
        text = LINK.sub(lambda link: titles.get(link[1].casefold(), link[1]), block.text)
        entry = Entry(
            file=path.name,
            place=line(block.line),
            text=markdown.in_context(text, block.context),
            id=path.name,
            kind=Kind.PREFERENCE if about["type"].casefold() == "feedback" else Kind.FACT,
            metadata={name: word for name, word in about.items() if word} | block.metadata,
            date=_word(head, "modified"),
        )
        if path.name.casefold() == "memory.md" and (link := INDEX_LINE.match(block.text)):
            if PurePosixPath(unquote(link[1])).stem.casefold() in titles:
                continue
            entry.skipped = _("It points to a file that is not in the upload.")
        yield entry
