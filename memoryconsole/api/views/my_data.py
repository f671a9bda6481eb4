"""The person's own assistants, and their rights: a copy, a request and their erasure."""

import uuid
from typing import Any

from django.core.validators import validate_email
from django.urls import reverse
from rest_framework import serializers as s
from rest_framework.request import Request as HttpRequest
from rest_framework.response import Response

from memoryconsole.api import fields, paging
from memoryconsole.api.base import PersonView, absolute
from memoryconsole.api.schema import operation
from memoryconsole.api.views.erasures import PreviewSerializer
from memoryconsole.api.views.exports import ExportSerializer
from memoryconsole.api.views.requests import RequestSerializer
from memoryconsole.api.views.subjects import LONGEST_EMAIL
from memoryconsole.lib import limits
from memoryconsole.privacy import erasure, exports, remedies, requests
from memoryconsole.privacy.models import Erasure, Request
from memoryconsole.tenants import personal_keys, subjects


class AssistantInput(fields.Input):
    name = fields.Text(100, source="label", help_text="What the person calls it.")
    asks_person = fields.Flag(default=False, help_text="Ask before anything that it saves is used.")


class AssistantSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    name = s.CharField(source="label")
    asks_person = s.BooleanField()
    created_at = s.DateTimeField()
    last_used_at = s.DateTimeField(allow_null=True)


class ConnectionSerializer(s.Serializer[Any]):
    assistant = AssistantSerializer()
    url = s.URLField(help_text="Of the MCP server.")
    key = s.CharField(help_text="Show it to the person. It cannot be read again.")


class Assistants(PersonView):
    @operation("list_assistants", paging.PageQuery, paging.page_of(AssistantSerializer))
    def get(self, request: HttpRequest) -> Response:
        """List the person's own assistants. Newest first."""
        found, query = personal_keys.of(self.person), self.query(paging.PageQuery)
        subjects.record_read(self.actor, [self.person])
        return paging.paginate(self, found, query, AssistantSerializer)

    @operation("connect_assistant", AssistantInput, {201: ConnectionSerializer})
    def post(self, request: HttpRequest) -> Response:
        """Make a key for an assistant of the person's own. The tenant must allow these."""
        key, token = personal_keys.create(self.actor, **AssistantInput.read(request.data))
        made = {"assistant": key, "url": absolute(request, reverse("mcp")), "key": token}
        return self.show(ConnectionSerializer, made, status=201)


class OneAssistant(PersonView):
    @operation("disconnect_assistant", None, {204: None}, idempotent=True)
    def delete(self, request: HttpRequest, id: uuid.UUID) -> Response:
        """Disconnect an assistant. What it remembered stays."""
        self.once(lambda: personal_keys.revoke(self.actor, id))
        return Response(status=204)


class Copy(PersonView):
    @operation("copy_own_data", None, {202: ExportSerializer}, idempotent=True)
    def post(self, request: HttpRequest) -> Response:
        """Start a copy of the person's data.

        It is entered as their access request. Follow it at `/exports/{id}`, with the same header.
        """
        id = uuid.UUID(self.once(lambda: str(remedies.copy_for_me(self.actor).id)))
        return self.show(ExportSerializer, exports.get_export(self.actor, id), status=202)


class Contact(fields.Input):
    email = fields.Text(
        LONGEST_EMAIL, default="", validators=[validate_email], help_text="Where notices go."
    )


class OwnRequestInput(Contact):
    right = fields.Choice(Request.Right.values)
    details = fields.Text(limits.CONTENT_CHARS, default="", help_text="What they wrote.")


class OwnRequests(PersonView):
    @operation("list_own_requests", paging.PageQuery, paging.page_of(RequestSerializer))
    def get(self, request: HttpRequest) -> Response:
        """List the person's privacy requests. Newest first."""
        found, query = requests.own(self.actor), self.query(paging.PageQuery)
        return paging.paginate(self, found, query, RequestSerializer, requests.record_read)

    @operation("make_own_request", OwnRequestInput, {201: RequestSerializer}, idempotent=True)
    def post(self, request: HttpRequest) -> Response:
        """Send a request to the privacy desk. It counts as made while signed in."""
        asked = OwnRequestInput.read(request.data)
        id = self.once(lambda: str(requests.take_in(self.actor, **asked).id))
        return self.show(RequestSerializer, Request.objects.get(id=id), status=201)


class OwnErasureInput(Contact):
    objected = fields.Flag(default=False, help_text="Never remember them again.")
    forgo_copy = fields.Flag(default=False, help_text="Do not wait for a copy that they asked for.")


class OwnErasure(PersonView):
    @operation("preview_own_erasure", None, PreviewSerializer)
    def get(self, request: HttpRequest) -> Response:
        """Count what the person's erasure would take. Nothing is changed."""
        draft = Erasure(type=Erasure.Type.SUBJECT, subject_id=self.person.id)
        return self.show(PreviewSerializer, erasure.preview(self.actor, draft))

    @operation("erase_own_data", OwnErasureInput, {202: RequestSerializer})
    def post(self, request: HttpRequest) -> Response:
        """Erase the person. This cannot be undone. Send them to `status_url` for the receipt."""
        case = remedies.erase_me(self.actor, **OwnErasureInput.read(request.data))
        return self.show(RequestSerializer, case, status=202)
