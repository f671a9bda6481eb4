import re
import uuid
from functools import partial
from typing import Any, TypeVar

from django.http import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import fields, outcomes, paging
from memoryconsole.api.base import View
from memoryconsole.api.schema import operation
from memoryconsole.api.serializers.memories import (
    BatchWrittenSerializer,
    BriefMemorySerializer,
    DeletedSerializer,
    MemorySerializer,
    RevisionSerializer,
    WrittenSerializer,
)
from memoryconsole.api.serializers.writes import BatchInput, ControlsInput, EditInput, MemoryInput
from memoryconsole.gate.vocabulary import Kind, Outcome
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid, Problem, one
from memoryconsole.memories import controls, guard, queries, sayings, visibility
from memoryconsole.memories.delete import forget
from memoryconsole.memories.models import Memory, Status
from memoryconsole.memories.write import correct, remember
from memoryconsole.memories.write.candidates import Candidate
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission
from memoryconsole.text.themes import Theme
from memoryconsole.threads import remove
from memoryconsole.threads.forget import forget_memories

Answer = TypeVar("Answer", bound=HttpResponseBase)

IF_MATCH = OpenApiParameter(
    "If-Match",
    location=OpenApiParameter.HEADER,
    description='The version that you last saw, such as `"3"`. If it is stale: 412.',
)
NOT_STORED = {
    202: OpenApiResponse(WrittenSerializer, "`proposed` or `quarantined`: held out of recall."),
    (422, "application/problem+json"): OpenApiResponse(WrittenSerializer, "`rejected`."),
}


class VersionRequired(Problem):
    status = 428
    code = "version_required"


def expected_version(request: Request) -> int | None:
    if (header := request.headers.get("If-Match")) is None:
        return None
    # A proxy that compresses the answer weakens its ETag.
    if match := re.fullmatch(r'(?:W/)?"?([0-9]{1,9})"?', header.strip()):
        return int(match[1])
    raise Invalid('Give one version, such as "3".', field="If-Match")


def required_version(request: Request) -> int:
    if (version := expected_version(request)) is None:
        raise VersionRequired('Send the version that you saw, such as "3".', field="If-Match")
    return version


def shown(memory: Memory) -> Response:
    return Response(MemorySerializer(memory).data, headers={"ETag": f'"{memory.version}"'})


class AddressQuery(fields.Input):
    subject = fields.subject_field()
    scope = fields.Text(required=False, help_text="With a subject it narrows; alone it is shared.")


class ListQuery(AddressQuery, paging.PageQuery):
    status = fields.Choice(Status.values, required=False, help_text="Default: all.")
    kind = fields.Choice(Kind.values, required=False)
    topic = fields.Choice(Theme.values, required=False)
    agent = fields.Text(required=False, help_text="Only what this agent wrote.")
    q = fields.Text(limits.NAME_CHARS, required=False, help_text="Words that the text must hold.")


class DeleteQuery(fields.Input):
    block = serializers.BooleanField(
        default=False, help_text="Do not learn this again. Needs `link`."
    )
    messages = serializers.BooleanField(
        default=False, help_text="Also delete the messages that it came from."
    )
    spare = fields.Spared()


class SentenceSerializer(serializers.Serializer[Any]):
    message = serializers.UUIDField(source="message.id")
    role = serializers.CharField(source="message.role")
    text = serializers.CharField()


class SayingsSerializer(serializers.Serializer[Any]):
    same = BriefMemorySerializer(many=True, help_text="These share the memory's fate.")
    alike = BriefMemorySerializer(many=True, help_text="These are paused for the person.")
    sentences = SentenceSerializer(many=True, source="withheld", help_text="These are withheld.")


def shown_sayings(actor: Actor, also: sayings.Sayings) -> dict[str, Any]:
    # Another agent's private memory is reached too, but is not this key's to read.
    visible = queries.in_full(visibility.visible_to(actor)).order_by("created_at")
    same, alike = ([*visible.filter(id__in=[m.id for m in e])] for e in (also.same, also.alike))
    queries.record_read(actor, [*same, *alike])
    return {"same": same, "alike": alike, "withheld": also.withheld}


