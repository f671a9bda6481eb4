import uuid
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole import limits
from memoryconsole.api import fields
from memoryconsole.api.base import View
from memoryconsole.api.serializers.memories import BriefMemorySerializer
from memoryconsole.recall import log, recall


class RecallInput(fields.Input):
    subject = fields.subject_field()
    scopes = fields.Items(
        child=fields.Text(),
        required=False,
        source="scope_names",
        help_text="Also search the subject's memory under these names, and the shared if granted.",
    )
    query = fields.Text(
        limits.QUERY_CHARS, required=False, allow_blank=True, help_text="Omit it for the profile."
    )
    limit = fields.Whole(min_value=1, max_value=limits.RECALL_RESULTS, default=recall.DEFAULT_LIMIT)
    token_budget = fields.Whole(
        min_value=1,
        max_value=limits.TOKEN_BUDGET,
        default=recall.DEFAULT_TOKEN_BUDGET,
        help_text="For the whole of `context`. A memory is left out, never cut short.",
    )
    purpose = fields.Text(
        required=False, help_text="Without one, memories with limited uses stay back."
    )
    withhold = fields.Items(child=fields.Choice(list(recall.WITHHOLD)), required=False)
    search = fields.Items(child=fields.Choice(["memories"]), required=False, allow_empty=False)


class ResultSerializer(BriefMemorySerializer):
    score = s.SerializerMethodField(help_text="From 0 to 1. In a profile, its importance.")

    def get_score(self, memory: Any) -> float:
        return round(float(self.context["scores"][memory.id]), 4)


class RecalledSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    results = ResultSerializer(many=True, source="memories")
    tokens = s.IntegerField(help_text="The estimated size of `context`.")
    omitted = s.IntegerField(help_text="Matches that did not fit the token budget.")
    withheld = s.DictField(child=s.IntegerField(), help_text="How many were withheld, by cause.")
    keywords_only = s.BooleanField(help_text="True when the embedder is down.")

    def get_fields(self) -> dict[str, s.Field[Any, Any, Any, Any]]:
        # Declared here, because a serializer's own `context` has the same name.
        block = s.CharField(help_text="The results, ready for a prompt. Empty if there are none.")
        return super().get_fields() | {"context": block}


class LoggedResultSerializer(s.Serializer[Any]):
    id = s.UUIDField(source="memory_id")
    version = s.IntegerField()
    score = s.FloatField()


class LoggedRecallSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    created_at = s.DateTimeField()
    results = LoggedResultSerializer(many=True)


class Recall(View):
    @extend_schema(
        operation_id="recall", summary="Recall", request=RecallInput, responses=RecalledSerializer
    )
    def post(self, request: Request) -> Response:
        """Needs `read`, and a subject or a scope. Only memories that are in use come back."""
        asked = RecallInput.read(request.data)
        asked.pop("search", None)
        found = recall.recall(self.actor, **asked)
        return Response(RecalledSerializer(found, context={"scores": found.scores}).data)


class LoggedRecall(View):
    @extend_schema(
        operation_id="get_recall",
        summary="See what a recall returned",
        tags=["recall"],
        responses=LoggedRecallSerializer,
    )
    def get(self, request: Request, id: uuid.UUID) -> Response:
        """Needs `read`, and the key that made the recall."""
        return Response(LoggedRecallSerializer(log.get_recall(self.actor, id)).data)
