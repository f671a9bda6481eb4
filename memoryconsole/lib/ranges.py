"""Ranges of numbers in a filter on JSON, such as {"year": {"gte": 2020, "lt": 2025}}."""

import json
from collections.abc import Iterator
from typing import Any

from django.db.models import BooleanField, Func, Q, Value

from memoryconsole.lib.errors import Invalid

OPERATORS = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _is_range(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and value.keys() <= OPERATORS.keys()


def without(wanted: dict[str, Any]) -> dict[str, Any]:
    """Return the rest of the filter, which the JSON must contain."""
    rest = {key: value for key, value in wanted.items() if not _is_range(value)}
    return {key: without(each) if isinstance(each, dict) else each for key, each in rest.items()}


def as_path(wanted: dict[str, Any]) -> str:
    """Return the filter's ranges as a path for PostgreSQL's `@?`. Only a number is in a range."""
    tests = " && ".join(_tests(wanted, "@"))
    return f"strict $ ? ({tests})" if tests else "$"


def _tests(wanted: dict[str, Any], path: str) -> Iterator[str]:
    for key, value in wanted.items():
        inner = f"{path}.{json.dumps(key, ensure_ascii=False)}"
        if _is_range(value):
            if not all(map(is_number, value.values())):
                raise Invalid("The ends of a range must be numbers.", field="metadata")
            yield from (f"{inner} {OPERATORS[name]} {end}" for name, end in value.items())
        elif isinstance(value, dict):
            yield from _tests(value, inner)


def matches(column: str, wanted: dict[str, Any]) -> Q:
    """Match the rows whose JSON is in all the filter's ranges."""
    return Q(
        Func(
            column,
            Value(as_path(wanted)),
            template="(%(expressions)s::jsonpath)",
            arg_joiner=" @? ",
            output_field=BooleanField(),
        )
    )
