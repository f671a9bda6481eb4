"""Reads cases from CSV, JSON or JSON Lines. docs/formats.md has the format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any

from django.utils.translation import gettext as _

from memoryconsole.evaluation.cases import NewCase
from memoryconsole.lib import decoding, limits, tabular
from memoryconsole.lib.errors import Invalid
from memoryconsole.lib.storable import UNSTORABLE

FORMAT = "1"
COLUMNS = {"format", *(each.name for each in fields(NewCase))}
LISTS = {"scopes", "should_return", "should_not_return", "facts"}
ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


@dataclass
class Contents:
    # With the line on which each starts. A JSON array may have them all on one.
    cases: list[tuple[int, NewCase]] = field(default_factory=list)
    problems: list[tuple[int, str]] = field(default_factory=list)
    ignored_columns: set[str] = field(default_factory=set)


def read(data: bytes, encoding: str = "") -> Contents:
    if len(data) > limits.CASE_FILE_BYTES:
        raise Invalid(_("A file has at most %d bytes. Split it.") % limits.CASE_FILE_BYTES)
    contents = Contents()
    for count, (line, record) in enumerate(_records(decoding.decode(data, encoding)), 1):
        if count > limits.CASE_FILE_ROWS:
            raise Invalid(_("A file has at most %d rows. Split it.") % limits.CASE_FILE_ROWS)
        try:
            record = tabular.columns(record)
            contents.ignored_columns |= {name[:40] for name in record.keys() - COLUMNS}
            contents.cases.append((line, _case(record)))
        except Invalid as problem:
            contents.problems.append((line, str(problem)))
    if not contents.cases and not contents.problems:
        raise Invalid(_("The file has no cases."))
    return contents


def _records(text: str) -> Iterator[tabular.Record]:
    text = tabular.unfenced(text)
    if tabular.is_json(text):
        return tabular.json_values(text)
    if rows := tabular.table(text, lambda header: len(COLUMNS.intersection(header)) > 1):
        return rows
    if tabular.holds_json(text):
        return tabular.json_values(text)
    raise Invalid(_("No header was found. It names columns such as subject, query, should_return."))


def _case(record: dict[str, Any]) -> NewCase:
    if str(record.pop("format", None) or FORMAT).strip().removesuffix(".0") not in ("", FORMAT):
        raise Invalid(_("Only format %s can be read.") % FORMAT, field="format")
    values: dict[str, Any] = {
        name: _list(name, value) if name in LISTS else _text(name, value)
        for name, value in record.items()
        if name in COLUMNS
    }
    # A misnamed column must not turn every row into a recall without a query.
    if not values.get("query") and not values.get("facts"):
        raise Invalid(_("This is needed, unless the row checks a summary."), field="query")
    return NewCase(**values)


def _text(name: str, value: object) -> str:
    if type(value) not in (str, int, type(None)) or UNSTORABLE.search(str(value)):
        raise Invalid(_("This must be text."), field=name)
    return "" if value is None else str(value).strip()


def _list(name: str, value: object) -> list[str]:
    if isinstance(value, list):
        return [text for each in value if (text := _text(name, each))]
    text = _text(name, value)
    if name == "scopes":
        # A scope's name may itself hold a space.
        return list(filter(None, re.split(r"[\s,;|]+(?=\w+:|tenant(?:$|[\s,;|])|$)", text)))
    if not ID.sub("", text).strip(" \n,;|"):
        return ID.findall(text)
    return [each.strip() for each in re.split(r"[|\n]", text) if each.strip()]
