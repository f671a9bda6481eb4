"""What a host shows a person in its own chat: questions, notices and opt-ins."""

import uuid
from typing import Any

from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import fields, paging
from memoryconsole.api.base import View
from memoryconsole.api.serializers.memories import BriefMemorySerializer, DeletedSerializer
from memoryconsole.gate.vocabulary import Topic, Trust
from memoryconsole.lib import limits
from memoryconsole.memories import approval, conflicts, consent, queries
from memoryconsole.memories.models import Conflict, Revision, Status
from memoryconsole.tenants import subjects


class PersonQuery(paging.PageQuery):
    subject = fields.subject_field(default="")


class NoticesQuery(PersonQuery):
    since = fields.Moment(required=False, help_text="Only what was saved after this.")


class NoticeSerializer(s.Serializer[Any]):
    memory = s.UUIDField(source="memory_id")
    version = s.IntegerField(source="number")
    content = s.CharField()
    created_at = s.DateTimeField()


class QuestionSerializer(NoticeSerializer):
    id = s.UUIDField()
    expires_at = s.DateTimeField(source="held_until")


class AnswerInput(fields.Input):
    right = fields.Flag()


class ConsentInput(fields.Input):
    subject = fields.subject_field(default="")
    topic = fields.Choice([(each, each.value) for each in Topic])
    given = fields.Flag(help_text="False withdraws, and deletes what was learned about the topic.")
    wording = fields.Text(
        limits.CONTENT_CHARS, source="shown", help_text="What the person was shown."
    )


class RevisionsView(View):
    def page(
        self, revisions: Any, query: dict[str, Any], item: type[s.Serializer[Any]]
    ) -> Response:
        def render(page: list[Revision]) -> Any:
            queries.record_read(self.actor, (revision.memory for revision in page))
            return item(page, many=True).data

        return Response(paging.paginate(self.request, revisions, query, render))


class Questions(RevisionsView):
    @extend_schema(
        operation_id="list_questions",
        summary="List the guesses that wait for a person",
        parameters=[PersonQuery],
        responses=paging.page_of("QuestionPage", QuestionSerializer),
    )
    def get(self, request: Request) -> Response:
        """Needs `read`. Show each as "Is this right?", to the person and not to a model."""
        query = self.query(PersonQuery)
        return self.page(
            approval.questions(self.actor, query["subject"]), query, QuestionSerializer
        )


class Answer(View):
    @extend_schema(
        operation_id="answer_question",
        summary="Pass on a person's answer",
        request=AnswerInput,
        responses={204: OpenApiResponse(description="Recorded.")},
    )
    def post(self, request: Request, id: uuid.UUID) -> Response:
        """Needs `write` and `link`. A yes makes it the person's own entry."""
        approval.answer(self.actor, id, **AnswerInput.read(request.data))
        return Response(status=204)


class Notices(RevisionsView):
    @extend_schema(
        operation_id="list_notices",
        summary="List what was lately saved about a person",
        parameters=[NoticesQuery],
        responses=paging.page_of("NoticePage", NoticeSerializer),
    )
    def get(self, request: Request) -> Response:
        """Needs `read`. For showing "Saved to memory" in your chat. Newest first."""
        query = self.query(NoticesQuery)
        subject = subjects.named_subject(self.actor, query["subject"])
        memories = queries.find_memories(self.actor, subject=subject, statuses=[Status.ACTIVE])
        saved = Revision.objects.filter(
            id__in=memories.filter(trust__lt=Trust.OWN).values("revision")
        )
        if "since" in query:
            saved = saved.filter(created_at__gt=query["since"])
        return self.page(saved.select_related("memory__scope"), query, NoticeSerializer)


class ConflictSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    memories = BriefMemorySerializer(many=True, source="sides")
    created_at = s.DateTimeField()


class SettlementInput(fields.Input):
    keep = fields.Id(allow_null=True, help_text="The memory that is right, or null for both.")


class Conflicts(View):
    @extend_schema(
        operation_id="list_conflicts",
        summary="List the disagreements that wait for a person",
        parameters=[PersonQuery],
        responses=paging.page_of("ConflictPage", ConflictSerializer),
    )
    def get(self, request: Request) -> Response:
        """Needs `read`. Show each as "Which is right?"."""
        query = self.query(PersonQuery)

        def render(page: list[Conflict]) -> Any:
            queries.record_read(self.actor, [side for each in page for side in each.sides])
            return ConflictSerializer(page, many=True).data

        found = conflicts.of_person(self.actor, query["subject"])
        return Response(paging.paginate(request, found, query, render))


class Settlement(View):
    @extend_schema(
        operation_id="settle_conflict",
        summary="Pass on a person's choice",
        request=SettlementInput,
        responses={204: OpenApiResponse(description="Recorded.")},
    )
    def post(self, request: Request, id: uuid.UUID) -> Response:
        """Needs `write` and `link`. The other memory becomes history."""
        conflicts.settle(self.actor, id, **SettlementInput.read(request.data))
        return Response(status=204)


class Consents(View):
    @extend_schema(
        operation_id="set_consent",
        summary="Opt a person in to a sensitive topic, or out",
        request=ConsentInput,
        responses=DeletedSerializer,
    )
    def post(self, request: Request) -> Response:
        """Needs `link`. The choice is logged with its time and wording."""
        return Response(
            {"deleted": consent.set_consent(self.actor, **ConsentInput.read(request.data))}
        )
