import uuid
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import fields, paging
from memoryconsole.api.base import View, absolute
from memoryconsole.api.schema import operation
from memoryconsole.gate.vocabulary import SourceType
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid, one
from memoryconsole.memories import closures
from memoryconsole.privacy import addresses, erasure
from memoryconsole.privacy.models import Erasure
from memoryconsole.tenants import subjects
from memoryconsole.tenants.models import Agent
from memoryconsole.threads import queries as threads
from memoryconsole.webhooks import confirmations


class Exact(fields.Input):
    """Null is refused and not ignored: a narrowing that came out null would erase far more."""

    def to_internal_value(self, data: Any) -> Any:
        for name, value in data.items() if isinstance(data, dict) else ():
            if value is None and name in self.fields:
                raise s.ValidationError({name: ["Give a value, or leave the field out."]})
        return super().to_internal_value(data)


class SourceChoice(Exact):
    type = fields.Choice([each.value for each in SourceType], required=False)
    ref = fields.Text(
        limits.REFERENCE_CHARS, required=False, help_text="A host, or how the references begin."
    )
    agent = fields.Text(required=False, help_text="The agent or connector that wrote them.")


class ErasureInput(Exact):
    subject = fields.subject_field(default="")
    thread = fields.Text(required=False, help_text="Only this thread of the subject's.")
    memory = fields.Id(required=False, help_text="One memory. Give no subject with it.")
    source = SourceChoice(required=False, help_text="All that came from it. Give no subject.")  # type: ignore[assignment]
    objected = fields.Flag(
        default=False, help_text="With a subject alone: refuse to store them again, too."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        given = {name for name, value in attrs.items() if value or name == "source"}
        allowed = [{"subject", "objected"}, {"subject", "thread"}, {"memory"}, {"source"}]
        if not any(given <= each for each in allowed):
            raise Invalid("Name a subject, a subject's thread, a memory or a source.", field="body")
        return attrs


class ConfirmationSerializer(s.Serializer[Any]):
    endpoint_id = s.UUIDField()
    name = s.CharField()
    state = s.CharField(help_text="`confirmed`, `waiting`, `failed`, `disabled` or `removed`.")
    confirmed_at = s.DateTimeField(allow_null=True)


class ErasureSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    of = s.ChoiceField(Erasure.Type.values, source="type")
    state = s.ChoiceField(
        Erasure.State.values,
        help_text="`waiting`: an access request goes first. `held`: all is hidden, but a legal "
        "hold keeps some. `failed`: rows were left, and an officer must look.",
    )
    receipt = s.JSONField(allow_null=True, help_text="Signed. There once it is `done` or `held`.")
    receipt_url = s.SerializerMethodField(help_text="A page for the person. Needs no sign-in.")
    confirmations = s.SerializerMethodField(
        help_text="One for each webhook endpoint that was to be told. Not part of the receipt."
    )
    created_at = s.DateTimeField()

    @extend_schema_field(ConfirmationSerializer(many=True))
    def get_confirmations(self, found: Erasure) -> Any:
        return ConfirmationSerializer(confirmations.of(found), many=True).data

    def get_receipt_url(self, found: Erasure) -> str:
        return absolute(self.context["request"], addresses.path(found))


class PreviewSerializer(s.Serializer[Any]):
    stores = s.DictField(child=s.IntegerField(), help_text="The rows that would go, by table.")
    elsewhere = s.IntegerField(help_text="Other people's and shared memories among them.")
    holds = s.SerializerMethodField(help_text="The grounds of any legal holds.")
    waits_for_access = s.BooleanField()

    def get_holds(self, preview: erasure.Preview) -> list[str]:
        return [hold.ground for hold in preview.holds]


class ClosureInput(Exact):
    scope = fields.Text(help_text="Such as `project:kitchen`.")
    subject = fields.subject_field(default="")


class ClosedScopeSerializer(s.Serializer[Any]):
    expired = s.IntegerField()


def _requested(view: View) -> Erasure:
    """Return the unsaved erasure that the request's body describes."""
    actor = view.actor
    actor.require_privacy()
    asked = ErasureInput.read(view.request.data)
    if "memory" in asked:
        return erasure.of_memory(actor, asked["memory"])
    if "source" in asked:
        source = asked["source"]
        agent = Agent.objects.filter(name=source.get("agent", "")).first()
        if "agent" in source and agent is None:
            raise Invalid("There is no such agent.", field="source.agent")
        chosen = {"source_type": source.get("type", ""), "ref": source.get("ref", "")}
        return Erasure(type=Erasure.Type.SOURCE, agent=agent, **chosen)
    subject = subjects.named_subject(actor, asked["subject"])
    if "thread" in asked:
        return erasure.of_thread(threads.get_thread(actor, subject, external_id=asked["thread"]))
    return erasure.of_subject(actor, subject, objected=asked["objected"])


class Erasures(View):
    @operation("start_erasure", ErasureInput, {202: ErasureSerializer}, idempotent=True)
    def post(self, request: Request) -> Response:
        """Erase a subject, a thread, a memory or a source.

        Needs `privacy`. Recall loses it as this answers; a job then deletes and verifies.

        A subject who is already erased gives the same erasure again. One never known gives 404.
        Their exports go too, so download one first.
        """
        id = self.once(lambda: str(erasure.start(self.actor, _requested(self)).id))
        return self.show(ErasureSerializer, Erasure.objects.get(id=id), status=202)

    @operation("list_erasures", paging.PageQuery, paging.page_of(ErasureSerializer))
    def get(self, request: Request) -> Response:
        """List erasures. Needs `privacy`. Newest first."""
        found = erasure.visible_to(self.actor).prefetch_related("confirmations")
        return paging.paginate(self, found, self.query(paging.PageQuery), ErasureSerializer)


class OneErasure(View):
    @operation("get_erasure", None, ErasureSerializer)
    def get(self, request: Request, id: uuid.UUID) -> Response:
        """Follow an erasure.

        Needs `privacy`. A later scrub, or a decision on a mention, issues the receipt again.
        """
        found = one(erasure.visible_to(self.actor), id=id)
        return self.show(ErasureSerializer, found)


class Previews(View):
    @operation("preview_erasure", ErasureInput, PreviewSerializer)
    def post(self, request: Request) -> Response:
        """Count what an erasure would take. Needs `privacy`. Nothing is changed."""
        return self.show(PreviewSerializer, erasure.preview(self.actor, _requested(self)))


class Closures(View):
    @operation("close_scope", ClosureInput, ClosedScopeSerializer, tag="memories")
    def post(self, request: Request) -> Response:
        """Close a scope. Needs `write`. For an event such as the end of a project.

        Its memories expire, and writes to it are rejected. With no subject it covers the shared
        scope and everyone's scope of that name. Retention deletes the memories after the grace
        period.
        """
        asked = ClosureInput.read(request.data)
        count = closures.close(self.actor, asked["scope"], subject=asked["subject"])
        return Response({"expired": count})

    @operation("reopen_scope", ClosureInput, {204: None}, tag="memories")
    def delete(self, request: Request) -> Response:
        """Reopen a scope. Needs `write`. It takes writes again, and what expired stays so."""
        asked = self.query(ClosureInput)
        closures.reopen(self.actor, asked["scope"], subject=asked["subject"])
        return Response(status=204)
