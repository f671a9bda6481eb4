"""How memories are shown."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers as s

from memoryconsole.api.fields import Metadata, Output
from memoryconsole.gate.vocabulary import Kind, Outcome, SourceType, Trust
from memoryconsole.memories.models import Review, Revision, Status
from memoryconsole.text.themes import Theme


@extend_schema_field({"type": "string", "enum": [str(label) for label in Trust.labels]})
class TrustField(s.ReadOnlyField):
    def to_representation(self, value: int) -> str:
        return str(Trust(value).label)


@extend_schema_field(str)
class TextOrNull(s.ReadOnlyField):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_representation(self, value: str) -> str | None:
        return value or None


def _ids(**options: Any) -> s.ListField:
    return s.ListField(child=s.UUIDField(), **options)


class OriginSerializer(Output):
    type = s.ChoiceField(SourceType.values)
    ref = TextOrNull()


class SourceSerializer(OriginSerializer):
    quote = TextOrNull()
    version = s.IntegerField(allow_null=True, help_text="The version that it vouches for.")
    agent = TextOrNull(source="agent.name")
    thread = TextOrNull(source="thread.external_id")
    observed_at = s.DateTimeField()


class WriterSerializer(Output):
    type = s.CharField(source="writer_type")
    agent = TextOrNull(source="agent.name")


class RevisionSerializer(s.Serializer[Revision]):
    version = s.IntegerField(source="number")
    content = s.CharField()
    metadata = Metadata()
    review = s.ChoiceField(Review.values)
    reasons = s.ListField(child=s.CharField())
    source = OriginSerializer()  # type: ignore[assignment]
    writer = WriterSerializer(source="*")
    restored_from = s.IntegerField(allow_null=True)
    created_at = s.DateTimeField()


class BriefMemorySerializer(Output):
    id = s.UUIDField()
    version = s.IntegerField()
    content = s.CharField()
    kind = s.ChoiceField(Kind.values)
    tier = s.IntegerField()
    key = TextOrNull()
    path = TextOrNull(help_text="Of a document.")
    subject = TextOrNull(source="scope.subject.external_id")
    scope = TextOrNull(source="scope.name")
    metadata = Metadata(source="revision.metadata")
    source = OriginSerializer(source="revision.source")  # type: ignore[assignment]
    trust = TrustField()
    must_verify = s.BooleanField(source="consequential", help_text="Check it before acting on it.")
    system_of_record = TextOrNull()
    stale = s.BooleanField(help_text="Its review date has passed.")
    conflicts = _ids(source="conflict_ids", help_text="The memories that disagree with this one.")
    observed_at = s.DateTimeField()
    expires_at = s.DateTimeField(allow_null=True)
    created_at = s.DateTimeField()
    updated_at = s.DateTimeField()


class MemorySerializer(BriefMemorySerializer):
    status = s.ChoiceField(Status.values)
    form = s.CharField()
    topic = s.ChoiceField(Theme.values, source="theme", help_text="Its topic in the profile.")
    sensitivity = s.CharField()
    allowed_uses = s.ListField(child=s.CharField())
    prohibited_uses = s.ListField(child=s.CharField())
    sources = SourceSerializer(many=True, source="shown_sources")
    writer = WriterSerializer(source="revision")
    held_versions = s.ListField(
        child=s.IntegerField(), help_text="Versions that wait for a decision."
    )
    derived_from = _ids()
    supersedes = _ids(source="replaced_ids")
    superseded_by = s.UUIDField(source="superseded_by_id", allow_null=True)
    embedded = s.BooleanField(help_text="Whether recall can find it by meaning yet.")
    confidence = s.FloatField()
    importance = s.FloatField()
    pinned = s.BooleanField()
    valid_from = s.DateTimeField()
    valid_until = s.DateTimeField(allow_null=True)
    review_at = s.DateTimeField(allow_null=True)
    last_recalled_at = s.DateTimeField(allow_null=True)


class ReasonSerializer(s.Serializer[Any]):
    code = s.CharField(help_text="Stable; docs/gate.md lists the codes.")
    detail = s.CharField()
    field = s.CharField(required=False, help_text="The field at fault, in a batch's bad item.")


class WrittenSerializer(s.Serializer[Any]):
    outcome = s.ChoiceField(Outcome.values)
    reasons = ReasonSerializer(many=True)
    memory = MemorySerializer(allow_null=True)


class BatchWrittenSerializer(s.Serializer[Any]):
    results = WrittenSerializer(many=True)


class DeletedSerializer(s.Serializer[Any]):
    deleted = s.IntegerField(help_text="How many memories went, derived ones included.")
