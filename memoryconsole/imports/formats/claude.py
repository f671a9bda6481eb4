"""Claude's export: a summary, one for each project, and in newer exports the memory's files."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from memoryconsole.gate.vocabulary import Kind
from memoryconsole.imports.entries import Entry, Format, Reading, check_size, extended, line
from memoryconsole.imports.formats import markdown
from memoryconsole.imports.formats.claude_code import LINK
from memoryconsole.imports.formats.records import Fields, Placed, row_at
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid
from memoryconsole.memories.delete.tombstones import text_digest
from memoryconsole.text.sentences import QUOTING_SENTENCE

PARTS = {"conversations_memory", "project_memories", "memory_files"}
# A sentence that starts like this says nothing without the one before.
CONTINUES = re.compile(r"(?:It|Its|This|That|These|Those|Both|However|But|So)\b")
# As in "**Quote from Holt Mills:** Delivery is free."
LABEL = re.compile(r"\*\*([^*\n]{1,120}?)(?::\*\*|\*\*:)\s+")
PRONOUN = re.compile(r"^(?:She|He|They|The user|User) ")


def recognises(values: Sequence[Placed]) -> bool:
    return any(Fields.of(value).keys() & PARTS for _place, value in values)


def refuse_other_parts(values: Sequence[Placed]) -> None:
    """Say which file to bring, if this is a part of Claude's export that holds no memories."""
    first = Fields.of(values[0][1] if values else None)
    if "chat_messages" in first:
        raise Invalid(
            _("These are Claude’s conversations. Import memories.json or memories-000.zip instead.")
        )
    links = first.get("data_files")
    if isinstance(links, list) and any("export_url" in Fields.of(each) for each in links):
        raise Invalid(
            _(
                "This file only lists links to Claude’s export. While signed in to Claude, open "
                "its links to memories-000.zip and projects-000.zip, and choose those files here. "
                "Each link works once."
            )
        )


def project_names(values: Sequence[Placed]) -> dict[str, str]:
    projects = (Fields.of(value) for _place, value in values)
    return {str(p.get("uuid")): p["name"] for p in projects if isinstance(p.get("name"), str)}


def read(values: Sequence[Placed], projects: Mapping[str, str]) -> Reading:
    reading = Reading(Format.CLAUDE)
    whole = json.dumps(
        [value for _place, value in values if isinstance(value, dict)], ensure_ascii=False
    )
    check_size(characters=len(whole), lines=whole.count("\\n"))
    # An organisation's export has several. An account's id is nobody's id here.
    several = len({str(Fields.of(value).get("account_uuid")) for _place, value in values}) > 1
    for place, value in values:
        with row_at(reading, place):
            account = Fields(value)
            for entry in _entries(reading, account, projects):
                entry.subject = account.text("account_uuid") if several else ""
                reading.add(entry)
    return reading


def _entries(reading: Reading, account: Fields, projects: Mapping[str, str]) -> Iterator[Entry]:
    said: set[tuple[str, str]] = set()
    files = map(Fields, account.each("memory_files"))
    in_files = [entry for each in files for entry in _file(each, projects, said)]
    summaries = [(_("the summary"), "", account.text("conversations_memory"))]
    for number, (id, text) in enumerate(account.json_object("project_memories").items(), 1):
        words = text if isinstance(text, str) else ""
        summaries.append((_("project %d") % number, _scope(id, projects), words))
    for part, scope, text in summaries:
        for block in markdown.blocks(text):
            reading.note(_("Claude keeps summaries, which have no dates. Each sentence is a row."))
            for sentence in _statements(block):
                repeats = (scope, _gist(sentence)) in said
                yield Entry(
                    place=f"{part}, {line(block.line)}",
                    text=sentence,
                    scope=scope,
                    metadata=dict(block.metadata),
                    skipped=_("One of the memory’s files says the same.") if repeats else "",
                )
    yield from in_files


def _scope(project: str, names: Mapping[str, str]) -> str:
    name = " ".join(names.get(project, "").split()) or project
    return f"project:{name}"[: limits.NAME_CHARS].strip()


def _statements(block: markdown.Block) -> list[str]:
    """Return a summary's block a sentence at a time, each under the block's headings."""
    if not block.is_prose:
        return [markdown.in_context(block.text, block.context)]
    label = LABEL.match(block.text)
    context = (*block.context, label[1] if label else "")
    sentences = _sentences(block.text[label.end() if label else 0 :])
    check_size(rows=len(sentences))
    return [markdown.in_context(each, context) for each in sentences]


def _file(file: Fields, projects: Mapping[str, str], said: set[tuple[str, str]]) -> Iterator[Entry]:
    """Yield a file's rows, each under the file's name. Add what they say to `said`."""
    name = file.text("path").lstrip("/")
    path = PurePosixPath(name)
    in_project = len(path.parts) > 2 and path.parts[0] == "projects"
    scope = _scope(path.parts[1], projects) if in_project else ""
    # A file is about one person or matter, which its lines do not name again.
    topic = path.stem[: markdown.LONGEST_CONTEXT].replace("-", " ").replace("_", " ")
    of_another = path.parent.name == "people"
    topic = topic.title() if of_another else topic[:1].upper() + topic[1:]
    head, body = markdown.front_matter(file.text("content"))
    description = head.get("description") if head else None
    about = {"description": description[:500]} if isinstance(description, str) else {}
    for block in markdown.blocks(LINK.sub(r"\1", body)):
        text = markdown.in_context(block.text, (topic, *block.context))
        said.add((scope, _gist(text if of_another else block.text)))
        yield Entry(
            file=name,
            place=line(block.line),
            text=text,
            id=name,
            scope=scope,
            kind=Kind.PREFERENCE if path.name == "preferences.md" else Kind.FACT,
            metadata=about | block.metadata,
            date=file.first("updated_at"),
        )


def _sentences(paragraph: str) -> list[str]:
    if any(markdown.MARKER.match(each) for each in paragraph.split("\n")):
        return [paragraph]
    found: list[str] = []
    for sentence in QUOTING_SENTENCE.findall(" ".join(paragraph.split())):
        if found and (CONTINUES.match(sentence) or sentence[0].islower()):
            found[-1] = extended(found[-1], f" {sentence}")
        else:
            found.append(sentence)
    return found


def _gist(text: str) -> str:
    return text_digest(PRONOUN.sub("", text).encode(errors="replace").decode())
