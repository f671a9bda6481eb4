"""What Mem0's client sends. An option that is not named here is refused."""

import ast
import json
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Any

from rest_framework import serializers as s
from rest_framework.exceptions import ValidationError

from memoryconsole.api import fields
from memoryconsole.api.serializers import threads
from memoryconsole.lib import limits
from memoryconsole.memories import labels
from memoryconsole.recall.recall import DEFAULT_LIMIT
from memoryconsole.search.ranker import THRESHOLD

ANY = "*"
ENTITIES = ("user_id", *labels.NAMES)
PAGE_SIZE, LARGEST_PAGE = 100, 200
# `users()` cannot ask for a second page.
USERS_PAGE = 10_000
LAST_PAGE = 1_000_000
REPR_CHARS = 4_000


class EntityId(fields.Text):
    def to_internal_value(self, data: Any) -> str:
        if data == ANY:
            raise ValidationError("A wildcard is not supported here. Name one.")
        return super().to_internal_value(data)


class Timestamp(fields.Moment):
    def to_internal_value(self, value: Any) -> datetime:
        if type(value) in (int, float):
            try:
                value = datetime.fromtimestamp(value, UTC).isoformat()
            except (OverflowError, OSError, ValueError):
                raise ValidationError("Expected Unix time in seconds, or ISO 8601.") from None
        return super().to_internal_value(value)


def as_day(value: Any) -> date | None:
    with suppress(TypeError, ValueError):
        return date.fromisoformat(value)
    return None


class Expiry(fields.Moment):
    """A time of expiry. As in Mem0, a date is the last day of use."""

    def to_internal_value(self, value: Any) -> datetime:
        day = as_day(value)
        return super().to_internal_value(
            datetime.combine(day, time.max).isoformat() if day else value
        )


class OwnMetadata(fields.Metadata):
    def to_internal_value(self, data: Any) -> Any:
        if labels.KEY in super().to_internal_value(data):
            raise ValidationError(f"The key `{labels.KEY}` is reserved for the entity ids.")
        return data


class Options(fields.Input):
    def to_internal_value(self, data: Any) -> Any:
        # Mem0's own tools name themselves in `source`, for its statistics.
        return super().to_internal_value({k: v for k, v in data.items() if k != "source"})


class MessageInput(threads.MessageInput):
    def to_internal_value(self, data: Any) -> Any:
        # Mem0 takes an image or a document as one part, outside any list.
        if isinstance(data, dict) and isinstance(data.get("content"), dict):
            data = data | {"content": [data["content"]]}
        return super().to_internal_value(data)


class Entities(Options):
    """Ids, at the top or in `filters`. None may be lost on the way: a delete would then widen."""

    user_id = EntityId(required=False)
    agent_id = EntityId(required=False)
    app_id = EntityId(required=False)
    run_id = EntityId(required=False)
    filters = fields.Metadata(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        waiting = [attrs.pop("filters", {})]
        while waiting:
            for name, value in waiting.pop().items():
                if name == "AND" and value and isinstance(value, list):
                    waiting += [self._checked("filters", each) for each in value]
                elif name not in ENTITIES:
                    taken = f"{', '.join(ENTITIES)} and AND"
                    raise ValidationError({"filters": [f"Here it takes only {taken}."]})
                elif attrs.setdefault(name, self._checked(name, value)) != value:
                    raise ValidationError({name: ["It is given twice, with different values."]})
        return attrs

    def _checked(self, name: str, value: Any) -> Any:
        try:
            return self.fields[name].run_validation(value)
        except ValidationError as error:
            raise ValidationError({name: error.detail}) from None


class DeleteAll(Entities):
    def to_internal_value(self, data: Any) -> Any:
        if "filters" in data:
            data = data | {"filters": self._parsed(data["filters"])}
        return super().to_internal_value(data)

    def _parsed(self, text: str) -> dict[str, Any]:
        """Parse the dictionary's `repr` that the client puts in the query string."""
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if len(text) <= REPR_CHARS and isinstance(found := ast.literal_eval(text), dict):
                json.dumps(found)  # a set or bytes is no filter
                return found
        raise ValidationError({"filters": ["Expected a dictionary such as {'user_id': 'ada'}."]})


class Add(Entities):
    messages = fields.Items(limits.BATCH_ITEMS, child=MessageInput(), allow_empty=False)
    metadata = OwnMetadata(default=dict)
    infer = fields.Flag(default=True)
    timestamp = Timestamp(required=False)
    expiration_date = Expiry(required=False)
    # Older code passes these to get what is now the only behaviour.
    version = fields.Choice(["v2"], required=False)
    output_format = fields.Choice(["v1.1"], required=False)
    async_mode = fields.Flag(required=False)

    def validate_messages(self, messages: list[Any]) -> list[Any]:
        if any(each.metadata for each in messages):
            raise ValidationError("Give metadata once, beside the messages.")
        return messages


class Update(Options):
    text = fields.Text(limits.CONTENT_CHARS, required=False)
    metadata = OwnMetadata(required=False)
    timestamp = Timestamp(required=False)

    def to_internal_value(self, data: Any) -> Any:
        if "expiration_date" in data:
            cause = "Not supported in an update: only the person or staff change an expiry."
            raise ValidationError({"expiration_date": [cause]})
        return super().to_internal_value(data)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "text" not in attrs and ("timestamp" in attrs or not attrs):
            raise ValidationError({"text": ["Give the new text, or else only metadata."]})
        return attrs


class Delete(Options):
    delete_linked = s.BooleanField(default=False)


class Read(Options):
    filters = fields.Metadata(default=dict)
    metadata = fields.Metadata(required=False)
    categories = fields.Items(child=fields.Text(), required=False)
    start_date = fields.Text(required=False)
    end_date = fields.Text(required=False)
    show_expired = fields.Flag(required=False)
    # Only what is current is ever given.
    latest_only = fields.Flag(required=False)
    version = fields.Choice(["v2"], required=False)
    output_format = fields.Choice(["v1.1"], required=False)

    def get_fields(self) -> dict[str, Any]:
        """Add `fields`, which cannot be declared above: a serializer has that attribute."""
        found = super().get_fields()
        found["fields"] = fields.Items(child=fields.Text(), required=False)
        return found

    def validate_show_expired(self, wanted: bool) -> bool:
        if wanted:
            raise ValidationError("Not supported: an agent is never given what has expired.")
        return wanted


class Search(Read):
    query = fields.Text(limits.QUERY_CHARS)
    top_k = fields.Whole(min_value=1, max_value=limits.RECALL_RESULTS, default=DEFAULT_LIMIT)
    threshold = fields.Share(default=THRESHOLD)
    # Keywords are always searched, and the operator decides on reranking.
    keyword_search = fields.Flag(required=False)
    rerank = fields.Flag(required=False)


class Page(Options):
    page = s.IntegerField(min_value=1, max_value=LAST_PAGE, default=1)
    page_size = s.IntegerField(min_value=1, max_value=LARGEST_PAGE, default=PAGE_SIZE)


class UsersPage(Page):
    page_size = s.IntegerField(min_value=1, max_value=USERS_PAGE, default=USERS_PAGE)
