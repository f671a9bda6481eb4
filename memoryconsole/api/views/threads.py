from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole import limits
from memoryconsole.api import fields, idempotency, outcomes, paging
from memoryconsole.api.base import View
from memoryconsole.api.serializers.memories import DeletedSerializer, ReasonSerializer, TextOrNull
from memoryconsole.tenants.models import Permission
from memoryconsole.threads import append, forget, queries
from memoryconsole.threads.models import Role


class MessageInput(fields.Input):
    role = fields.Choice(Role.values, help_text="A `tool` message makes the thread untrusted.")
    content = fields.Text(limits.MESSAGE_CHARS)
    name = fields.Text(required=False, allow_blank=True, help_text="Who or what spoke.")
    at = fields.Moment(required=False, help_text="Default: now.")
    metadata = fields.Metadata(required=False)

    def validate(self, attrs: dict[str, Any]) -> append.NewMessage:
        return append.NewMessage(**attrs)


class SubjectQuery(fields.Input):
    subject = fields.subject_field(default="")


class AppendInput(SubjectQuery):
    messages = fields.Items(limits.BATCH_ITEMS, child=MessageInput(), allow_empty=False)


class MessagesQuery(SubjectQuery, paging.PageQuery):
    pass


class ThreadPath(fields.Input):
    thread = fields.Text()


class AppendedMessageSerializer(s.Serializer[Any]):
    id = s.UUIDField(help_text="For a write's `derived_from`.")
    position = s.IntegerField()


class MessageSerializer(AppendedMessageSerializer):
    role = s.CharField()
    name = TextOrNull()
    content = s.CharField()
    at = s.DateTimeField()
    metadata = fields.Metadata()


class AppendedSerializer(s.Serializer[Any]):
    messages = AppendedMessageSerializer(many=True)
    reasons = ReasonSerializer(many=True, help_text="What was removed, if anything.")


class Messages(View):
    @extend_schema(
        operation_id="append_messages",
        summary="Add messages to a thread",
        parameters=[idempotency.PARAMETER],
        request=AppendInput,
        responses={201: AppendedSerializer},
    )
    def post(self, request: Request, thread: str) -> Response:
        """Needs `write`. The thread's id is your own, and is separate for each subject."""
        ThreadPath.read({"thread": thread})
        asked = AppendInput.read(request.data)

        def write() -> dict[str, Any]:
            messages, reasons = append.append(self.actor, thread, **asked)
            added = {"messages": messages, "reasons": outcomes.explain(reasons)}
            return dict(AppendedSerializer(added).data)

        return Response(idempotency.once(request, self.actor, write), status=201)

    @extend_schema(
        operation_id="list_messages",
        summary="Read a thread",
        parameters=[MessagesQuery],
        responses=paging.page_of("MessagePage", MessageSerializer),
    )
    def get(self, request: Request, thread: str) -> Response:
        """Needs `read`. Oldest first."""
        self.actor.require(Permission.READ)
        ThreadPath.read({"thread": thread})
        query = self.query(MessagesQuery)
        found = queries.get_thread(self.actor, query["subject"], external_id=thread)
        messages = queries.read_messages(self.actor, found)
        render = paging.serialized(MessageSerializer)
        return Response(paging.paginate(request, messages, query, render, order="position"))

    @extend_schema(
        operation_id="delete_thread",
        summary="Delete a thread",
        parameters=[SubjectQuery],
        responses={200: DeletedSerializer},
    )
    def delete(self, request: Request, thread: str) -> Response:
        """Needs `write`. Memories derived from it, or with no other source, go too."""
        self.actor.require(Permission.WRITE)
        ThreadPath.read({"thread": thread})
        subject = self.query(SubjectQuery)["subject"]
        found = queries.get_thread(self.actor, subject, external_id=thread)
        return Response(
            {"deleted": forget.forget_threads(self.actor, subject, thread_ids=[found.id])}
        )
