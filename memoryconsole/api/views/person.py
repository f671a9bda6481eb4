"""What a host shows a person in its own chat: questions, notices and opt-ins."""

import uuid
from datetime import datetime
from typing import Any

from django.db.models import F
from drf_spectacular.utils import OpenApiResponse
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import fields, paging
from memoryconsole.api.base import View
from memoryconsole.api.schema import operation
from memoryconsole.api.serializers.memories import BriefMemorySerializer, DeletedSerializer
from memoryconsole.gate.vocabulary import Topic, Trust
from memoryconsole.lib import limits
from memoryconsole.memories import conflicts, consent, queries, questions
from memoryconsole.memories.models import Conflict, Revision, Status
from memoryconsole.privacy import languages
from memoryconsole.tenants import subjects
from memoryconsole.tenants.actors import Actor

RECORDED = {204: OpenApiResponse(description="Recorded.")}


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
    reason = s.CharField(source="asked_because", help_text="Why they are asked.")
    topics = s.ListField(source="source.topics", child=s.CharField())
    expires_at = s.SerializerMethodField(help_text="Null for a memory that is already stored.")

    def get_expires_at(self, question: Revision) -> datetime | None:
        return question.held_until if question.waiting else None


class AnswerInput(fields.Input):
    right = fields.Flag(help_text="True keeps it. False drops or deletes it.")
    whole_topic = fields.Flag(default=False, help_text="Also opt in to its sensitive `topics`.")


class ConsentInput(fields.SubjectQuery):
    topic = fields.Choice([(each, each.value) for each in Topic])
    given = fields.Flag(help_text="False withdraws, and deletes what was learned about the topic.")
    wording = fields.Text(
        limits.CONTENT_CHARS, source="shown", help_text="What the person was shown."
    )


class ConsentSerializer(s.Serializer[Any]):
    topic = s.ChoiceField(Topic.values)
    given = s.BooleanField()
    wording = s.CharField(help_text="What the person was shown.")
    created_at = s.DateTimeField()


def _record_revisions(actor: Actor, page: list[Revision]) -> None:
    queries.record_read(actor, (revision.memory for revision in page))


def _record_conflicts(actor: Actor, page: list[Conflict]) -> None:
    queries.record_read(actor, (side for conflict in page for side in conflict.sides))


class Questions(View):
    person_methods = ("GET",)

    @operation("list_questions", PersonQuery, paging.page_of(QuestionSerializer))
    def get(self, request: Request) -> Response:
        """List what waits for a person to say whether it is kept.

        Needs `read`. Show each to the person and not to a model.
        """
        query = self.query(PersonQuery)
        found = questions.waiting(self.actor, query["subject"])
        return paging.paginate(self, found, query, QuestionSerializer, _record_revisions)


class Answer(View):
    person_methods = ("POST",)

    @operation("answer_question", AnswerInput, RECORDED)
    def post(self, request: Request, id: uuid.UUID) -> Response:
        """Pass on a person's answer.

        Needs `write` and `link`. A yes makes it the person's own entry.
        """
        asked = AnswerInput.read(request.data)
        # An opt-in records the wording that `GET /me` gave.
        with languages.of(None, self.actor.person):
            questions.answer(self.actor, id, **asked)
        return Response(status=204)


class Notices(View):
    person_methods = ("GET",)

    @operation("list_notices", NoticesQuery, paging.page_of(NoticeSerializer))
    def get(self, request: Request) -> Response:
        """List what was lately saved about a person.

        Needs `read`. For showing "Saved to memory" in your chat. Newest first.
        """
        query = self.query(NoticesQuery)
        subject = subjects.named_subject(self.actor, query["subject"])
        memories = queries.find_memories(self.actor, subject=subject, statuses=[Status.ACTIVE])
        live = memories.filter(trust__lt=Trust.OWN).values_list(F("given"))
        saved = Revision.objects.filter(id__in=live).select_related("memory__scope")
        if "since" in query:
            saved = saved.filter(created_at__gt=query["since"])
        return paging.paginate(self, saved, query, NoticeSerializer, _record_revisions)


class ConflictSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    memories = BriefMemorySerializer(many=True, source="sides")
    created_at = s.DateTimeField()


class SettlementInput(fields.Input):
    keep = fields.Id(allow_null=True, help_text="The memory that is right, or null for both.")


class Conflicts(View):
    person_methods = ("GET",)

    @operation("list_conflicts", PersonQuery, paging.page_of(ConflictSerializer))
    def get(self, request: Request) -> Response:
        """List the disagreements that wait for a person.

        Needs `read`. Show each as "Which is right?".
        """
        query = self.query(PersonQuery)
        found = conflicts.of_person(self.actor, query["subject"])
        return paging.paginate(self, found, query, ConflictSerializer, _record_conflicts)


class Settlement(View):
    person_methods = ("POST",)

    @operation("settle_conflict", SettlementInput, RECORDED)
    def post(self, request: Request, id: uuid.UUID) -> Response:
        """Pass on a person's choice. Needs `write` and `link`. The other memory becomes history."""
        conflicts.settle(self.actor, id, **SettlementInput.read(request.data))
        return Response(status=204)


class Consents(View):
    person_methods = ("GET", "POST")

    @operation("list_consents", PersonQuery, paging.page_of(ConsentSerializer))
    def get(self, request: Request) -> Response:
        """List a person's opt-ins and withdrawals.

        Needs `read` and `link`. Newest first. The subject's `topics` are those that hold now.
        """
        query = self.query(PersonQuery)
        found = consent.history(self.actor, query["subject"])
        return paging.paginate(self, found, query, ConsentSerializer)

    @operation("set_consent", ConsentInput, DeletedSerializer)
    def post(self, request: Request) -> Response:
        """Opt a person in to a sensitive topic, or out.

        Needs `link`. The choice is logged with its time and wording.
        """
        asked = ConsentInput.read(request.data)
        return Response({"deleted": consent.set_consent(self.actor, **asked)})
