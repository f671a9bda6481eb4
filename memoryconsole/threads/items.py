"""Reads an item as a model's API shapes it.

Those are OpenAI's Chat Completions and Responses, Anthropic's Messages, and the model messages and
UI messages of Vercel's AI SDK. An item is whatever JSON the caller sent, so nothing here relies on
its types.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from memoryconsole.gate import credentials
from memoryconsole.gate.minimise import Minimiser
from memoryconsole.search import tokens
from memoryconsole.threads import arguments, attachments
from memoryconsole.threads.models import Role

Item = dict[str, Any]

# What a model's API adds around each item.
OVERHEAD = 4
# All that a message's column holds.
MOST_TOKENS = 2**31 - 1
# These look like secrets, and a model's API refuses an item in which one has changed.
OPAQUE = {"id", "call_id", "tool_call_id", "tool_use_id", "signature", "encrypted_content"}
OPAQUE |= {"toolCallId", "approvalId", "sourceId", "itemId", "thoughtSignature"}
OPAQUE |= {"reasoningEncryptedContent", "encryptedContent", "redactedData", "file_id"}
STRUCTURE = OPAQUE | {"role", "type", "name", "status", "image_url"}
ORDINARY_PARTS = (
    *("text", "input_text", "output_text", "refusal", "thinking", "tool_use"),
    *("reasoning", "step-start", "tool-call", "tool-approval-request"),
)
# By the type of a part, its field that names the call that it answers.
ANSWERING = {
    "tool_result": "tool_use_id",
    "tool-result": "toolCallId",
    "tool-approval-response": "approvalId",
}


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
    # The tools whose results it holds beside their calls, as a UI message does.
    ran: frozenset[str] = frozenset()
    # Those of its calls that wait for the person's approval, and so may have no result yet.
    waiting: frozenset[str] = frozenset()


def read(item: Item) -> Reading:
    kind, parts = str(item.get("type") or "message"), _parts(item)
    if "call_id" in item and kind.endswith("_output"):
        return Reading(Role.TOOL, _text(item.get("output")), {}, frozenset([str(item["call_id"])]))
    if "call_id" in item:
        calls = {str(item["call_id"]): str(item.get("name", kind))}
        return Reading(Role.ASSISTANT, "", calls, frozenset())
    if kind != "message" or item.get("role") not in Role.values:
        return Reading(Role.OTHER, "", {}, frozenset(), foreign=kind != "reasoning")

    # The AI SDK puts the result of a tool that the provider ran in the assistant's own message.
    hosted = [p for p in parts if p.get("type") == "tool-result" and item["role"] != Role.TOOL]
    answering = [p for p in parts if str(p.get("type")) in ANSWERING and p not in hosted]
    answers = {str(part.get(ANSWERING[part["type"]])) for part in answering}
    answers |= {str(item["tool_call_id"])} if item.get("tool_call_id") else set()
    calls = {str(p.get("id")): str(p.get("name")) for p in parts if p.get("type") == "tool_use"}
    for call in _dicts(item.get("tool_calls")):
        named = _dicts([call.get("function"), call])[0]
        calls[str(call.get("id"))] = str(named.get("name"))
    asked = [p for p in parts if p.get("type") == "tool-call" and not p.get("providerExecuted")]
    calls |= {str(p.get("toolCallId")): str(p.get("toolName")) for p in asked}
    for part in hosted:
        calls.pop(str(part.get("toolCallId")), None)
    approvals = {
        str(p.get("approvalId")): str(p.get("toolCallId"))
        for p in parts
        if p.get("type") == "tool-approval-request"
    }
    calls |= {id: calls.get(call, "") for id, call in approvals.items()}
    # Anthropic has a tool's result come from the user.
    role = Role.TOOL if answers else Role(item["role"])
    foreign = role != Role.TOOL and not all(_is_ordinary(part, role) for part in parts)
    said = item.get("content") or item.get("parts")
    text = _text([p for p in _dicts(said) if p not in hosted] if hosted else said)
    ran = frozenset(_tool_name(part) for part in parts if arguments.result_field(part))
    waiting = frozenset(approvals.values())
    return Reading(role, text, calls, frozenset(answers), foreign, ran, waiting)


def _parts(item: Item) -> list[Item]:
    return _dicts(item.get("content")) + _dicts(item.get("parts"))


def _is_ordinary(part: Item, role: Role) -> bool:
    """Whether it brings in nothing from outside, or only a result that `Reading.ran` names."""
    kind = str(part.get("type"))
    # An assistant's data parts are for the screen. The person's are a way to attach things.
    own = role == Role.ASSISTANT and (kind.startswith("data-") or arguments.is_invocation(part))
    return own or kind in ORDINARY_PARTS


def _tool_name(part: Item) -> str:
    kind = str(part.get("type"))
    return str(part.get("toolName")) if kind == "dynamic-tool" else kind.removeprefix("tool-")


def results_within(item: Item) -> list[str]:
    """Return the texts of the tool results that a UI message holds."""
    fields = ((part, arguments.result_field(part)) for part in _parts(item))
    return [text for part, field in fields if field for text in _leaves(part[field])]


def _dicts(value: Any) -> list[Item]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, map(_part_text, _dicts(content))))


def _part_text(part: Item) -> str:
    kind, output = part.get("type"), part.get("output")
    if kind == "tool-result" and isinstance(output, dict):
        value = output.get("value")
        return _text(value) if output.get("type") == "content" else "\n".join(_leaves(value))
    if kind == "reasoning":
        return ""
    return _text(part.get("content" if kind == "tool_result" else "text"))


def size(value: Any) -> int:
    """Return the estimated tokens. The names of fields are the API's own, and are not counted."""
    texts = (each for each in _leaves(value) if not attachments.MARK.fullmatch(each))
    return min(OVERHEAD + attachments.cost(value) + sum(map(tokens.estimate, texts)), MOST_TOKENS)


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
    if any(map(arguments.result_field, shown := _dicts(item.get("parts")))):
        return item | {"parts": [_with_ui_result(part, change) for part in shown]}
    if any(str(part.get("type")).startswith("tool-") for part in parts):
        return item | {"content": [_with_model_result(part, change) for part in parts]}
    if not any(part.get("type") == "tool_result" for part in parts):
        return item | {"content": change(_text(item.get("content")))}
    changed = [with_result(p, change) if p.get("type") == "tool_result" else p for p in parts]
    return item | {"content": changed}


def _with_ui_result(part: Item, change: Callable[[str], str]) -> Item:
    # A provider refuses its own tool's result in any other shape.
    if not (field := arguments.result_field(part)) or part.get("providerExecuted"):
        return part
    text = _as_text(part[field])
    return part if (after := change(text)) == text else part | {field: after}


def _with_model_result(part: Item, change: Callable[[str], str]) -> Item:
    output = part.get("output")
    if not (isinstance(output, dict) and "value" in output):
        return part
    text = _part_text(part) if output.get("type") == "content" else _as_text(output["value"])
    if (after := change(text)) == text:
        return part
    kind = "error-text" if str(output.get("type")).startswith("error") else "text"
    return part | {"output": {"type": kind, "value": after}}


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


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
    if isinstance(value, str) and attachments.MARK.fullmatch(value):
        return value
    if isinstance(value, str) and field == "arguments":
        with suppress(ValueError, RecursionError):  # it must still be JSON afterwards
            parsed = json.loads(value)
            after = clean.json(parsed)
            return value if after == parsed else json.dumps(after)
    return clean.json(value, field)