def reporting(response: Answer, counts: dict[str, int]) -> Answer:
    """Say in a header what else the change reached."""
    if counts:
        response["Memory-Also"] = ", ".join(f"{name}={count}" for name, count in counts.items())
    return response


class Memories(View):
    person_methods = ("GET",)

    @operation(
        "write_memory",
        MemoryInput,
        {
            201: OpenApiResponse(WrittenSerializer, "`stored`, `superseded` or `conflict`."),
            200: OpenApiResponse(WrittenSerializer, "`duplicate`: the new source was added."),
            **NOT_STORED,
        },
        idempotent=True,
    )
    def post(self, request: Request) -> HttpResponseBase:
        """Write a memory.

        Needs `write`, and a subject or a scope. The answer says what the gate did, and why.
        """
        candidate = Candidate(**MemoryInput.read(request.data))
        result = self.once(lambda: outcomes.keep(remember.remember(self.actor, candidate)))
        return outcomes.answer(self.actor, result)

    @operation("list_memories", ListQuery, paging.page_of(MemorySerializer))
    def get(self, request: Request) -> Response:
        """List memories. Needs `read`, and a subject or a scope. Newest first, in every status.

        This is for managing memory. Give a model only what recall returns.
        """
        query = self.query(ListQuery)
        memories = queries.find_memories(
            self.actor,
            subject=query.get("subject", ""),
            scope=query.get("scope", ""),
            statuses=[query["status"]] if "status" in query else [],
            kind=query.get("kind", ""),
            agent=query.get("agent", ""),
            words=query.get("q", ""),
        )
        memories = memories.filter(theme=query["topic"]) if "topic" in query else memories
        return paging.paginate(self, queries.bare(memories), query, MemorySerializer, queries.read)

    @operation("delete_memories", AddressQuery, {200: DeletedSerializer}, idempotent=True)
    def delete(self, request: Request) -> Response:
        """Delete all memories of a subject or scope.

        Needs `write`. With a missing or unknown filter, nothing is deleted.
        """
        if not (address := self.query(AddressQuery)):
            raise Invalid("Name a subject or a scope.", field="subject")
        return Response({"deleted": self.once(lambda: forget_memories(self.actor, **address))})


class Batch(View):
    @operation(
        "write_memories",
        BatchInput,
        {
            200: OpenApiResponse(BatchWrittenSerializer, "An outcome for each item, in order."),
            207: OpenApiResponse(BatchWrittenSerializer, "At least one item was rejected."),
        },
        idempotent=True,
    )
    def post(self, request: Request) -> Response:
        """Write many memories.

        Needs `write`. Items are written in order, and a bad one does not stop the others.
        """
        self.actor.require(Permission.WRITE)
        candidates, invalid = [], {}
        items = BatchInput.read(request.data)["items"]
        for position, item in enumerate(items):
            try:
                candidates.append(Candidate(**MemoryInput.read(item)))
            except ValidationError as error:
                invalid[position] = outcomes.invalid(error)
        write = partial(remember.remember_many, self.actor, candidates)
        written = iter(self.once(lambda: [outcomes.keep(each) for each in write()]))
        in_order = [invalid.get(position) or next(written) for position in range(len(items))]
        results = outcomes.render(self.actor, in_order)
        rejected = any(result["outcome"] == Outcome.REJECTED for result in results)
        return Response({"results": results}, status=207 if rejected else 200)


