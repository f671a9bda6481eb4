"""The memories that a person brings from another assistant."""

import base64
import uuid
from typing import Any

from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import fields, paging
from memoryconsole.api.base import PersonView
from memoryconsole.api.schema import operation
from memoryconsole.api.serializers.memories import TextOrNull
from memoryconsole.imports import imports
from memoryconsole.imports.entries import DateOrder, Options
from memoryconsole.imports.files import PASTED, File
from memoryconsole.imports.models import Import, Result, Row
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid
from memoryconsole.tenants import subjects


class ImportFileInput(fields.Input):
    name = fields.Text()
    base64 = fields.Text(limits.BODY_BYTES)

    def validate(self, attrs: dict[str, Any]) -> File:
        try:
            return File.of(attrs["name"], base64.b64decode(attrs["base64"], validate=True))
        except ValueError:
            raise s.ValidationError({"base64": ["This is not Base64."]}) from None


class ImportInput(fields.Input):
    text = fields.Text(limits.IMPORT_CHARS, required=False, help_text="What they pasted.")
    files = fields.Items(child=ImportFileInput(), required=False, help_text="Or their files.")
    dates = fields.Choice(DateOrder.values, default="", help_text="How to read 01/02/2025.")
    encoding = fields.Text(default="", help_text="Of the files. Default: UTF-8.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("text" in attrs) == bool(attrs.get("files")):
            raise s.ValidationError({"text": ["Give either text or files."]})
        if "text" in attrs:
            attrs["files"] = [File.of(PASTED, attrs.pop("text").encode("utf-8-sig"))]
        return attrs


class ImportActionInput(fields.Input):
    action = fields.Choice(["start", "discard", "undo", "leave_out", "put_back"])
    number = fields.Whole(
        min_value=1, max_value=limits.IMPORT_ROWS, required=False, help_text="Of the row."
    )
    reviewed = fields.Flag(default=False, help_text="They checked the rows. See `needs_review`.")


class ImportSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    name = TextOrNull()
    state = s.ChoiceField(Import.State.values)
    size = s.IntegerField(help_text="In rows.")
    counts = s.SerializerMethodField(help_text="Its rows, by result.")
    notes = s.ListField(child=s.CharField())
    needs_review = s.BooleanField(help_text="It starts only with `reviewed`.")
    created_at = s.DateTimeField()

    def get_counts(self, upload: Import) -> dict[str, int]:
        return {result.value: count for result, count in imports.counts(upload).items()}


class ImportRowSerializer(s.Serializer[Any]):
    number = s.IntegerField()
    content = s.CharField(help_text="Empty once it has been imported.")
    result = s.SerializerMethodField(help_text="Null until it has been checked.")
    explanation = s.CharField()
    memory = s.UUIDField(source="memory_id", allow_null=True, help_text="What it became.")
    rival = s.UUIDField(source="rival_id", allow_null=True, help_text="What it disagrees with.")

    def get_result(self, row: Row) -> str | None:
        return row.shown_result.value if row.result or row.left_out else None


class RowsQuery(paging.PageQuery):
    result = fields.Choice(Result.values, default="")


class Imports(PersonView):
    @operation("list_imports", paging.PageQuery, paging.page_of(ImportSerializer))
    def get(self, request: Request) -> Response:
        """List the person's imports. Newest first."""
        found, query = imports.visible_to(self.actor), self.query(paging.PageQuery)
        subjects.record_read(self.actor, [self.person])
        return paging.paginate(self, found, query, ImportSerializer)

    @operation("upload_import", ImportInput, {202: ImportSerializer}, idempotent=True)
    def post(self, request: Request) -> Response:
        """Upload memories to import. A job checks them. Nothing goes in before `start`."""
        asked = ImportInput.read(request.data)

        def upload() -> str:
            made = imports.upload_files(self.actor, asked.pop("files"), Options(**asked))
            imports.hand_over(made)
            return str(made.id)

        made = imports.get_import(self.actor, uuid.UUID(self.once(upload)))
        return self.show(ImportSerializer, made, status=202)


class OneImport(PersonView):
    @operation("get_import", None, ImportSerializer)
    def get(self, request: Request, id: uuid.UUID) -> Response:
        """Follow an import. It can be started once it is `ready`."""
        subjects.record_read(self.actor, [self.person])
        return self.show(ImportSerializer, imports.get_import(self.actor, id))

    @operation("change_import", ImportActionInput, {204: None}, idempotent=True)
    def post(self, request: Request, id: uuid.UUID) -> Response:
        """Start, discard or undo an import, or leave out a row. A job does the work."""
        actor, asked = self.actor, ImportActionInput.read(request.data)

        def act() -> None:
            match asked["action"]:
                case "start":
                    imports.hand_over(imports.start(actor, id, reviewed=asked["reviewed"]))
                case "undo":
                    imports.hand_over(imports.undo(actor, id))
                case "discard":
                    imports.discard(actor, id)
                case _ if "number" not in asked:
                    raise Invalid("Say which row.", field="number")
                case action:
                    imports.leave_out(actor, id, asked["number"], out=action == "leave_out")

        self.once(act)
        return Response(status=204)


class Rows(PersonView):
    @operation("list_import_rows", RowsQuery, paging.page_of(ImportRowSerializer))
    def get(self, request: Request, id: uuid.UUID) -> Response:
        """List an import's rows. Each says what will become of it, or what did."""
        upload, query = imports.get_import(self.actor, id), self.query(RowsQuery)
        return paging.paginate(
            self,
            imports.rows_of(upload, query["result"]),
            query,
            ImportRowSerializer,
            lambda actor, page: imports.record_read(actor, upload, page),
            order="number",
        )
