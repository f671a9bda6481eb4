"""The texts that an item's tool calls pass to their tools, and in a UI message get back."""

import json
from collections.abc import Callable
from typing import Any

# OpenAI has a call's arguments as JSON in a string, and Anthropic as an object.
FIELDS = ("arguments", "input")


def is_invocation(part: dict[str, Any]) -> bool:
    """Whether this is the part of an AI SDK UI message that holds a call and, later, its result."""
    kind = str(part.get("type"))
    return kind == "dynamic-tool" or (kind.startswith("tool-") and "state" in part)


def result_field(part: dict[str, Any]) -> str:
    """Return the name of the field in which such a part has its result, if it has one."""
    names = ("output", "errorText") if is_invocation(part) else ()
    return next((name for name in names if part.get(name) is not None), "")


def changed(value: Any, change: Callable[[str], str], *, inside: bool = False) -> Any:
    """Return an item with `change` made to each of these texts."""
    if isinstance(value, list):
        return [changed(each, change, inside=inside) for each in value]
    if isinstance(value, dict):
        fields = {*FIELDS, result_field(value)} - {""}
        return {
            name: _within(each, change)
            if name in fields and not inside
            else changed(each, change, inside=inside)
            for name, each in value.items()
        }
    return change(value) if inside and isinstance(value, str) else value


def _within(given: Any, change: Callable[[str], str]) -> Any:
    try:
        parsed = json.loads(given)
    except (TypeError, ValueError, RecursionError):
        return changed(given, change, inside=True)
    after = changed(parsed, change, inside=True)
    return given if after == parsed else json.dumps(after, ensure_ascii=False)


def texts(item: Any) -> list[str]:
    """Return them in an order that does not depend on how the item was stored."""
    found: list[str] = []

    def note(text: str) -> str:
        found.append(text)
        return text

    changed(item, note)
    return sorted(found)
