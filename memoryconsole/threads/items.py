"""Reads an item as OpenAI's Chat Completions and Responses, or Anthropic's Messages, shape it.

An item is whatever JSON the caller sent, so nothing here relies on its types.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from memoryconsole.gate import credentials
from memoryconsole.gate.minimise import Minimiser
from memoryconsole.search import tokens
from memoryconsole.threads import arguments
from memoryconsole.threads.models import Role

Item = dict[str, Any]

# What a model's API adds around each item.
OVERHEAD = 4
# These look like secrets, and a model's API refuses an item in which one has changed.
OPAQUE = {"id", "call_id", "tool_call_id", "tool_use_id", "signature", "encrypted_content"}
STRUCTURE = OPAQUE | {"role", "type", "name", "status", "image_url"}
ORDINARY_PARTS = ("text", "input_text", "output_text", "refusal", "thinking", "tool_use")


@dataclass(frozen=True)
class Reading:
    role: Role
    text: str
    # The calls that it makes, from id to the tool's name; and the ids of those that it answers.
    calls: dict[str, str]
    answers: frozenset[str]
    # It holds something from outside that is no plain tool result, such as a hosted search
    # or an attachment.
    foreign: bool = False


def read(item: Item) -> Reading:
    kind, parts = str(item.get("type") or "message"), _dicts(item.get("content"))
    if "call_id" in item and kind.endswith("_output"):
        return Reading(Role.TOOL, _text(item.get("output")), {}, frozenset([str(item["call_id"])]))
    if "call_id" in item:
        calls = {str(item["call_id"]): str(item.get("name", kind))}
        return Reading(Role.ASSISTANT, "", calls, frozenset())
    if kind != "message" or item.get("role") not in Role.values:
        return Reading(Role.OTHER, "", {}, frozenset(), foreign=kind != "reasoning")

    answers = {str(part.get("tool_use_id")) for part in parts if part.get("type") == "tool_result"}
    answers |= {str(item["tool_call_id"])} if item.get("tool_call_id") else set()
    calls = {str(p.get("id")): str(p.get("name")) for p in parts if p.get("type") == "tool_use"}
    for call in _dicts(item.get("tool_calls")):
        named = _dicts([call.get("function"), call])[0]
        calls[str(call.get("id"))] = str(named.get("name"))
    # Anthropic has a tool's result come from the user.
    role = Role.TOOL if answers else Role(item["role"])
    foreign = role != Role.TOOL and any(p.get("type") not in ORDINARY_PARTS for p in parts)
    return Reading(role, _text(item.get("content")), calls, frozenset(answers), foreign)


def _dicts(value: Any) -> list[Item]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    inner = (
        p.get("content" if p.get("type") == "tool_result" else "text") for p in _dicts(content)
    )
    return "\n".join(filter(None, map(_text, inner)))


def size(value: Any) -> int:
    """Return the estimated tokens. The names of fields are the API's own, and are not counted."""
    return OVERHEAD + sum(map(tokens.estimate, _leaves(value)))


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _leaves(each)
    elif value is not None:
        yield str(value)


def with_result(item: Item, change: Callable[[str], str]) -> Item:
    """Return the same result, with each tool's output replaced by `change` of its text."""
    if "output" in item:
        # A screenshot has a shape of its own, which a string cannot stand in for.
        textual = isinstance(item["output"], str | list)
        return item | {"output": change(_text(item["output"]))} if textual else item
    parts = _dicts(item.get("content"))
    if not any(part.get("type") == "tool_result" for part in parts):
        return item | {"content": change(_text(item.get("content")))}
    changed = [with_result(p, change) if p.get("type") == "tool_result" else p for p in parts]
    return item | {"content": changed}


def without(item: Item | None, marks: Mapping[str, str]) -> Any:
    """Return an item with each of these sentences replaced by its mark, wherever it stands."""

    def marked(value: Any) -> Any:
        if isinstance(value, dict):
            kept = STRUCTURE | {*arguments.FIELDS}
            return {name: each if name in kept else marked(each) for name, each in value.items()}
        if isinstance(value, list):
            return list(map(marked, value))
        for sentence, mark in marks.items() if isinstance(value, str) else ():
            value = value.replace(sentence, mark)
        return value

    return arguments.changed(marked(item), marked)


def cleaned(value: Any, clean: Minimiser, field: str = "") -> Any:
    if isinstance(value, dict):
        return {clean.text(name): cleaned(each, clean, name) for name, each in value.items()}
    if isinstance(value, list):
        return [cleaned(each, clean, field) for each in value]
    if isinstance(value, str) and field in OPAQUE and not credentials.TOKEN.search(value):
        return value
    if isinstance(value, str) and field == "arguments":
        with suppress(ValueError, RecursionError):  # it must still be JSON afterwards
            parsed = json.loads(value)
            after = clean.json(parsed)
            return value if after == parsed else json.dumps(after)
    return clean.json(value, field)
