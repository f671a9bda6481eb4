import re
import uuid
from functools import partial
from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import fields, idempotency, outcomes, paging
from memoryconsole.api.base import View
from memoryconsole.api.serializers.memories import (
    BatchWrittenSerializer,
    DeletedSerializer,
    MemorySerializer,
    RevisionSerializer,
    WrittenSerializer,
)
from memoryconsole.api.serializers.writes import BatchInput, ControlsInput, EditInput, MemoryInput
from memoryconsole.gate.vocabulary import Kind, Outcome
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid, Problem
from memoryconsole.memories import controls, queries, visibility
from memoryconsole.memories.delete import forget
from memoryconsole.memories.models import Memory, Status
from memoryconsole.memories.write import correct, remember
from memoryconsole.memories.write.candidates import Candidate
from memoryconsole.tenants.models import Permission
from memoryconsole.threads import remove
from memoryconsole.threads.forget import forget_memories

IF_MATCH = OpenApiParameter(
    "If-Match",
    location=OpenApiParameter.HEADER,
    description='The version that you last saw, such as `"3"`. If it is stale: 412.',
)
HELD = OpenApiResponse(WrittenSerializer, "`proposed` or `quarantined`: held out of recall.")
REJECTED = {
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
    q = fields.Text(limits.NAME_CHARS, required=False, help_text="Words that the text must hold.")


class DeleteQuery(fields.Input):
    block = serializers.BooleanField(
        default=False, help_text="Do not learn this again. Needs `link`."
    )
    messages = serializers.BooleanField(
        default=False, help_text="Also delete the messages that it came from."
    )


class Memories(View):
    @extend_schema(
        operation_id="write_memory",
        summary="Write a memory",
        parameters=[idempotency.PARAMETER],
        request=MemoryInput,
        responses={
            201: OpenApiResponse(WrittenSerializer, "`stored`, `superseded` or `conflict`."),
            200: OpenApiResponse(WrittenSerializer, "`duplicate`: the new source was added."),
            202: HELD,
            **REJECTED,
        },
    )
    def post(self, request: Request) -> HttpResponseBase:
        """Needs `write`, and a subject or a scope. The answer says what the gate did, and why."""
        candidate = Candidate(**MemoryInput.read(request.data))
        result = idempotency.once(
            request, self.actor, lambda: outcomes.keep(remember.remember(self.actor, candidate))
        )
        return outcomes.answer(self.actor, result)

    @extend_schema(
        operation_id="list_memories",
        summary="List memories",
        parameters=[ListQuery],
        responses=paging.page_of("MemoryPage", MemorySerializer),
    )
    def get(self, request: Request) -> Response:
        """Needs `read`, and a subject or a scope. Newest first, in every status.

        This is for managing memory. Give a model only what recall returns.
        """
        query = self.query(ListQuery)
        memories = queries.find_memories(
            self.actor,
            subject=query.get("subject", ""),
            scope=query.get("scope", ""),
            statuses=[query["status"]] if "status" in query else [],
            kind=query.get("kind", ""),
            words=query.get("q", ""),
        )

        def render(page: list[Memory]) -> Any:
            queries.record_read(self.actor, page)
            return MemorySerializer(page, many=True).data

        return Response(paging.paginate(request, queries.in_full(memories), query, render))

    @extend_schema(
        operation_id="delete_memories",
        summary="Delete all memories of a subject or scope",
        parameters=[AddressQuery, idempotency.PARAMETER],
        responses={200: DeletedSerializer},
    )
    def delete(self, request: Request) -> Response:
        """Needs `write`. With a missing or unknown filter, nothing is deleted."""
        if not (address := self.query(AddressQuery)):
            raise Invalid("Name a subject or a scope.", field="subject")
        delete = partial(forget_memories, self.actor, **address)
        return Response({"deleted": idempotency.once(request, self.actor, delete)})


class Batch(View):
    @extend_schema(
        operation_id="write_memories",
        summary="Write many memories",
        parameters=[idempotency.PARAMETER],
        request=BatchInput,
        responses={
            200: OpenApiResponse(BatchWrittenSerializer, "An outcome for each item, in order."),
            207: OpenApiResponse(BatchWrittenSerializer, "At least one item was rejected."),
        },
    )
    def post(self, request: Request) -> Response:
        """Needs `write`. Items are written in order, and a bad one does not stop the others."""
        self.actor.require(Permission.WRITE)
        candidates, invalid = [], {}
        items = BatchInput.read(request.data)["items"]
        for position, item in enumerate(items):
            try:
                candidates.append(Candidate(**MemoryInput.read(item)))
            except ValidationError as error:
                invalid[position] = outcomes.invalid(error)

        def write() -> list[outcomes.Kept]:
            return [outcomes.keep(each) for each in remember.remember_many(self.actor, candidates)]

        written = iter(idempotency.once(request, self.actor, write))
        in_order = [invalid.get(position) or next(written) for position in range(len(items))]
        results = outcomes.render(self.actor, in_order)
        rejected = any(result["outcome"] == Outcome.REJECTED for result in results)
        return Response({"results": results}, status=207 if rejected else 200)


class OneMemory(View):
    @extend_schema(operation_id="get_memory", summary="Read a memory", responses=MemorySerializer)
    def get(self, request: Request, id: uuid.UUID) -> Response:
        """Needs `read`. The ETag is its version."""
        return shown(queries.get_memory(self.actor, id))

    @extend_schema(
        operation_id="correct_memory",
        summary="Correct a memory",
        parameters=[IF_MATCH, idempotency.PARAMETER],
        request=EditInput,
        responses={
            200: OpenApiResponse(WrittenSerializer, "The new version, or a `conflict` beside it."),
            202: HELD,
            **REJECTED,
        },
    )
    def patch(self, request: Request, id: uuid.UUID) -> HttpResponseBase:
        """Needs `write` and If-Match. An edit passes the gate like any write.

        If it is held, the live text stays. If its source is less trusted than the memory's, it is
        stored as a separate memory that conflicts with this one.
        """
        edit = correct.Edit(**EditInput.read(request.data))
        version = required_version(request)

        def write() -> outcomes.Kept:
            return outcomes.keep(correct.correct(self.actor, id, edit, expected_version=version))

        return outcomes.answer(
            self.actor, idempotency.once(request, self.actor, write), is_edit=True
        )

    @extend_schema(
        operation_id="delete_memory",
        summary="Delete a memory",
        parameters=[DeleteQuery, IF_MATCH, idempotency.PARAMETER],
        responses={204: OpenApiResponse(description="It is gone.")},
    )
    def delete(self, request: Request, id: uuid.UUID) -> Response:
        """Needs `write`. Its versions, its sources and all that was derived from it go too."""
        asked = self.query(DeleteQuery)
        delete = remove.forget_with_messages if asked["messages"] else forget.forget
        options = {"block": asked["block"], "expected_version": expected_version(request)}
        idempotency.once(request, self.actor, lambda: delete(self.actor, [id], **options))
        return Response(status=204)


class Revisions(View):
    @extend_schema(
        operation_id="list_revisions",
        summary="Read a memory's history",
        parameters=[paging.PageQuery],
        responses=paging.page_of("RevisionPage", RevisionSerializer),
    )
    def get(self, request: Request, id: uuid.UUID) -> Response:
        """Needs `read`. Oldest first."""
        query = self.query(paging.PageQuery)
        revisions = queries.history(queries.get_memory(self.actor, id))
        render = paging.serialized(RevisionSerializer)
        return Response(paging.paginate(request, revisions, query, render, order="number"))


class Controls(View):
    @extend_schema(
        operation_id="control_memory",
        summary="Pause a memory or change its expiry",
        request=ControlsInput,
        responses=MemorySerializer,
    )
    def patch(self, request: Request, id: uuid.UUID) -> Response:
        """Needs `read`, `write` and `link`, because these are the person's choices."""
        if not (changes := ControlsInput.read(request.data)):
            raise Invalid("Give paused, expires_at or both.", field="body")
        self.actor.require(Permission.READ)
        if "paused" in changes:
            controls.set_paused(self.actor, [id], paused=changes["paused"])
        if "expires_at" in changes:
            controls.set_expiry(self.actor, id, changes["expires_at"])
        return shown(queries.one(queries.in_full(visibility.within_reach(self.actor)), id))
