"""The OpenAPI document, and a reference page drawn from it on the server."""

import threading
from collections.abc import Iterator
from functools import cache
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator

from memoryconsole.api.base import absolute

Node = dict[str, Any]

CONSTRAINTS = {
    "maxLength": "up to {:,} characters",
    "maxItems": "up to {:,} items",
    "maximum": "at most {:,}",
    "default": "default {}",
}

_generating = threading.Lock()


@cache
def document() -> Node:
    # drf-spectacular loads its extensions on first use, and fails if two threads do so at once.
    with _generating:
        schema: Node = SchemaGenerator().get_schema(request=None, public=True)
    return schema


@require_safe
def openapi(request: HttpRequest) -> JsonResponse:
    return JsonResponse(document(), json_dumps_params={"indent": 2})


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    operations = [
        _operation(path, method, operation)
        for path, methods in document()["paths"].items()
        for method, operation in methods.items()
    ]
    context = {"operations": operations, "base_url": absolute(request, "/api/v1")}
    return render(request, "api/reference.html", context)


def _operation(path: str, method: str, operation: Node) -> Node:
    parameters = [
        _row(each["name"], each["schema"] | each, each.get("required", False), place=each["in"])
        for each in operation.get("parameters", [])
    ]
    answers = {status: each for status, each in operation["responses"].items() if status.isdigit()}
    return operation | {
        "method": method.upper(),
        "path": path,
        "inputs": [*parameters, *_fields(_schema(operation.get("requestBody", {})))],
        "answers": [
            (status, answer["description"] or HTTPStatus(int(status)).phrase)
            for status, answer in answers.items()
        ],
        "outputs": list(_fields(_schema(next(iter(answers.values()))))),
    }


def _schema(body: Node) -> Node:
    return next((each["schema"] for each in body.get("content", {}).values()), {})


def _resolve(schema: Node) -> Node:
    if inner := schema.get("allOf") or schema.get("oneOf"):
        return _resolve(inner[0]) | schema
    if reference := schema.get("$ref"):
        return dict(document()["components"]["schemas"][reference.rpartition("/")[2]])
    return schema


def _fields(schema: Node, prefix: str = "") -> Iterator[Node]:
    schema = _resolve(schema)
    required = schema.get("required", [])
    for name, field in sorted(
        schema.get("properties", {}).items(), key=lambda f: f[0] not in required
    ):
        field = _resolve(field)
        yield _row(prefix + name, field, name in required)
        yield from _fields(field, f"{prefix}{name}.")
        yield from _fields(field.get("items", {}), f"{prefix}{name}[].")


def _row(name: str, schema: Node, required: bool, place: str = "") -> Node:
    kind = schema.get("format") or schema.get("type", "")
    return {
        "name": name,
        "place": place,
        "required": required,
        "type": " or ".join(kind) if isinstance(kind, list) else kind,
        "description": schema.get("description", ""),
        "choices": schema.get("enum") or schema.get("items", {}).get("enum", []),
        "notes": [
            text.format(schema[key])
            for key, text in CONSTRAINTS.items()
            if schema.get(key) not in (None, "")
        ],
    }
