"""Splits Markdown into memories, each with the headings and the lines that give it its meaning."""

import re
import textwrap
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from memoryconsole.imports.entries import extended
from memoryconsole.imports.formats.records import Fields

FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.{0,10000}?\n)??---[ \t]*(?:\n|\Z)", re.DOTALL)
# A whole line in bold or italics, unless it is a sentence.
TITLE = re.compile(r"(\*\*|__|\*)([^*\n]{1,120}?)(?<![.!。])\1[:：]?")
MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+")
# Claude Code writes these under the block that they explain.
SEQUEL = re.compile(r"\**(?:why|how to apply)\**:", re.IGNORECASE)
# Claude's mark for what the person said. Its marks for a guess stay, since they qualify the text.
STATED = re.compile(r"^([ \t]*(?:[-*+][ \t]+)?)\[stated\][ \t]*", re.MULTILINE)
BULLETS, NUMBERS = ("-", "*", "+"), (".", ")")
# What Claude's summaries, its files and its prompt for other assistants are always divided into.
# These say nothing of a row. Any other heading may, and so is kept with it.
STANDARD_HEADINGS = {
    *("memory", "memories", "saved memories", "profile", "index", "overview"),
    *("instructions", "identity", "career", "projects", "preferences"),
    *("work context", "personal context", "top of mind", "brief history", "recent months"),
    *("earlier context", "long-term background", "other instructions", "purpose"),
    *("purpose & context", "current state", "on the horizon", "key learnings & principles"),
    *("approach & patterns", "tools & resources"),
}
# Of what is repeated in front of several rows.
LONGEST_CONTEXT = 200
# A pasted list that is longer than this is many memories, whatever introduces it.
MOST_JOINED = 8

PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "reference"])
LINE_PARSER = MarkdownIt("commonmark").disable(["inline", "reference", "code", "html_block"])


@dataclass(frozen=True)
class Block:
    line: int
    text: str
    # The headings above it, and then any line that introduces it.
    context: tuple[str, ...] = ()
    # A paragraph by itself, whose sentences may be taken apart.
    is_prose: bool = False

    @property
    def metadata(self) -> dict[str, str]:
        return {"section": self.context[-1]} if self.context else {}


@dataclass
class _Part:
    """One child of the document, or of a list in it."""

    kind: Literal["heading", "paragraph", "item", "code"]
    line: int
    source: str
    # Without its bullet or number, which is `marker`.
    text: str
    marker: str = ""
    level: int = 0
    indent: int = 0
    after_blank: bool = False
    after_rule: bool = False
    is_dated: bool = False

    @property
    def introduces(self) -> bool:
        return self.text.rstrip("*_ ").endswith((":", "："))

    def take(self, other: "_Part") -> None:
        self.text = extended(self.text, f"\n{other.source}")
        self.source = extended(self.source, f"\n{other.source}")


