from typing import Any

from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import problems
from memoryconsole.api.base import View
from memoryconsole.api.schema import operation
from memoryconsole.jobs import queue
from memoryconsole.reembedding import reembed
from memoryconsole.tenants import row_security


class ReembeddingSerializer(s.Serializer[Any]):
    embedder = s.CharField(source="label")
    done = s.IntegerField()
    total = s.IntegerField(help_text="Memories and messages that needed a new vector.")
    failure = s.CharField(help_text="Why the last step failed, or empty.")


class StatusSerializer(s.Serializer[Any]):
    pending_jobs = s.IntegerField(help_text="Background work that is due and unfinished.")
    reembedding = ReembeddingSerializer(
        required=False, help_text="Only while vectors are replaced after a change of embedder."
    )


class Status(View):
    @operation("get_status", None, StatusSerializer, tag="tenant")
    def get(self, request: Request) -> Response:
        """Count waiting work. Any live key may ask."""
        status: dict[str, Any] = {"pending_jobs": queue.pending()}
        if progress := reembed.under_way():
            status["reembedding"] = ReembeddingSerializer(progress).data
        return Response(status)


@require_safe
def ready(request: HttpRequest) -> JsonResponse:
    try:
        if row_security.is_bypassed():
            return problems.response(
                503, "unsafe", "The database role bypasses row-level security."
            )
    except DatabaseError as error:
        return problems.failure(error)
    return problems.full_disk() or JsonResponse({"ready": True})
