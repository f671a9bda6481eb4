"""Errors as RFC 9457 problem documents."""

import logging
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, JsonResponse
from django.utils.translation import gettext_lazy
from psycopg.errors import DiskFull, InsufficientPrivilege, QueryCanceled
from rest_framework import exceptions, serializers
from rest_framework.settings import api_settings

from memoryconsole.ledger.storage import LedgerFault
from memoryconsole.lib import disk
from memoryconsole.lib.errors import Problem, RateLimited

logger = logging.getLogger(__name__)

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


def response(
    status: int, code: str, detail: str, *, retry_after: int | None = None, **extra: Any
) -> JsonResponse:
    title = HTTPStatus(status).phrase
    body = {"type": "about:blank", "title": title, "status": status, "code": code, "detail": detail}
    answer = JsonResponse(body | extra, status=status, content_type=MEDIA_TYPE)
    if status == HTTPStatus.UNAUTHORIZED:
        answer["WWW-Authenticate"] = "Bearer"
    if retry_after is not None:
        answer["Retry-After"] = retry_after
    return answer


def field_errors(error: exceptions.ValidationError | Problem) -> list[dict[str, str]]:
    if isinstance(error, Problem):
        return [{"field": error.field, "detail": error.detail}] if error.field else []
    return list(_flatten(error.detail, ""))[:MOST_ERRORS]


def describe(error: exceptions.ValidationError) -> str:
    return " ".join(f"{each['field']}: {each['detail']}" for each in field_errors(error))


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
        wait = error.retry_after if isinstance(error, RateLimited) else None
        return response(error.status, error.code, str(error), retry_after=wait, **errors)
    if isinstance(error, exceptions.ValidationError):
        return response(400, "invalid", describe(error), errors=field_errors(error))
    if isinstance(error, exceptions.APIException):
        return response(error.status_code, error.default_code, str(error.detail))
    if isinstance(error, SuspiciousOperation):
        return response(400, "invalid", "The request is malformed.")
    return None


def timed_out(error: BaseException | None) -> bool:
    return isinstance(error and error.__cause__, QueryCanceled)


def failure(error: BaseException | None) -> JsonResponse:
    if isinstance(error, LedgerFault):
        logger.error("%s", error.detail)
        return response(error.status, error.code, error.summary)
    if isinstance(error and error.__cause__, DiskFull):
        disk.report_full()
    if timed_out(error):
        return response(503, "timeout", str(TOO_SLOW), retry_after=5)
    # The serving role has no privileges while a restore is under way.
    restoring = isinstance(error and error.__cause__, InsufficientPrivilege)
    if restoring or isinstance(error, OperationalError | InterfaceError):
        detail = "The database did not answer. Try again."
        return full_disk() or response(503, "unavailable", detail, retry_after=1)
    return response(500, "server_error", "Something went wrong on the server.")


def full_disk() -> JsonResponse | None:
    """Return the answer that says which disk is full, if any is."""
    if cause := disk.shortage():
        return response(disk.DiskFull.status, disk.DiskFull.code, cause, retry_after=5)
    return None


def no_such_route(request: HttpRequest) -> JsonResponse:
    return response(404, "not_found", "There is no such route. Routes have no trailing slash.")
