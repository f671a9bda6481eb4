"""Errors as RFC 9457 problem documents."""

from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, JsonResponse
from django.utils.translation import gettext_lazy
from psycopg.errors import InsufficientPrivilege, QueryCanceled
from rest_framework import exceptions, serializers
from rest_framework.settings import api_settings

from memoryconsole.lib.errors import Problem, RateLimited

MEDIA_TYPE = "application/problem+json"
MOST_ERRORS = 20
TOO_SLOW = gettext_lazy("The database took too long, so nothing was changed. Try again.")


class FieldErrorSerializer(serializers.Serializer[Any]):
    field = serializers.CharField(help_text="Its path, such as `source.type`.")
    detail = serializers.CharField()


class ProblemSerializer(serializers.Serializer[Any]):
    type = serializers.CharField()
    title = serializers.CharField()
    status = serializers.IntegerField()
    code = serializers.CharField(help_text="A stable name for the error.")
    detail = serializers.CharField()
    errors = FieldErrorSerializer(many=True, required=False)  # type: ignore[assignment]


def response(status: int, code: str, detail: str, **extra: Any) -> JsonResponse:
    title = HTTPStatus(status).phrase
    body = {"type": "about:blank", "title": title, "status": status, "code": code, "detail": detail}
    answer = JsonResponse(body | extra, status=status, content_type=MEDIA_TYPE)
    if status == HTTPStatus.UNAUTHORIZED:
        answer["WWW-Authenticate"] = "Bearer"
    return answer


def field_errors(error: exceptions.ValidationError | Problem) -> list[dict[str, str]]:
    if isinstance(error, Problem):
        return [{"field": error.field, "detail": error.detail}] if error.field else []
    return list(_flatten(error.detail, ""))[:MOST_ERRORS]


def _flatten(detail: Any, path: str) -> Iterator[dict[str, str]]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            part = "" if name == api_settings.NON_FIELD_ERRORS_KEY else str(name)
            yield from _flatten(inner, ".".join(filter(None, [path, part])))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _flatten(inner, path)
    else:
        yield {"field": path or "body", "detail": str(detail)}


def handle(error: Exception, context: Any = None) -> JsonResponse | None:
    if isinstance(error, Problem):
        errors = {"errors": field_errors(error)} if error.field else {}
        answer = response(error.status, error.code, str(error), **errors)
        if isinstance(error, RateLimited):
            answer["Retry-After"] = str(error.retry_after)
        return answer
    if isinstance(error, exceptions.ValidationError):
        found = field_errors(error)
        detail = " ".join(f"{each['field']}: {each['detail']}" for each in found)
        return response(400, "invalid", detail, errors=found)
    if isinstance(error, exceptions.APIException):
        return response(error.status_code, error.default_code, str(error.detail))
    if isinstance(error, SuspiciousOperation):
        return response(400, "invalid", "The request is malformed.")
    return None


def timed_out(error: BaseException | None) -> bool:
    return isinstance(error and error.__cause__, QueryCanceled)


def failure(error: BaseException | None) -> JsonResponse:
    if isinstance(error, Problem):  # from the ledger, at the commit
        return response(error.status, error.code, "The ledger could not be written. Try again.")
    if timed_out(error):
        answer = response(503, "timeout", str(TOO_SLOW))
        answer["Retry-After"] = "5"
        return answer
    # The serving role has no privileges while a restore is under way.
    restoring = isinstance(error and error.__cause__, InsufficientPrivilege)
    if restoring or isinstance(error, OperationalError | InterfaceError):
        answer = response(503, "unavailable", "The database did not answer. Try again.")
        answer["Retry-After"] = "1"
        return answer
    return response(500, "server_error", "Something went wrong on the server.")


def no_such_route(request: HttpRequest) -> JsonResponse:
    return response(404, "not_found", "There is no such route. Routes have no trailing slash.")