def front_matter(text: str) -> tuple[Fields | None, str]:
    """Return the front matter (None if broken), and the rest with its line numbers kept."""
    if not (found := FRONT_MATTER.match(text)):
        return Fields({}), text
    body = "\n" * found[0].count("\n") + text[found.end() :]
    try:
        # Every value stays text, so nothing in it is run, or fails as a date.
        head = yaml.load(found[1] or "", yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return None, body
    # Anything else is text between two rules.
    return Fields.of(head), body if isinstance(head, dict) else text


def in_context(text: str, context: Iterable[str]) -> str:
    """Put the headings in front of the text, each once, so that it can be read by itself."""
    telling = {each.casefold(): each for each in context if each}
    return ": ".join([*(v for k, v in telling.items() if k not in STANDARD_HEADINGS), text])


def blocks(text: str) -> Iterator[Block]:
    """Yield a block for each paragraph or item, together with whatever it introduces."""
    return _Reader(by_line=False, is_dated=lambda _text: False).blocks(text)


def lines(text: str, is_dated: Callable[[str], bool]) -> Iterator[Block]:
    """Yield blocks as `blocks` does, from a list in which a line break starts a new memory."""
    return _Reader(by_line=True, is_dated=is_dated).blocks(text)


@dataclass(frozen=True)
class _Reader:
    by_line: bool
    is_dated: Callable[[str], bool]

    def blocks(self, text: str, *, nested: bool = False) -> Iterator[Block]:
        parts = self._parts(text)
        headings: list[_Part] = []
        while parts:
            part = parts.popleft()
            if part.kind == "heading":
                headings = [each for each in headings if each.level < part.level]
                if _heads(part, parts):
                    headings.append(part)
                    continue
            context = tuple(each.text for each in headings)
            first, _break, rest = part.text.partition("\n")
            if part.kind == "item" and rest and not nested and (title := _title(first)):
                for each in self.blocks(rest, nested=True):
                    above = (*context, title, *each.context)
                    yield replace(each, line=part.line + each.line, context=above)
            else:
                yield from self._introduced(part, _pop_dependants(part, parts), context)

    def _introduced(
        self, lead: _Part, dependants: list[_Part], context: tuple[str, ...]
    ) -> Iterator[Block]:
        """Yield one block for all, or else one for each dependant with the lead in front."""
        many = len(dependants) > MOST_JOINED or any(each.is_dated for each in dependants)
        # As an assistant's greeting is set off from all that it knows.
        many |= len(dependants) > 1 and dependants[0].after_blank
        bare = lead.kind == "paragraph" and not lead.is_dated and len(lead.text) <= LONGEST_CONTEXT
        if self.by_line and many and bare:
            context = (*context, _trimmed(lead.text))
            yield from (Block(each.line, each.text, context) for each in dependants)
            return
        for each in dependants:
            lead.take(each)
        yield Block(lead.line, lead.text, context, lead.kind == "paragraph" and not dependants)

    def _parts(self, text: str) -> deque[_Part]:
        found: deque[_Part] = deque()
        for part in self._top_level(text):
            part.is_dated = self.is_dated(part.text)
            if found and _continues(found[-1], part):
                found[-1].take(part)
            else:
                found.append(part)
        numbered = [each for each in found if each.marker in NUMBERS]
        # One number among other lines is no numbering: "3. März ist ihr Geburtstag".
        if len(found) > len(numbered) == 1 and not numbered[0].is_dated:
            numbered[0].text = numbered[0].source
        return found

    def _top_level(self, text: str) -> Iterator[_Part]:
        # After a bullet, a no-break space would join the item to the one before.
        lines = STATED.sub(r"\1", text.replace("\xa0", " ")).split("\n")
        # A blank line after each makes it a paragraph, so that only indentation nests it.
        parser, step = (LINE_PARSER, 2) if self.by_line else (PARSER, 1)
        after_rule = False
        for token in parser.parse(("\n" * step).join(lines)):
            wanted = token.level == (1 if token.type == "list_item_open" else 0)
            if not wanted or not token.map or token.type.endswith("list_open"):
                continue
            start, end = ((edge + step - 1) // step for edge in token.map)
            source = textwrap.dedent("\n".join(lines[start:end])).strip()
            if token.type == "hr":
                after_rule = True
            elif not (token.type == "html_block" and source.endswith("-->")):
                for part in _parts_of(token, start + 1, source):
                    part.indent = len(lines[start]) - len(lines[start].lstrip())
                    part.after_blank = not lines[max(part.line - 2, 0)].strip()
                    part.after_rule, after_rule = after_rule, False
                    yield part


def _parts_of(token: Token, line: int, source: str) -> Iterator[_Part]:
    first, _break, rest = source.partition("\n")
    if token.type == "heading_open":
        text = _trimmed(first.lstrip("#") if token.markup.startswith("#") else source.rstrip("=-"))
        if text:
            yield _Part("heading", line, source, text, level=int(token.tag[1]))
    elif token.type == "list_item_open":
        marker = MARKER.match(source)
        first, _break, rest = source[marker.end() if marker else len(source) :].partition("\n")
        if not rest and _trimmed(first).casefold() in STANDARD_HEADINGS and _title(first):
            yield _Part("heading", line, source, _trimmed(first), level=7)
        elif first:
            text = f"{first}\n{textwrap.dedent(rest)}".strip()
            yield _Part("item", line, source, text, token.markup)
    elif token.type in ("fence", "code_block", "table_open"):
        yield _Part("code", line, source, source)
    elif title := _title(first):
        is_italic = first.startswith("*") and not first.startswith("**")
        yield _Part("heading", line, first, title, level=8 if is_italic else 7)
        if rest:
            yield _Part("paragraph", line + 1, rest, rest.strip())
    else:
        yield _Part("paragraph", line, source, source)


def _trimmed(title: str) -> str:
    return title.strip("*_:： \n")


def _title(line: str) -> str:
    """Return the line's words if it is set as a heading, though it has no `#`."""
    line = line.strip()
    standard = line.endswith(":") and _trimmed(line).casefold() in STANDARD_HEADINGS
    return _trimmed(line) if standard or (TITLE.fullmatch(line) and not SEQUEL.match(line)) else ""


def _heads(heading: _Part, following: deque[_Part]) -> bool:
    """Return whether a heading is one. With nothing under it, it is a memory that was stressed."""
    if heading.text.casefold() in STANDARD_HEADINGS:
        return True
    if not following or len(heading.text) > LONGEST_CONTEXT:
        return False
    return following[0].kind != "heading" or following[0].level > heading.level


def _continues(above: _Part, part: _Part) -> bool:
    if part.after_rule or "heading" in (above.kind, part.kind):
        return False
    # Markdown wants a deeper indent under "10." than people give.
    indented = part.indent >= above.indent + 2 and (above.kind == "item" or above.is_dated)
    return indented or part.kind == "code" or bool(SEQUEL.match(part.source))


def _pop_dependants(lead: _Part, parts: deque[_Part]) -> list[_Part]:
    """Take what the lead introduces. Items under "Never do these:" mean the opposite alone."""
    if not parts or not _opens(lead, parts[0]):
        return []
    found = [first := parts.popleft()]
    is_own_list = first.kind == "item" and first.marker != lead.marker
    while parts:
        part = parts[0]
        alike = (part.kind, part.marker, part.is_dated) == (
            first.kind,
            first.marker,
            first.is_dated,
        )
        apart = not is_own_list and (part.after_blank or part.introduces)
        if not alike or apart or part.after_rule:
            break
        found.append(parts.popleft())
    return found


def _opens(lead: _Part, part: _Part) -> bool:
    if part.after_rule or "heading" in (lead.kind, part.kind):
        return False
    if part.is_dated:
        bare = lead.kind == "paragraph" and not lead.is_dated
        return bare and lead.introduces and not part.after_blank
    if part.kind != "item":
        return lead.introduces
    if part.marker == lead.marker:
        return lead.introduces and lead.is_dated and not part.after_blank
    # Bullets right under a dated or numbered entry are part of it, even with no colon.
    under_entry = (lead.is_dated or lead.marker in NUMBERS) and not part.after_blank
    indented = part.indent >= lead.indent + 2
    return lead.introduces or indented or (under_entry and part.marker in BULLETS)
