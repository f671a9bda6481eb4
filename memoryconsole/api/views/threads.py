"""A thread's items, state and end."""

from functools import partial
from typing import Any

from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import fields, outcomes, paging
from memoryconsole.api.base import View
from memoryconsole.api.fields import SubjectQuery
from memoryconsole.api.schema import operation
from memoryconsole.api.serializers import threads as shapes
from memoryconsole.api.serializers.memories import BatchWrittenSerializer, DeletedSerializer
from memoryconsole.api.views.memories import required_version
from memoryconsole.gate.minimise import Minimiser
from memoryconsole.lib import limits
from memoryconsole.tenants.models import Permission
from memoryconsole.threads import append, branch, change, forget, queries, remove

IF_MATCH = OpenApiParameter("If-Match", location=OpenApiParameter.HEADER, required=True)
LONGEST_LIFETIME = 100 * 365 * 24 * 60 * 60


class ThreadSettings(SubjectQuery):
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


class AppendInput(ThreadSettings):
    messages = fields.Items(limits.BATCH_ITEMS, child=shapes.MessageInput())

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
    block = s.BooleanField(default=False, help_text="Do not learn them again. Needs `link`.")
    spare = fields.Spared()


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


def append_once(view: View, thread: str, **asked: Any) -> dict[str, Any]:
    """Append, unless the request is a repeat. Return the messages' ids and what was removed."""

    def write() -> dict[str, Any]:
        messages, reasons = append.append(view.actor, thread, **asked)
        added = {"messages": messages, "reasons": outcomes.explain(reasons)}
        return fields.shared(shapes.AppendedSerializer).to_representation(added)

    return view.once(write)


class Threads(View):
    person_methods = ("GET",)

    @operation("list_threads", ThreadsQuery, paging.page_of(shapes.ThreadSerializer))
    def get(self, request: Request) -> Response:
        """List a subject's threads. Needs `read`. Newest first."""
        query = self.query(ThreadsQuery)
        found = queries.readable(self.actor, query["subject"]).select_related("parent")
        return paging.paginate(self, found, query, shapes.ThreadSerializer, queries.record_read)


class Messages(View):
    person_methods = ("GET", "DELETE")

    @operation("append_messages", AppendInput, {201: shapes.AppendedSerializer}, idempotent=True)
    def post(self, request: Request, thread: str) -> Response:
        """Add messages to a thread.

        Needs `write`. The thread's id is your own, and is separate for each subject.

        An entry with `type`, `parts`, `tool_calls`, `tool_call_id` or a list as `content` is an
        item of a model's API. It is kept as it is, less any secrets.
        """
        return Response(append_once(self, thread, **AppendInput.read(request.data)), status=201)

    @operation("list_messages", MessagesQuery, paging.page_of(shapes.MessageSerializer))
    def get(self, request: Request, thread: str) -> Response:
        """Read a thread. Needs `read`. Oldest first."""
        self.actor.require(Permission.READ)
        query = self.query(MessagesQuery)
        found = queries.get_thread(self.actor, query["subject"], external_id=thread)
        messages = queries.read_messages(self.actor, found)
        if "last" in query:
            messages = messages.filter(id__in=messages.reverse().values("id")[: query["last"]])
        return paging.paginate(
            self,
            messages,
            query,
            shapes.MessageSerializer,
            queries.as_given,
            order="position",
            fit=queries.load_files,
        )

    @operation("clear_thread", ClearQuery, {200: DeletedSerializer}, idempotent=True)
    def delete(self, request: Request, thread: str) -> Response:
        """Clear a thread.

        Needs `write`. Its state and summary go, and memories with no other source.
        """
        self.actor.require(Permission.WRITE)
        query = self.query(ClearQuery)
        spare = query.pop("spare")

        def clear() -> int:
            found = queries.get_thread(self.actor, query["subject"], external_id=thread)
            also = None
            if spare:
                self.actor.require_person()
                also = forget.preview(self.actor, found)[1].without(spare)
            return forget.forget_threads(self.actor, thread_ids=[found.id], also=also, **query)

        return Response({"deleted": self.once(clear)})


class Pop(View):
    @operation("pop_message", SubjectQuery, shapes.PoppedSerializer, idempotent=True)
    def post(self, request: Request, thread: str) -> Response:
        """Remove a thread's last item. Needs `read` and `write`. What was derived from it goes too.

        A repeat with the same `Idempotency-Key` removes nothing more, and has only its `id`.
        """
        message = None

        def pop() -> dict[str, Any]:
            nonlocal message
            message, deleted = remove.pop(self.actor, thread, **SubjectQuery.read(request.data))
            queries.as_given(self.actor, [message] if message else [])
            return {"id": message and str(message.id), "deleted": deleted}

        answer = self.once(pop)
        return self.show(shapes.PoppedSerializer, answer | {"message": message})


class State(View):
    @operation("get_state", SubjectQuery, shapes.ThreadSerializer)
    def get(self, request: Request, thread: str) -> Response:
        """Read a thread's state and size. Needs `read`."""
        self.actor.require(Permission.READ)
        subject = self.query(SubjectQuery)["subject"]
        found = queries.get_thread(self.actor, subject, external_id=thread)
        queries.read_messages(self.actor, found)
        headers = {"ETag": f'"{found.state_version}"'}
        return Response(shapes.ThreadSerializer(found).data, headers=headers)

    @operation("set_state", StateInput, shapes.StateSerializer, IF_MATCH, idempotent=True)
    def put(self, request: Request, thread: str) -> Response:
        """Replace a thread's state.

        Needs `write`, and `If-Match: "VERSION"`. The first version to match is 0.
        """
        asked, version = StateInput.read(request.data), required_version(request)
        replace = partial(change.set_state, self.actor, thread, expected_version=version, **asked)
        reached = self.once(lambda: replace().state_version)
        # A record holds no content, so the state is shown from the request, as it was stored.
        shown = {"state": Minimiser().json(asked["state"]), "version": reached}
        return Response(shown, headers={"ETag": f'"{reached}"'})


class Close(View):
    @operation("close_thread", CloseInput, BatchWrittenSerializer, idempotent=True)
    def post(self, request: Request, thread: str) -> Response:
        """Close a thread.

        Needs `write`. Each note goes through the gate, and has its outcome in order.

        With no notes, a job takes them from the summary. An incognito thread is deleted.
        """
        close = partial(change.close, self.actor, thread, **CloseInput.read(request.data))
        written = self.once(lambda: [outcomes.keep(each) for each in close()])
        return Response({"results": outcomes.render(self.actor, written)})


class Forks(View):
    @operation("fork_thread", ForkInput, {201: shapes.ThreadSerializer})
    def post(self, request: Request, thread: str) -> Response:
        """Fork a thread. Needs `read` and `write`."""
        made = branch.fork(self.actor, thread, **ForkInput.read(request.data))
        return self.show(shapes.ThreadSerializer, made, status=201)


class Handoffs(View):
    @operation("hand_off_thread", HandoffInput, {201: shapes.ThreadSerializer})
    def post(self, request: Request, thread: str) -> Response:
        """Start a thread for a sub-agent.

        Needs `read` and `write`. The new thread holds only what you choose.
        """
        made = branch.hand_off(self.actor, thread, **HandoffInput.read(request.data))
        return self.show(shapes.ThreadSerializer, made, status=201)
