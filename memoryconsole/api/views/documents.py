import json
from datetime import timedelta
from functools import partial
from typing import Any

from django.db.models import Q
from django.http import HttpResponseBase
from drf_spectacular.utils import OpenApiResponse, inline_serializer
from rest_framework import serializers as s
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import fields, outcomes, paging
from memoryconsole.api.base import View
from memoryconsole.api.schema import operation
from memoryconsole.api.serializers.memories import DeletedSerializer, TrustField, WrittenSerializer
from memoryconsole.api.serializers.writes import SourceInput
from memoryconsole.api.views.memories import IF_MATCH, NOT_STORED, AddressQuery, expected_version
from memoryconsole.lib import limits
from memoryconsole.memories import documents
from memoryconsole.memories.write import remember
from memoryconsole.memories.write.candidates import Candidate
from memoryconsole.recall import log

CENTURY = timedelta(days=36_500)


def path_field(**options: Any) -> fields.Text:
    return fields.Text(limits.PATH_CHARS, **options)


class DocumentQuery(AddressQuery):
    path = path_field(help_text="Any text, compared exactly. Each scope has its own paths.")


class DocumentsQuery(AddressQuery, paging.PageQuery):
    path = path_field(required=False, help_text="Only the one at this path.")
    prefix = path_field(required=False, help_text="Only those whose path starts with this.")


class DocumentInput(DocumentQuery):
    content = fields.Text(limits.DOCUMENT_CHARS, required=False, allow_blank=True)
    value = fields.Metadata(
        4 * limits.DOCUMENT_CHARS,
        limits.ITEM_DEPTH,
        required=False,
        help_text="In place of `content`: an object, which comes back as JSON text.",
    )
    source = SourceInput()  # type: ignore[assignment]
    metadata = fields.Metadata(required=False)
    thread = fields.Text(required=False, help_text="The conversation that it came from.")
    lifetime = s.FloatField(
        min_value=0.001,
        max_value=CENTURY.total_seconds(),
        required=False,
        help_text="Seconds from each write or renewal until it expires.",
    )
    searchable = fields.Flag(required=False, help_text="If false, recall never returns it.")

    def validate_lifetime(self, seconds: float) -> timedelta:
        return timedelta(seconds=seconds)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("content" in attrs) == ("value" in attrs):
            raise ValidationError({"content": ["Give either content or value."]})
        if "value" in attrs:
            attrs["content"] = json.dumps(attrs.pop("value"), ensure_ascii=False)
            attrs["is_json"] = True
        return attrs


class RenewalInput(AddressQuery):
    paths = fields.Items(limits.PAGE_ITEMS, child=path_field())


class DocumentSerializer(fields.Output):
    id = s.UUIDField()
    version = s.IntegerField()
    path = s.CharField()
    content = s.CharField()
    is_json = s.BooleanField()
    metadata = fields.Metadata(source="revision.metadata")
    trust = TrustField()
    searchable = s.BooleanField()
    lifetime = s.FloatField(allow_null=True)
    expires_at = s.DateTimeField(allow_null=True)
    created_at = s.DateTimeField()
    updated_at = s.DateTimeField()


class Documents(View):
    @operation(
        "write_document",
        DocumentInput,
        {
            201: OpenApiResponse(
                WrittenSerializer, "`stored`: a new document, or its next version."
            ),
            200: OpenApiResponse(WrittenSerializer, "`duplicate`: it already said that."),
            **NOT_STORED,
        },
        IF_MATCH,
        idempotent=True,
    )
    def post(self, request: Request) -> HttpResponseBase:
        """Write a document.

        Needs `write`. With `If-Match: "0"`, there must be none at that path yet.
        """
        asked = DocumentInput.read(request.data)
        candidate = Candidate(**asked, expected_version=expected_version(request))
        result = self.once(lambda: outcomes.keep(remember.remember(self.actor, candidate)))
        return outcomes.answer(self.actor, result)

    @operation("list_documents", DocumentsQuery, paging.page_of(DocumentSerializer))
    def get(self, request: Request) -> Response:
        """Read documents. Needs `read`. Those in use in exactly that scope, by path."""
        query = self.query(DocumentsQuery)
        found = documents.in_use(
            self.actor, subject=query.get("subject", ""), scope=query.get("scope", "")
        ).filter(path__startswith=query.get("prefix", ""))
        found = found.filter(path=query["path"]) if "path" in query else found
        return paging.paginate(self, found, query, DocumentSerializer, log.record_use, order="path")

    @operation("delete_document", DocumentQuery, {200: DeletedSerializer}, idempotent=True)
    def delete(self, request: Request) -> Response:
        """Delete a document.

        Needs `write`. Its versions go too. If there is none at that path, the count is 0.
        """
        address = self.query(DocumentQuery)
        delete = partial(documents.delete, self.actor, Q(path=address.pop("path")), **address)
        return Response({"deleted": self.once(delete)})


class Renewals(View):
    @operation(
        "renew_documents", RenewalInput, inline_serializer("Renewed", {"renewed": s.IntegerField()})
    )
    def post(self, request: Request) -> Response:
        """Start documents' lifetimes again.

        Needs `read`. Only those that are in use and were given a `lifetime` change.
        """
        return Response({"renewed": documents.renew(self.actor, **RenewalInput.read(request.data))})
