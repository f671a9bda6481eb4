"""Reads CSV, JSON and JSON Lines as people save them, and says where each record starts."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _

from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid
from memoryconsole.lib.storable import UNSTORABLE

DELIMITERS = ",;\t|"
# A title, and blank rows, may come before the data.
STARTS_WITHIN = 20
MOST_COLUMNS = 1_000
FENCE = re.compile(r"\s{0,3}(?:```|~~~)[`~]*[\w+-]*\s*")
JSON_START = re.compile(
    r"""^[^\S\n]*(?:(?:\[\s*)?\{\s*["'}]|\[\s*(?:"|\]\s*\Z)|"[\[{](?:\\[nrt]|[ {])*\\")""",
    re.MULTILINE,
)
SPACE = re.compile(r"\s*")
BETWEEN_ITEMS = re.compile(r"[\s,]*")
# Under the header of a Markdown table.
RULE_CELL = re.compile(r":?-{3,}:?|")
WORD = re.compile(r"[^\W_]+")
HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")

# By the line on which it starts.
Record = tuple[int, Any]
Rows = Iterator[tuple[int, list[str] | Invalid]]


def storable(text: str) -> str:
    """Replace what cannot be stored, so that a refused value can be quoted."""
    return UNSTORABLE.sub("\ufffd", text)


def json_or_none(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def column(name: str) -> str:
    """Normalise a column's name: `Created at`, `createdAt` and `CREATED_AT` give `created_at`."""
    return "_".join(WORD.findall(HUMP.sub(" ", name).casefold()))


def columns(record: object) -> dict[str, Any]:
    """Return a record's values by `column` name, or raise if it was not read or is no object."""
    if isinstance(record, Invalid):
        raise record
    if not isinstance(record, dict):
        raise Invalid(_("This is not a JSON object."))
    if len(record) > MOST_COLUMNS:
        raise Invalid(_("It has more than %d fields.") % MOST_COLUMNS)
    return {column(name): value for name, value in record.items()}


def unfenced(text: str) -> str:
    """Keep only what is inside Markdown fences, if the text opens with one. Line numbers stay."""
    lines = text.split("\n")
    first = next((n for n, line in enumerate(lines[:STARTS_WITHIN]) if FENCE.fullmatch(line)), None)
    # After an unclosed quotation mark, it is part of a cell.
    if first is None or "".join(lines[:first]).count('"') % 2:
        return text
    inside = False
    for number, line in enumerate(lines):
        edge = bool(FENCE.fullmatch(line))
        inside ^= edge
        lines[number] = line if inside and not edge else ""
    return "\n".join(lines)


def is_json(text: str) -> bool:
    return bool(JSON_START.match(text.lstrip()))


def holds_json(text: str) -> bool:
    """Whether any of its first lines begins as JSON does."""
    return bool(JSON_START.search("\n".join(text[:10_000].split("\n")[:STARTS_WITHIN])))


def json_values(text: str) -> Iterator[Record]:
    """Yield each item of an array, or each of several values. A bad line is an `Invalid`."""
    head = text.strip().split("\n", STARTS_WITHIN)[:STARTS_WITHIN]
    whole = (line.startswith("{") and json_or_none(line) for line in head)
    if len(head) > 1 and not head[0].startswith("[") and head[0].strip() != "{" and any(whole):
        yield from _lines(text)
        return
    try:
        yield from _stream(text)
    except json.JSONDecodeError as error:
        raise Invalid(
            _("The JSON is broken at line %(line)d, column %(column)d: %(cause)s.")
            % {"line": error.lineno, "column": error.colno, "cause": error.msg}
        ) from None
    except (ValueError, RecursionError):
        raise Invalid(_("The JSON is nested too deeply, or holds too long a number.")) from None


def _lines(text: str) -> Iterator[Record]:
    for line, each in enumerate(io.StringIO(text), 1):
        if each.strip():
            try:
                yield line, json.loads(each)
            except (ValueError, RecursionError):
                yield line, Invalid(_("This is not a JSON object. Give one on each line."))


def _stream(text: str) -> Iterator[Record]:
    decoder = json.JSONDecoder()
    at, counted, line, in_array = 0, 0, 1, False
    while (at := _past_space(text, at)) < len(text):
        if text[at] == ("]" if in_array else "["):
            at, in_array = at + 1, not in_array
            continue
        line, counted = line + text.count("\n", counted, at), at
        value, at = decoder.raw_decode(text, at)
        yield line, value
        at = _past_space(text, at)
        at += text.startswith(",", at)
    if in_array:
        raise json.JSONDecodeError(_("It ends too soon"), text, at)


def json_items(chunks: Iterator[str]) -> Iterator[Any]:
    """Yield the objects of a JSON array from its text in pieces, reading no more than it must."""
    decoder = json.JSONDecoder()
    text = _doubled("", chunks).lstrip()
    if not text.startswith("["):
        raise Invalid(_("This is not a JSON array."))
    at, number = 1, 1
    while not text.startswith("]", at := _past_space(text, at, BETWEEN_ITEMS)):
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError):  # broken, or else cut off by the end of the piece
            rest = text[at:]
            text, at = _doubled(rest, chunks), 0
            brackets = text.count("{") + text.count("[")
            too_large = len(rest) > limits.IMPORT_BYTES or brackets > limits.IMPORT_BRACKETS
            if too_large or len(text) == len(rest):
                raise Invalid(_("Item %d is broken, cut off or too large.") % number) from None
        else:
            number += 1
            yield value
    if text[at + 1 :].strip() or any(chunk.strip() for chunk in chunks):
        raise Invalid(_("There is more after the end of the JSON array."))


