"""Turns Mem0's filters into a condition on sources, and finds whose memories are meant."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from django.db.models import Q
from rest_framework.exceptions import ValidationError

from memoryconsole.api import fields, problems
from memoryconsole.integrations.mem0 import inputs
from memoryconsole.integrations.mem0.inputs import ANY
from memoryconsole.lib import limits, ranges
from memoryconsole.lib.errors import Invalid
from memoryconsole.memories import labels

TIMES = {
    "created_at": "memory__valid_from",
    "updated_at": "memory__updated_at",
    "timestamp": "memory__observed_at",
    "expiration_date": "memory__expires_at",
}
# For each field, what it takes beside a bare value.
OPERATORS = {
    "user_id": ("eq", "in"),
    **dict.fromkeys(labels.NAMES, ("eq", "ne", "in")),
    **dict.fromkeys(TIMES, ("eq", "ne", "in", "gt", "gte", "lt", "lte")),
    "categories": ("eq", "in", "contains"),
    "keywords": ("contains", "icontains"),
    "memory_ids": ("eq", "in"),
}
ON_METADATA = ("eq", "ne", "in", "contains", *ranges.OPERATORS)
METADATA = "memory__revision__metadata"
LOGIC = ("AND", "OR", "NOT")
ONE_USER = "Name one user_id, with no wildcard and outside any NOT. A call reads one person."
MOST_CONDITIONS = 2 * limits.LIST_ITEMS


def _any_of(conditions: Iterable[Q]) -> Q:
    return Q(*conditions, _connector=Q.OR)


def _invalid(detail: str, name: str = "") -> Invalid:
    return Invalid(detail, field=f"filters.{name[:100]}" if name else "filters")


class Filter:
    def __init__(self, asked: dict[str, Any]) -> None:
        self.user = ""
        # By label, the values that it asks for.
        self.named: dict[str, set[str]] = defaultdict(set)
        # Whether it asks for less than all of that user's memories.
        self.narrows = False
        self._conditions = 0
        beside = {
            "metadata": asked.get("metadata"),
            "categories": asked.get("categories"),
            "created_at": {
                operator: asked[name]
                for operator, name in (("gte", "start_date"), ("lte", "end_date"))
                if name in asked
            },
        }
        given = (asked["filters"], {name: value for name, value in beside.items() if value})
        self.condition = Q(*(self._all(each, negated=False) for each in given if each))

    def _all(self, node: Any, *, negated: bool) -> Q:
        if not node or not isinstance(node, dict):
            raise _invalid("Expected an object with a condition in it.")
        return Q(*(self._one(name, value, negated) for name, value in node.items()))

    def _one(self, name: str, value: Any, negated: bool) -> Q:
        if name in LOGIC:
            parts = value if value and isinstance(value, list) else [value]
            inner = [self._all(each, negated=negated or name == "NOT") for each in parts]
            return {"AND": Q(*inner), "OR": _any_of(inner), "NOT": ~_any_of(inner)}[name]
        self.narrows |= name != "user_id"
        if name == "metadata":
            if not value or not isinstance(value, dict):
                raise _invalid("Expected an object with a key in it.", name)
            return Q(*(self._metadata(key, each) for key, each in value.items()))
        if name not in OPERATORS:
            known = ", ".join([*OPERATORS, "metadata", *LOGIC])
            raise _invalid(f"Unknown filter. Use: {known}.", name)
        if name == "user_id" and negated:
            raise _invalid(ONE_USER, name)
        bare = "in" if isinstance(value, list) else "icontains" if name == "keywords" else "eq"
        compare = partial(self._compare, name, negated)
        tests = value if isinstance(value, dict) else {bare: value}
        return self._tests(name, tests, OPERATORS[name], compare)

    def _metadata(self, key: str, value: Any) -> Q:
        def compare(operator: str, wanted: Any) -> Q:
            if operator in ranges.OPERATORS:
                if not ranges.is_number(wanted):
                    raise ValidationError("Expected a number.")
                return ranges.matches(METADATA, {key: {operator: wanted}})
            if wanted == ANY:
                return Q((f"{METADATA}__has_key", key)) & ~holds(None)
            return holds(wanted) | holds([wanted]) if operator == "contains" else holds(wanted)

        def holds(wanted: Any) -> Q:
            return Q((f"{METADATA}__contains", {key: wanted}))

        tests = value if isinstance(value, dict) else {"eq": value}
        return self._tests(f"metadata.{key}", tests, ON_METADATA, compare)

    def _tests(
        self,
        name: str,
        tests: dict[str, Any],
        operators: tuple[str, ...],
        compare: Callable[[str, Any], Q],
    ) -> Q:
        """Combine one field's operators, reducing `in` and `ne` to `eq`."""
        if not tests or tests.keys() - set(operators):
            raise _invalid(f"It takes a value, or one of: {', '.join(operators)}.", name)
        found = Q()
        for operator, given in tests.items():
            values = given if operator == "in" else [given]
            if not values or not isinstance(values, list):
                raise _invalid("Expected a list with a value in it.", name)
            self._conditions += len(values)
            if self._conditions > MOST_CONDITIONS:
                raise _invalid(f"The limit is {MOST_CONDITIONS} values in all.")
            try:
                matches = _any_of(compare(operator, each) for each in values)
            except ValidationError as error:
                raise _invalid(problems.field_errors(error)[0]["detail"], name) from None
            found &= ~matches if operator == "ne" else matches
        return found

    def _compare(self, name: str, negated: bool, operator: str, value: Any) -> Q:
        if name in TIMES:
            return _time(TIMES[name], operator, value)
        if name == "memory_ids":
            return Q(memory=fields.Id().run_validation(value))
        text = fields.Text().run_validation(value)
        if name == "keywords":
            return Q((f"memory__revision__content__{operator}", text))
        if name == "categories":
            listed = {name: [] if text == ANY else [text]}
            return Q((f"{METADATA}__contains", {labels.KEY: listed}))
        if name == "user_id":
            if text == ANY or self.user not in ("", text):
                raise _invalid(ONE_USER, name)
            self.user = text
            return Q(memory__scope__subject__isnull=False)
        if text == ANY:
            return labels.any_on_sources(name)
        if not negated and operator != "ne":
            self.named[name].add(text)
        found = labels.on_sources({name: text})
        return found | Q(memory__scope__name=f"agent:{text}") if name == "agent_id" else found


def _time(column: str, operator: str, value: Any) -> Q:
    """Compare a column with a time. A date alone stands for its whole day, in UTC."""
    if value == ANY:
        return Q((f"{column}__isnull", False))
    lookup = "exact" if operator in ("eq", "ne", "in") else operator
    if day := inputs.as_day(value):
        return Q((f"{column}__date__{lookup}", day))
    return Q((f"{column}__{lookup}", inputs.Timestamp().run_validation(value)))
