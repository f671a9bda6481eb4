"""A thread's items, state and end."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import fields, idempotency, outcomes, paging
from memoryconsole.api.base import View
from memoryconsole.api.serializers import threads as shapes
from memoryconsole.api.serializers.memories import BatchWrittenSerializer, DeletedSerializer
from memoryconsole.api.views.memories import required_version
from memoryconsole.gate.minimise import Minimiser
from memoryconsole.lib import limits
from memoryconsole.tenants.models import Permission
from memoryconsole.threads import append, branch, change, forget, queries, remove

LONGEST_LIFETIME = 100 * 365 * 24 * 60 * 60


class SubjectQuery(fields.Input):
    subject = fields.subject_field(default="")


class AppendInput(SubjectQuery):
    messages = fields.Items(limits.BATCH_ITEMS, child=shapes.MessageInput())
    incognito = fields.Flag(
        required=False, help_text="With the first messages: it neither reads nor feeds memory."
    )
    lifetime = fields.Whole(
        min_value=1,
        max_value=LONGEST_LIFETIME,
        required=False,
        help_text="Seconds from its last change to its deletion.",
    )
    untrusted = fields.Flag(
        required=False,
        help_text="The model may have read untrusted content that is not in the thread. "
        "With this, `messages` can be empty.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not attrs["messages"] and not attrs.get("untrusted"):
            raise s.ValidationError({"messages": ["This list may not be empty."]}, code="empty")
        return attrs


class ThreadsQuery(SubjectQuery, paging.PageQuery):
    pass


class MessagesQuery(ThreadsQuery):
    last = s.IntegerField(
        min_value=1, max_value=2**31 - 1, required=False, help_text="Only the newest so many."
    )


class ClearQuery(SubjectQuery):
    keep_learned = s.BooleanField(default=False, help_text="Leave the memories that came from it.")


class StateInput(SubjectQuery):
    state = fields.Metadata(help_text="Such as a goal, and the progress towards it.")


class CloseInput(SubjectQuery):
    outcome = fields.Text(limits.REFERENCE_CHARS, required=False, allow_blank=True)
    decisions = fields.Items(child=fields.Text(limits.REFERENCE_CHARS), required=False)
    open_questions = fields.Items(
        child=fields.Text(limits.REFERENCE_CHARS),
        required=False,
        help_text="The person's next thread gets these in its context.",
    )
    resolved = fields.Items(
        child=fields.Id(), required=False, help_text="The ids of earlier open questions."
    )


class ForkInput(SubjectQuery):
    to = fields.Text(help_text="The new thread's id.")
    position = fields.Whole(
        min_value=0, required=False, help_text="The last to take. Default: all."
    )


class HandoffInput(SubjectQuery):
    to = fields.Text(help_text="The new thread's id.")
    instructions = fields.Text(limits.MESSAGE_CHARS, required=False, help_text="A system message.")
    last_turns = fields.Whole(min_value=0, max_value=limits.BATCH_ITEMS, required=False)
    messages = fields.Items(limits.BATCH_ITEMS, child=fields.Id(), required=False)
    summary = fields.Flag(required=False, help_text="A summary of what is not taken.")
    state = fields.Flag(required=False)


class ThreadView(View):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        shapes.ThreadPath.read({"thread": kwargs["thread"]})


class Threads(View):
    @extend_schema(
        operation_id="list_threads",
        summary="List a subject's threads",
        parameters=[ThreadsQuery],
        responses=paging.page_of("ThreadPage", shapes.ThreadSerializer),
    )
    def get(self, request: Request) -> Response:
        """Needs `read`. Newest first."""
        query = self.query(ThreadsQuery)

        def render(page: list[Any]) -> Any:
            queries.record_read(self.actor, page)
            return shapes.ThreadSerializer(page, many=True).data

        found = queries.readable(self.actor, query["subject"]).select_related("parent")
        return Response(paging.paginate(request, found, query, render))


class Messages(ThreadView):
    @extend_schema(
        operation_id="append_messages",
        summary="Add messages to a thread",
        parameters=[idempotency.PARAMETER],
        request=AppendInput,
        responses={201: shapes.AppendedSerializer},
    )
    def post(self, request: Request, thread: str) -> Response:
        """Needs `write`. The thread's id is your own, and is separate for each subject.

        An entry with `type`, `tool_calls`, `tool_call_id` or a list as `content` is an item of a
        model's API. It is kept as it is, less any secrets.
        """
        asked = AppendInput.read(request.data)

        def write() -> dict[str, Any]:
            messages, reasons = append.append(self.actor, thread, **asked)
            added = {"messages": messages, "reasons": outcomes.explain(reasons)}
            return fields.shared(shapes.AppendedSerializer).to_representation(added)

        return Response(idempotency.once(request, self.actor, write), status=201)

    @extend_schema(
        operation_id="list_messages",
        summary="Read a thread",
        parameters=[MessagesQuery],
        responses=paging.page_of("MessagePage", shapes.MessageSerializer),
    )
    def get(self, request: Request, thread: str) -> Response:
        """Needs `read`. Oldest first."""
        self.actor.require(Permission.READ)
        query = self.query(MessagesQuery)
        found = queries.get_thread(self.actor, query["subject"], external_id=thread)
        messages = queries.read_messages(self.actor, found)
        if "last" in query:
            messages = messages.filter(id__in=messages.reverse().values("id")[: query["last"]])
        render = paging.serialized(shapes.MessageSerializer)
        return Response(paging.paginate(request, messages, query, render, order="position"))

    @extend_schema(
        operation_id="clear_thread",
        summary="Clear a thread",
        parameters=[ClearQuery, idempotency.PARAMETER],
        responses={200: DeletedSerializer},
    )
    def delete(self, request: Request, thread: str) -> Response:
        """Needs `write`. Its state and summary go, and memories with no other source."""
        self.actor.require(Permission.WRITE)
        query = self.query(ClearQuery)

        def clear() -> int:
            found = queries.get_thread(self.actor, query["subject"], external_id=thread)
            return forget.forget_threads(self.actor, thread_ids=[found.id], **query)

        return Response({"deleted": idempotency.once(request, self.actor, clear)})


class Pop(ThreadView):
    @extend_schema(
        operation_id="pop_message",
        summary="Remove a thread's last item",
        parameters=[idempotency.PARAMETER],
        request=SubjectQuery,
        responses=shapes.PoppedSerializer,
    )
    def post(self, request: Request, thread: str) -> Response:
        """Needs `read` and `write`. What was derived from it goes too.

        A repeat with the same `Idempotency-Key` removes nothing more, and has only its `id`.
        """
        popped = []

        def pop() -> dict[str, Any]:
            message, deleted = remove.pop(self.actor, thread, **SubjectQuery.read(request.data))
            popped.append(message)
            return {"id": message and str(message.id), "deleted": deleted}

        answer = idempotency.once(request, self.actor, pop)
        return Response(
            shapes.PoppedSerializer({"message": next(iter(popped), None), **answer}).data
        )


class State(ThreadView):
    @extend_schema(
        operation_id="get_state",
        summary="Read a thread's state and size",
        parameters=[SubjectQuery],
        responses=shapes.ThreadSerializer,
    )
    def get(self, request: Request, thread: str) -> Response:
        """Needs `read`."""
        self.actor.require(Permission.READ)
        found = queries.get_thread(
            self.actor, self.query(SubjectQuery)["subject"], external_id=thread
        )
        queries.read_messages(self.actor, found)
        headers = {"ETag": f'"{found.state_version}"'}
        return Response(shapes.ThreadSerializer(found).data, headers=headers)

    @extend_schema(
        operation_id="set_state",
        summary="Replace a thread's state",
        parameters=[
            OpenApiParameter("If-Match", location="header", required=True),
            idempotency.PARAMETER,
        ],
        request=StateInput,
        responses=shapes.StateSerializer,
    )
    def put(self, request: Request, thread: str) -> Response:
        """Needs `write`, and `If-Match: "VERSION"`. The first version to match is 0."""
        asked, version = StateInput.read(request.data), required_version(request)

        def replace() -> int:
            changed = change.set_state(self.actor, thread, expected_version=version, **asked)
            return changed.state_version

        # A record holds no content, so the state is shown from the request, as it was stored.
        reached = idempotency.once(request, self.actor, replace)
        shown = {"state": Minimiser().json(asked["state"]), "version": reached}
        return Response(shown, headers={"ETag": f'"{reached}"'})


class Close(ThreadView):
    @extend_schema(
        operation_id="close_thread",
        summary="Close a thread",
        parameters=[idempotency.PARAMETER],
        request=CloseInput,
        responses=BatchWrittenSerializer,
    )
    def post(self, request: Request, thread: str) -> Response:
        """Needs `write`. Each note goes through the gate, and has its outcome in order.

        With no notes, a job takes them from the summary. An incognito thread is deleted.
        """
        asked = CloseInput.read(request.data)

        def close() -> list[outcomes.Kept]:
            return [outcomes.keep(each) for each in change.close(self.actor, thread, **asked)]

        written = idempotency.once(request, self.actor, close)
        return Response({"results": outcomes.render(self.actor, written)})


class Forks(ThreadView):
    @extend_schema(
        operation_id="fork_thread",
        summary="Fork a thread",
        request=ForkInput,
        responses={201: shapes.ThreadSerializer},
    )
    def post(self, request: Request, thread: str) -> Response:
        """Needs `read` and `write`."""
        made = branch.fork(self.actor, thread, **ForkInput.read(request.data))
        return Response(shapes.ThreadSerializer(made).data, status=201)


class Handoffs(ThreadView):
    @extend_schema(
        operation_id="hand_off_thread",
        summary="Start a thread for a sub-agent",
        request=HandoffInput,
        responses={201: shapes.ThreadSerializer},
    )
    def post(self, request: Request, thread: str) -> Response:
        """Needs `read` and `write`. The new thread holds only what you choose."""
        made = branch.hand_off(self.actor, thread, **HandoffInput.read(request.data))
        return Response(shapes.ThreadSerializer(made).data, status=201)