def _doubled(text: str, chunks: Iterator[str]) -> str:
    """Read on until the text is twice as long, so that a long item is parsed only a few times."""
    more, length = [], 0
    while length <= len(text) and (chunk := next(chunks, None)) is not None:
        more.append(chunk)
        length += len(chunk)
    return "".join([text, *more])


def _past_space(text: str, at: int, space: re.Pattern[str] = SPACE) -> int:
    found = space.match(text, at)
    return found.end() if found else at


def trimmed(text: str) -> str:
    """Drop the empty rows at the end, of which a spreadsheet may write a million."""
    end = text.find("\n", len(text.rstrip(f"{DELIMITERS} \n")))
    return text if end < 0 else text[: end + 1]


def table(text: str, is_header: Callable[[list[str]], bool]) -> Iterator[Record] | None:
    """Return each row by its columns' names, or an `Invalid`. None if there is no header."""
    found, lines = [], io.StringIO(trimmed(text)).readlines()
    for delimiter in DELIMITERS:
        rows = _rows(lines, delimiter)
        for _line, cells in islice(rows, STARTS_WITHIN):
            if isinstance(cells, Invalid) or len(cells) > MOST_COLUMNS:
                continue
            if is_header([column(each) for each in cells]):
                found.append(([each.strip() for each in cells], rows))
                break
    return _records(*max(found, key=lambda each: len(each[0]))) if found else None


def likely_header(text: str) -> tuple[int, list[str]]:
    """Return the line and names of the first row that is as wide as most, and the fullest."""
    lines = list(islice(io.StringIO(text), 10 * STARTS_WITHIN))
    found = []
    for delimiter in DELIMITERS:
        rows = [
            (line, cells)
            for line, cells in islice(_rows(lines, delimiter), STARTS_WITHIN)
            if isinstance(cells, list) and len(cells) <= MOST_COLUMNS and "".join(cells).strip()
        ]
        if widths := Counter(len(cells) for _line, cells in rows):
            width = max(widths, key=lambda each: (widths[each], each))
            wide = [(n, list(map(column, cells))) for n, cells in rows if len(cells) == width]
            # A title has one cell filled. A header may have an empty one.
            header = next((each for each in wide if sum(map(bool, each[1])) > 1), wide[0])
            found.append(((width > 1, widths[width], width), header))
    return max(found)[1] if found else (0, [])


def _rows(lines: list[str], delimiter: str) -> Rows:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while (line := reader.line_num + 1) <= len(lines):
        try:
            yield line, next(reader)
        except csv.Error:
            cause = _("A quotation mark is not closed, or not doubled inside a cell.")
            if reader.line_num > line:
                cause += " " + _("The rows up to line %d were left out too.") % reader.line_num
            yield line, Invalid(cause)


def _records(labels: list[str], rows: Rows) -> Iterator[Record]:
    header = [column(each) for each in labels]
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise Invalid(_("The header has the column %s twice.") % twice[0][:40])
    for line, cells in rows:
        if isinstance(cells, Invalid):
            yield line, cells
        elif "".join(cells[len(header) :]).strip():
            yield line, Invalid(_("It has more cells than the header. Put quotes around a cell."))
        elif not _is_empty(cells) and not _is_header_again(header, cells):
            named = zip(header, labels, cells, strict=False)
            yield line, {label: cell for name, label, cell in named if name}


def _is_empty(cells: list[str]) -> bool:
    return all(RULE_CELL.fullmatch(each.strip()) for each in cells)


def _is_header_again(header: list[str], cells: list[str]) -> bool:
    """Whether the row is the header again, as where two files were joined."""
    return column(cells[0]) == header[0] and [column(each) for each in cells] == header