class OneMemory(View):
    person_methods = ("GET", "PATCH", "DELETE")

    @operation("get_memory", None, MemorySerializer)
    def get(self, request: Request, id: uuid.UUID) -> Response:
        """Read a memory. Needs `read`. The ETag is its version."""
        return shown(queries.get_memory(self.actor, id))

    @operation(
        "correct_memory",
        EditInput,
        {
            200: OpenApiResponse(WrittenSerializer, "The new version, or a `conflict` beside it."),
            **NOT_STORED,
        },
        IF_MATCH,
        idempotent=True,
    )
    def patch(self, request: Request, id: uuid.UUID) -> HttpResponseBase:
        """Correct a memory. Needs `write` and If-Match. An edit passes the gate like any write.

        If it is held, the live text stays. If its source is less trusted than the memory's, it is
        stored as a separate memory that conflicts with this one.

        With `Memory-Person` it is the person's own correction, which no agent can change back.
        """
        asked = EditInput.read(request.data)
        if self.actor.person and (others := asked.keys() - {"content", "metadata", "spare"}):
            raise Invalid("Leave this out: the person is the source.", field=min(others))
        edit = correct.Edit(**asked)
        version = required_version(request)
        also: dict[str, int] = {}

        def write() -> outcomes.Kept:
            written = correct.correct(self.actor, id, edit, expected_version=version)
            also.update(written.also)
            return outcomes.keep(written)

        return reporting(outcomes.answer(self.actor, self.once(write), is_edit=True), also)

    @operation(
        "delete_memory",
        DeleteQuery,
        {
            202: OpenApiResponse(description="A model's key that asks first: the person decides."),
            204: OpenApiResponse(description="It is gone. `Memory-Also` counts what else went."),
        },
        IF_MATCH,
        idempotent=True,
    )
    def delete(self, request: Request, id: uuid.UUID) -> Response:
        """Delete a memory.

        Needs `write`. Its versions, its sources, all that was derived from it and what says the
        same go too.
        """
        asked = self.query(DeleteQuery)
        delete = remove.forget_with_messages if asked["messages"] else forget.forget
        options = {"block": asked["block"], "expected_version": expected_version(request)}
        counts: dict[str, int] = {}

        def act() -> int:
            also = sayings.lock(self.actor, [id], asked["spare"])
            counts.update(also.counts)
            return delete(self.actor, [id], also=also, **options)

        self.once(act)
        if guard.must_ask(self.actor):
            return Response(status=202)
        return reporting(Response(status=204), counts)


class Sayings(View):
    person_methods = ("GET",)

    @operation("list_sayings", None, SayingsSerializer)
    def get(self, request: Request, id: uuid.UUID) -> Response:
        """List what else says the same, and would be reached by a correction, pause or deletion.

        Needs `read` and `link`, because it is for showing to the person.
        """
        self.actor.require_person()
        also = sayings.find(self.actor, [queries.get_memory(self.actor, id)])
        return self.show(SayingsSerializer, shown_sayings(self.actor, also))


class Revisions(View):
    person_methods = ("GET",)

    @operation("list_revisions", paging.PageQuery, paging.page_of(RevisionSerializer))
    def get(self, request: Request, id: uuid.UUID) -> Response:
        """Read a memory's history. Needs `read`. Oldest first."""
        query = self.query(paging.PageQuery)
        revisions = queries.history(self.actor, queries.get_memory(self.actor, id))
        return paging.paginate(self, revisions, query, RevisionSerializer, order="number")


class Controls(View):
    person_methods = ("PATCH",)

    @operation("control_memory", ControlsInput, MemorySerializer)
    def patch(self, request: Request, id: uuid.UUID) -> Response:
        """Pause or pin a memory, or change its expiry.

        Needs `read`, `write` and `link`, because these are the person's choices.
        """
        changes, counts = ControlsInput.read(request.data), {}
        spare = changes.pop("spare")
        if not changes:
            raise Invalid("Give paused, pinned or expires_at.", field="body")
        self.actor.require(Permission.READ)
        if changes.get("paused"):
            self.actor.require_person()
            counts = (also := sayings.lock(self.actor, [id], spare)).counts
            controls.set_paused(self.actor, [id], paused=True, also=also)
        elif "paused" in changes:
            controls.set_paused(self.actor, [id], paused=False)
        if "expires_at" in changes:
            controls.set_expiry(self.actor, id, changes["expires_at"])
        if "pinned" in changes:
            controls.set_pinned(self.actor, [id], pinned=changes["pinned"])
        memory = one(queries.in_full(visibility.within_reach(self.actor)), id=id)
        return reporting(shown(memory), counts)
