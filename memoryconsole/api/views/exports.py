import uuid
from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import fields, problems
from memoryconsole.api.base import View, absolute
from memoryconsole.api.schema import operation
from memoryconsole.lib.errors import NotFound, WrongState
from memoryconsole.privacy import addresses, exports, revocation
from memoryconsole.privacy.models import Export
from memoryconsole.tenants import subjects


class ExportInput(fields.Input):
    subject = fields.subject_field(default="")


class ExportSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    state = s.ChoiceField(Export.State.values)
    size = s.IntegerField(help_text="Of the ZIP, in bytes.")
    mentions_waiting = s.IntegerField(
        help_text="Others' text about them that an officer has yet to redact. It is not in the ZIP."
    )
    created_at = s.DateTimeField()
    expires_at = s.DateTimeField(allow_null=True)


class ShareSerializer(s.Serializer[Any]):
    url = s.URLField()
    code = s.CharField(help_text="Send it by another way than the link.")
    expires_at = s.DateTimeField()


class Exports(View):
    @operation("start_export", ExportInput, {202: ExportSerializer}, idempotent=True)
    def post(self, request: Request) -> Response:
        """Export all of a subject's data.

        Needs `privacy`. A job builds the ZIP, which is then kept for seven days.
        """

        def start() -> str:
            named = subjects.named_subject(self.actor, ExportInput.read(request.data)["subject"])
            return str(exports.start(self.actor, exports.subject_named(self.actor, named)).id)

        started = exports.get_export(self.actor, uuid.UUID(self.once(start)))
        return self.show(ExportSerializer, started, status=202)


class OneExport(View):
    person_methods = ("GET",)

    @operation("get_export", None, ExportSerializer)
    def get(self, request: Request, id: uuid.UUID) -> Response:
        """Follow an export.

        Needs `privacy`. If something in it is deleted or corrected, it is built again.
        """
        return self.show(ExportSerializer, exports.get_export(self.actor, id))


class Handover(View):
    def handle_exception(self, exc: Exception) -> Any:
        # No rollback: finding that the ZIP is out of date has dropped it, or started a new build.
        if isinstance(exc, NotFound | WrongState):
            return problems.handle(exc)
        return super().handle_exception(exc)


class Download(Handover):
    person_methods = ("GET",)

    @operation("download_export", None, {(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, id: uuid.UUID) -> StreamingHttpResponse:
        """Download an export. Needs `privacy`. 409 while it is being built."""
        return exports.download(self.actor, id)


class Shares(Handover):
    @operation("share_export", None, {201: ShareSerializer})
    def post(self, request: Request, id: uuid.UUID) -> Response:
        """Make a link and a code for an export.

        Needs `privacy`. It replaces any earlier code. Five wrong codes lock the link.
        """
        code, export = exports.share(self.actor, id), exports.get_export(self.actor, id)
        made = {"url": absolute(request, addresses.path(export)), "expires_at": export.expires_at}
        return self.show(ShareSerializer, made | {"code": code}, status=201)

    @operation("revoke_export_share", None, {204: None})
    def delete(self, request: Request, id: uuid.UUID) -> Response:
        """Revoke an export's link and code.

        Needs `privacy`. The export stays, and can be shared again at a new address.
        """
        revocation.revoke(self.actor, id)
        return Response(status=204)
