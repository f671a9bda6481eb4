from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import fields, paging
from memoryconsole.api.base import View
from memoryconsole.api.schema import operation
from memoryconsole.audit import export, trail
from memoryconsole.audit.models import Action
from memoryconsole.tenants.actors import ActorType

FILES = {(200, "application/jsonl"): OpenApiTypes.BINARY, (200, "text/csv"): OpenApiTypes.BINARY}


class AuditSearch(fields.Input):
    action = fields.Choice(
        [*trail.families(), *Action.values],
        required=False,
        help_text="One action, or the part before the dot for all of that family.",
    )
    outcome = fields.Text(required=False)
    actor_type = fields.Choice(ActorType.values, required=False)
    actor_id = fields.Id(required=False, help_text="A key, a member or a person.")
    subject = fields.subject_field()
    subject_id = fields.Id(required=False, help_text="The internal id, which outlasts an erasure.")
    object_id = fields.Id(required=False, help_text="One of the event's `object_ids`.")
    since = fields.Moment(required=False, help_text="At or after this time.")
    until = fields.Moment(required=False, help_text="Before this time.")


class AuditQuery(AuditSearch, paging.PageQuery):
    pass


class AuditExportQuery(AuditSearch):
    format = fields.Choice(list(export.TYPES), default="jsonl")


class EventSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    created_at = s.DateTimeField()
    action = s.CharField()
    outcome = s.CharField()
    reasons = s.ListField(child=s.CharField())
    actor_type = s.CharField()
    actor_id = s.UUIDField(allow_null=True)
    subject_id = s.UUIDField(allow_null=True, help_text="The internal id, not yours.")
    object_ids = s.ListField(child=s.UUIDField())


def _search(query: dict[str, Any]) -> trail.Search:
    names = fields.shared(AuditSearch).fields
    return trail.Search(**{name: value for name, value in query.items() if name in names})


class Events(View):
    @operation("list_events", AuditQuery, paging.page_of(EventSerializer), tag="tenant")
    def get(self, request: Request) -> Response:
        """Search the audit trail.

        Needs `privacy`. Every change and read, newest first, as ids only.
        """
        query = self.query(AuditQuery)
        events = trail.read(self.actor, _search(query))
        return paging.paginate(self, events, query, EventSerializer)


class Export(View):
    @operation("export_events", AuditExportQuery, FILES, tag="tenant")
    def get(self, request: Request) -> StreamingHttpResponse:
        """Export the audit trail.

        Needs `privacy`. All that the search finds, oldest first, in one streamed file.
        """
        query = self.query(AuditExportQuery)
        return export.download(self.actor, _search(query), query["format"])
