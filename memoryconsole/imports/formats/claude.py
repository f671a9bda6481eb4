"""Claude's export: a summary, one for each project, and in newer exports the memory's files."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from django.utils.translation import gettext as _

from memoryconsole.imports.entries import Entry, Format, Reading, check_size, extended, line
from memoryconsole.imports.formats import markdown
from memoryconsole.imports.formats.records import Fields, Placed, row_at
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid
from memoryconsole.memories.delete.tombstones import text_digest
from memoryconsole.text.sentences import QUOTING_SENTENCE

PARTS = {"conversations_memory", "project_memories", "memory_files"}
# A sentence that starts like this says nothing without the one before.
CONTINUES = re.compile(r"(?:It|Its|This|That|These|Those|Both|However|But|So)\b")
PRONOUN = re.compile(r"^(?:She|He|They|The user|User) ")


def recognises(values: Sequence[Placed]) -> bool:
    return any(Fields.of(v).keys() & {*PARTS, "chat_messages"} for _place, v in values)


def project_names(values: Sequence[Placed]) -> dict[str, str]:
    projects = (Fields.of(value) for _place, value in values)
    return {str(p.get("uuid")): p["name"] for p in projects if isinstance(p.get("name"), str)}


def read(values: Sequence[Placed], projects: Mapping[str, str]) -> Reading:
    if not any(Fields.of(value).keys() & PARTS for _place, value in values):
        raise Invalid(
            _("These are Claude’s conversations. Import memories.json or memories-000.zip instead.")
        )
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
    in_files = [entry for each in account.each("memory_files") for entry in _file(Fields(each))]
    said = {_gist(entry.text) for entry in in_files}
    summaries = [(_("the summary"), "", account.text("conversations_memory"))]
    for number, (id, text) in enumerate(account.json_object("project_memories").items(), 1):
        name = " ".join(projects.get(id, "").split()) or id
        scope = f"project:{name}"[: limits.NAME_CHARS].strip()
        summaries.append((_("project %d") % number, scope, text if isinstance(text, str) else ""))
    for part, scope, text in summaries:
        for block in markdown.blocks(text):
            reading.note(_("Claude keeps summaries, which have no dates. Each sentence is a row."))
            for sentence in [block.text] if block.is_item else _sentences(block.text):
                repeats = not scope and _gist(sentence) in said
                yield Entry(
                    place=f"{part}, {line(block.line)}",
                    text=sentence,
                    scope=scope,
                    metadata={"section": block.section} if block.section else {},
                    skipped=_("One of the memory’s files says the same.") if repeats else "",
                )
    yield from in_files


def _file(file: Fields) -> Iterator[Entry]:
    name = file.text("path").lstrip("/")
    for block in markdown.blocks(markdown.front_matter(file.text("content"))[1]):
        yield Entry(
            file=name,
            place=line(block.line),
            text=block.text,
            id=name,
            metadata={"section": block.section} if block.section else {},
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
