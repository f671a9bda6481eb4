"""Strict input: wrong types and unknown fields are refused, never coerced or ignored."""

import json
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar, cast

from django.utils.dateparse import parse_datetime
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.fields import SkipField, empty
from rest_framework.validators import ProhibitSurrogateCharactersValidator

from memoryconsole.lib import limits
from memoryconsole.lib.storable import UNSTORABLE, YEARS

UNSTORABLE_MESSAGE = "Text may not hold NUL or an unpaired surrogate."


S = TypeVar("S", bound=serializers.Serializer[Any])

_instances: dict[type, Any] = {}


def shared(shape: type[S]) -> S:
    """One instance for all requests, since building its fields takes longer than using them.

    Call only `to_representation` and `run_validation` on it, which keep nothing.
    """
    if shape not in _instances:
        _instances[shape] = shape()
    return cast(S, _instances[shape])


class Input(serializers.Serializer[Any]):
    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            if unknown := [name[:100] for name in data if name not in self.fields][:10]:
                known = ", ".join(self.fields)
                raise ValidationError({name: [f"Unknown field. Use: {known}."] for name in unknown})
            # Many clients send null for an optional field that they leave out.
            data = {
                name: value
                for name, value in data.items()
                if value is not None or self.fields[name].allow_null
            }
        return super().to_internal_value(data)

    @classmethod
    def read(cls, data: Any) -> dict[str, Any]:
        if not isinstance(data, Mapping):
            raise ValidationError({"body": ["Expected a JSON object."]})
        return dict(shared(cls).run_validation(data))


class Output(serializers.Serializer[Any]):
    # Shows attributes as a plain serializer would, with less work for each. A docstring here
    # would become every subclass's description in the OpenAPI document.

    @cached_property
    def _steps(self) -> list[tuple[str, Any, Callable[[Any], Any], Callable[[Any], Any]]]:
        return [
            (
                name,
                field,
                attrgetter(str(field.source)) if field.source_attrs else lambda it: it,
                _in_utc if type(field) is serializers.DateTimeField else field.to_representation,
            )
            for name, field in self.fields.items()
        ]

    def to_representation(self, instance: Any) -> dict[str, Any]:
        shown = {}
        for name, field, read, show in self._steps:
            try:
                value = read(instance)
            except AttributeError:  # a null on the way, a default or a mapping
                try:
                    value = field.get_attribute(instance)
                except SkipField:
                    continue
            shown[name] = None if value is None else show(value)
        return shown


def _in_utc(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


class Text(serializers.CharField):
    """A string, kept exactly as it was sent."""

    def __init__(self, max_length: int = limits.NAME_CHARS, **options: Any) -> None:
        super().__init__(max_length=max_length, trim_whitespace=False, **options)
        # `UNSTORABLE` finds the same, and this one would loop over each character in Python.
        self.validators = [
            each
            for each in self.validators
            if type(each) is not ProhibitSurrogateCharactersValidator
        ]

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            raise ValidationError("Expected a string.")
        if self.max_length and len(data) > self.max_length:
            raise ValidationError(f"The limit is {self.max_length} characters.")
        if UNSTORABLE.search(data):
            raise ValidationError(UNSTORABLE_MESSAGE)
        if not self.allow_blank and not data.strip():
            self.fail("blank")
        return data


class Choice(serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, str) or data not in self.choice_strings_to_values:
            raise ValidationError(f"Choose one of: {', '.join(self.choice_strings_to_values)}.")
        return self.choice_strings_to_values[data]


class Whole(serializers.IntegerField):
    def to_internal_value(self, data: Any) -> int:
        if type(data) is not int:
            raise ValidationError("Expected a whole number.")
        return data


class Share(serializers.FloatField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=1, **options)

    def to_internal_value(self, data: Any) -> float:
        if type(data) not in (int, float) or not 0 <= data <= 1:
            raise ValidationError("Expected a number from 0 to 1.")
        return float(data)


class Flag(serializers.BooleanField):
    def to_internal_value(self, data: Any) -> bool:
        if not isinstance(data, bool):
            raise ValidationError("Expected true or false.")
        return data


class Spared(serializers.ListField):
    def __init__(self) -> None:
        text = "Ids from `GET /memories/{id}/sayings` that are to stay as they are."
        super().__init__(child=Id(), max_length=limits.PAGE_ITEMS, default=list, help_text=text)

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(data.split(",") if isinstance(data, str) else data)


class Id(serializers.UUIDField):
    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, str):
            self.fail("invalid")
        return super().to_internal_value(data)


class Moment(serializers.DateTimeField):
    """ISO 8601. A time with no offset is UTC, and a date alone is its midnight in UTC."""

    def __init__(self, *, keep_offset: bool = False, **options: Any) -> None:
        super().__init__(**options)
        self.keep_offset = keep_offset

    def to_internal_value(self, value: Any) -> datetime:
        try:
            moment = parse_datetime(value)
        except (TypeError, ValueError):
            moment = None
        if moment is None or moment.year not in YEARS:
            raise ValidationError(
                f"Expected an ISO 8601 time such as 2026-03-01T09:30:00Z, in the years "
                f"{YEARS[0]} to {YEARS[-1]}."
            )
        if moment.tzinfo is None:
            return moment.replace(tzinfo=UTC)
        # PostgreSQL takes no offset beyond this, and no place has one.
        plausible = abs(moment.utcoffset() or timedelta()) <= timedelta(hours=15)
        return moment if self.keep_offset and plausible else moment.astimezone(UTC)


class Items(serializers.ListField):
    """A list whose length is checked before its items are."""

    def __init__(self, max_length: int = limits.LIST_ITEMS, **options: Any) -> None:
        super().__init__(max_length=max_length, **options)

    def run_validation(self, data: Any = empty) -> Any:
        if isinstance(data, list) and self.max_length and len(data) > self.max_length:
            raise ValidationError(f"The limit is {self.max_length} items.")
        return super().run_validation(data)


@extend_schema_field(OpenApiTypes.OBJECT)
class Metadata(serializers.Field[Any, Any, Any, Any]):
    def __init__(
        self,
        most_bytes: int = limits.METADATA_BYTES,
        depth: int = limits.METADATA_DEPTH,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.most_bytes, self.depth = most_bytes, depth

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict):
            raise ValidationError("Expected an object.")
        level: list[Any] = [data]
        for _depth in range(self.depth):
            children = [
                child
                for each in level
                for child in ([*each, *each.values()] if isinstance(each, dict) else each)
            ]
            if len(children) > self.most_bytes:
                raise ValidationError(f"The limit is {self.most_bytes} bytes of JSON.")
            if any(isinstance(child, str) and UNSTORABLE.search(child) for child in children):
                raise ValidationError(UNSTORABLE_MESSAGE)
            level = [child for child in children if isinstance(child, dict | list)]
        if level:
            raise ValidationError(f"The limit is {self.depth} levels of nesting.")
        try:
            text = json.dumps(
                self.measured(data), ensure_ascii=False, allow_nan=False, separators=(",", ":")
            )
        except ValueError:
            raise ValidationError("Numbers must be finite.") from None
        if len(text.encode()) > self.most_bytes:
            raise ValidationError(f"The limit is {self.most_bytes} bytes of JSON.")
        return data

    def measured(self, data: dict[str, Any]) -> Any:
        """Return what counts towards the limit on bytes."""
        return data

    def to_representation(self, value: Any) -> Any:
        return value


def subject_field(**options: Any) -> Text:
    return Text(
        required=False, help_text="Your own id for the person, compared exactly.", **options
    )


class SubjectQuery(Input):
    subject = subject_field(default="")
