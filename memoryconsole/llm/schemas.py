"""The shapes of the model's answers, in the part of JSON Schema that every server accepts.

That part has no lengths, ranges or optional fields, so limits are applied afterwards.
"""

import math
from collections.abc import Iterable
from typing import Any

from memoryconsole.gate.vocabulary import Kind, Topic

Schema = dict[str, Any]

KINDS = (Kind.FACT, Kind.PREFERENCE, Kind.EPISODE)
STRING, INTEGER, NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}


def _object(**properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _list_of(**properties: Schema) -> Schema:
    return {"type": "array", "items": _object(**properties)}


def _one_of(values: Iterable[str]) -> Schema:
    return {"type": "string", "enum": [str(value) for value in values]}


TOPICS = {"type": "array", "items": _one_of(Topic)}
# The quote comes first, so that the model writes the content with the evidence before it.
STATEMENTS = _object(
    statements=_list_of(
        number=INTEGER,
        quote=STRING,
        content=STRING,
        kind=_one_of(KINDS),
        importance=NUMBER,
        topics=TOPICS,
    )
)
REFLECTION = _object(reflection=STRING)


def lines(sections: Iterable[str]) -> Schema:
    return _object(
        lines=_list_of(number=INTEGER, section=_one_of(sections), text=STRING, weight=NUMBER)
    )


def choices(keys: Iterable[str], options: Iterable[str]) -> Schema:
    """Ask for a field for each key: in a list, one skipped answer would shift all that follow."""
    return _object(**dict.fromkeys(keys, _one_of(options)))


def fits(value: Any, schema: Schema) -> bool:
    """Check fields and types, but not enums: a wrong value there spoils only its own item."""
    match schema["type"]:
        case "object":
            fields = schema["properties"].items()
            return type(value) is dict and all(fits(value.get(key), part) for key, part in fields)
        case "array" if schema is TOPICS and value is None:
            return True  # a server that does not enforce the schema may leave out an empty list
        case "array":
            return type(value) is list and all(fits(item, schema["items"]) for item in value)
        case "integer":
            return type(value) is int
        case "number":
            return type(value) is int or (type(value) is float and math.isfinite(value))
    return type(value) is str
