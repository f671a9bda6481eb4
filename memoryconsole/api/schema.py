"""Describes the views to drf-spectacular, which makes the OpenAPI document."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from drf_spectacular import openapi
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.plumbing import force_instance
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers

from memoryconsole.api import fields, idempotency
from memoryconsole.api.problems import MEDIA_TYPE, ProblemSerializer

SENTENCE_END = re.compile(r"\.(?:\s+|$)")
RETRY_AFTER = {
    "description": "Seconds until the key may call again.",
    "required": True,
    "schema": {"type": "integer", "minimum": 1},
}


Handler = TypeVar("Handler", bound=Callable[..., Any])


def operation(
    name: str,
    takes: type[fields.Input] | None,
    returns: Any,
    *parameters: OpenApiParameter,
    idempotent: bool = False,
    tag: str = "",
) -> Callable[[Handler], Handler]:
    """Document a handler. `takes` is the query of a GET or a DELETE, and otherwise the body."""

    def decorate(handler: Handler) -> Handler:
        query = [takes] if takes and handler.__name__ in ("get", "delete") else []
        return extend_schema(
            operation_id=name,
            tags=[tag] if tag else None,
            parameters=[*query, *parameters, *([idempotency.PARAMETER] if idempotent else [])],
            request=None if query else takes,
            responses=returns,
        )(handler)

    return decorate


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = "memoryconsole.api.base.KeyAuthentication"
    name = "key"

    def get_security_definition(self, auto_schema: openapi.AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class AutoSchema(openapi.AutoSchema):
    """A handler's docstring gives its summary in the first sentence, and then its description."""

    def get_summary(self) -> str:
        return SENTENCE_END.split(super().get_description())[0]

    def get_description(self) -> str:  # type: ignore[override]
        return SENTENCE_END.split(super().get_description(), maxsplit=1)[1]

    def get_override_parameters(self) -> list[Any]:
        if self.method not in getattr(self.view, "person_methods", ()):
            return super().get_override_parameters()
        person = OpenApiParameter(
            "Memory-Person",
            location=OpenApiParameter.HEADER,
            required=getattr(self.view, "needs_person", False),
            description="A subject's id, percent-encoded. The call is then that person's own, as "
            "on their page. Needs `link`, `read` and `write`.",
        )
        return [*super().get_override_parameters(), person]

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        described = super().get_operation(*args, **kwargs)
        if described:
            problem = self.resolve_serializer(ProblemSerializer, "response").ref
            described["responses"]["429"] = {
                "description": "The key is over its rate limit, and nothing was done.",
                "headers": {"Retry-After": RETRY_AFTER},
                "content": {MEDIA_TYPE: {"schema": problem}},
            }
            described["responses"]["default"] = {
                "description": "An error, as an RFC 9457 problem document.",
                "content": {MEDIA_TYPE: {"schema": problem}},
            }
        return described

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> Any:
        schema = super()._map_basic_serializer(serializer, direction)  # type: ignore[no-untyped-call]
        if isinstance(force_instance(serializer), fields.Input):
            schema["additionalProperties"] = False
        return schema

    def _map_serializer_field(self, field: Any, *args: Any, **kwargs: Any) -> Any:
        schema = super()._map_serializer_field(field, *args, **kwargs)  # type: ignore[no-untyped-call]
        if isinstance(field, serializers.JSONField):
            # It would say "one of anything and null". Null is both, and so would be invalid.
            schema.pop("oneOf", None)
        elif isinstance(field, fields.Text) and not field.allow_blank:
            schema["minLength"] = 1
        elif isinstance(field, fields.Items) and not field.allow_empty:
            schema["minItems"] = 1
        return schema
